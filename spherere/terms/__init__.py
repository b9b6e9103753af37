"""Terms: their sources of vectors, their space, and the table that describes them."""

from pydantic import Field, field_validator

from spherere.section import Names, Section

TERMS_PER_SHARD = 2048  # of the table that describes them
MASKED_MODEL = "distilbert/distilbert-base-uncased"
_MOST_PLACES = 16  # for the term, and for masks, in a prompt
_FEW_TERMS, _FEW_TASKS = 256, 16  # fewer terms would not fill an encoder's batches


def embedding_tasks(terms: int) -> int:
    """A term may take 0.1 s, so a short list too is spread. A power of two fills most machines."""
    return min(1 << (max(terms - 1, 0) // _FEW_TERMS).bit_length(), _FEW_TASKS)


class TermSettings(Section):
    FREE = frozenset({"vectors", "masked_model", "min_coverage"})

    vectors: Names = Field(
        default=(
            "sentence-transformers/all-mpnet-base-v2",
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
            "intfloat/e5-small-v2",
        ),
        min_length=1,
    )
    """Vector files or Hugging Face models. Several are joined."""
    masked_model: str | None = None
    """The masked language model that is probed. Unset: distilbert with the default vectors, and else none."""
    prompt: str = (
        "the {mask} of the {term} is a {mask} type of {mask}. "
        "{mask} such as {term} or {mask}. opposite: {mask}."
    )
    """What it is asked about each term."""
    dimension: int = Field(default=256, ge=2)
    """d: the principal components that are kept of the joined, centred vectors."""
    encoding: str = "utf-8"
    """The encoding of a vector file's words."""
    language: str = "en"
    """Which language to read from a file with Numberbatch's /c/en/ keys."""
    min_coverage: float = Field(default=0.3, ge=0, le=1)
    """Stop if a smaller share of the terms has a vector."""

    @field_validator("prompt")
    @classmethod
    def _has_places(cls, prompt: str) -> str:
        if not all(1 <= prompt.count(place) <= _MOST_PLACES for place in ("{term}", "{mask}")):
            raise ValueError(f"must hold {{term}} and {{mask}}, each from 1 to {_MOST_PLACES} times")
        return prompt
