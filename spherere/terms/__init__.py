"""Terms: their sources of vectors, their space, and the table that describes them."""

from pydantic import Field

from spherere.section import Names, Section

TERMS_PER_SHARD = 2048  # of the table that describes them


class TermSettings(Section):
    FREE = frozenset({"vectors", "min_coverage"})

    vectors: Names = Field(
        default=(
            "sentence-transformers/all-mpnet-base-v2",
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
            "intfloat/e5-small-v2",
        ),
        min_length=1,
    )
    """Vector files or Hugging Face models. Several are joined."""
    dimension: int = Field(default=256, ge=2)
    """d: the principal components that are kept of the joined, centred vectors."""
    encoding: str = "utf-8"
    """The encoding of a vector file's words."""
    language: str = "en"
    """Which language to read from a file with Numberbatch's /c/en/ keys."""
    min_coverage: float = Field(default=0.3, ge=0, le=1)
    """Stop if a smaller share of the terms has a vector."""
