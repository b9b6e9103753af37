"""The pair encoder: a masked language model, fine-tuned to read both terms at once."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import Field, field_validator

from spherere.method.arrays import Array
from spherere.section import Names, Section
from spherere.storage.artifact import Artifact


class Encoder(Section):
    FREE = frozenset({"sure_above", "lead"})
    UNSAVED = frozenset({"least_gain"})

    model: str | None = None
    """A Hugging Face masked language model to fine-tune on pairs. Unset: none."""
    templates: Names = Field(
        default=(" {subject} {mask} {object}", "The word {subject} is the {mask} of {object}."), min_length=1
    )
    """The texts that the encoder reads, each with the terms in both orders. Put the shortest first."""
    epochs: float = Field(default=8, gt=0)
    """Passes over the labelled pairs, within `max_steps`."""
    max_steps: int = Field(default=4000, ge=1)
    """The most steps."""
    batch: int = Field(default=32, ge=1)
    """Pairs per step, over all workers."""
    rate: float = Field(default=4e-5, gt=0)
    """AdamW's peak learning rate."""
    sure_above: float = Field(default=0.95, gt=0, le=1)
    """Above this confidence a pair skips the encoder, or its further readings; with 1, none does."""
    lead: float | None = Field(default=1, ge=0)
    """A pair is read again only while its label leads by less, in log odds. Unset: by any lead."""
    least_gain: float | None = 0.02
    """It is left out if it adds less log likelihood to a doubtful held-out pair. Unset: it is always kept."""

    @field_validator("templates")
    @classmethod
    def _have_places(cls, templates: tuple[str, ...]) -> tuple[str, ...]:
        if any(text.count(place) != 1 for text in templates for place in ("{subject}", "{object}", "{mask}")):
            raise ValueError("each must hold {subject}, {object} and {mask} once")
        return templates


@dataclass(frozen=True)
class EncoderWeights(Artifact):
    PART = "encoder"

    config: Array  # JSON, as bytes
    tokenizer: Array
    special: Array  # the ids of the start, end, mask and padding tokens
    weights: Mapping[str, Array]
