"""What a user may set of a feed-forward network."""

from pydantic import Field

from spherere.section import Section


class NetworkSettings(Section):
    hidden: int = Field(default=128, ge=0)
    """Units in a hidden layer; 0 gives logistic regression."""
    epochs: int = Field(default=9, ge=1)
    """Passes over the labelled pairs, within the two bounds on steps."""
    min_steps: int = Field(default=100, ge=1)
    """A small set is passed over until this many steps are done."""
    max_steps: int = Field(default=4000, ge=1)
    """A large set stops after this many steps."""
    rate: float = Field(default=0.006, gt=0)
    """AdamW's peak learning rate."""
