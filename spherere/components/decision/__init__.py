"""From beliefs to an answer: calibration, the encoder's fusion, and the margin of the unrelated class."""

from dataclasses import dataclass

from pydantic import Field

from spherere.method.arrays import Array
from spherere.section import Section
from spherere.storage.artifact import Artifact


class Decision(Section):
    FREE = frozenset(
        {
            "min_confidence",
            "unrelated_share",
            "least_sample",
            "screen_tolerance",
            "dismiss_below",
            "mixture_below",
            "trust_listed",
            "consistent",
        }
    )

    calibrate: bool = True
    """Fit the probabilities, and the rule for the unrelated class, to held-out pairs."""
    min_confidence: float = Field(default=0, ge=0, le=1)
    """A pair with a lower confidence is marked undecided."""
    unrelated_share: float | None = Field(default=None, gt=0, lt=1)
    """The share of unrelated pairs expected in the collection. Unset: found from the pairs."""
    least_sample: int = Field(default=10, ge=1)
    """A collection of fewer pairs is never taken to be like the training pairs."""
    screen_tolerance: float = Field(default=0.01, ge=0, le=1)
    """The share that dismissing plainly unrelated pairs early may add to the errors; 0 dismisses none."""
    dismiss_below: float = Field(default=0.02, ge=0, lt=0.5)
    """In a collection unlike training, the screen dismisses a pair that is less likely to be related."""
    mixture_below: float = Field(default=0.2, ge=0, lt=0.5)
    """Below this chance the mixture then answers alone, unless `dismiss_below` is 0."""
    trust_listed: bool = True
    """A pair that training lists under one label gets that label. Off: it is judged afresh."""
    consistent: bool = True
    """Make the answers for both orders of a pair agree, and call no term a kind or a part of itself."""


@dataclass(frozen=True)
class DecisionRule(Artifact):
    PART = "decision"

    calibration: Array
    margins: Array  # at each of `method.decision.SHIFTS`
    fusion: Array | None = None
    unrelated_share: Array | None = None  # in training
