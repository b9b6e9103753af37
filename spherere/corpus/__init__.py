"""What a user's own text says of terms and pairs."""

from pydantic import Field

from spherere.section import Names, Section


class Corpus(Section):
    files: Names = ()
    """Files, folders or globs of plain text, JSON Lines or Parquet, by path or URL."""
    fields: Names = ()
    """The keys or columns that hold the text. Unset: those with a usual name, such as text or abstract."""
    quotes: int = Field(default=3, ge=0, le=100)
    """The most sentences that a prediction quotes."""
    parser: str = "en_core_web_sm"
    """The spaCy model, or its folder, for the dependency paths of `spherere benchmark`."""


class Mining(Section):
    terms: int = Field(default=1000, ge=1, le=100_000)
    """The most terms that `mine` writes."""
    min_count: int = Field(default=2, ge=1)
    """How often a term must stand as a whole noun phrase."""
    partners: int = Field(default=10, ge=0, le=1000)
    """Candidate pairs for each term, beside those that a sentence or a shared head word states."""
    dimension: int = Field(default=100, ge=0, le=1000, multiple_of=2)
    """Of the term vectors, an even number; 0 trains none."""
