"""Algorithm 2's classifier, which reads a pair's SphereRE vector."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import Field

from spherere.method.arrays import Array
from spherere.storage.artifact import Artifact, unprefixed
from spherere.training.settings import NetworkSettings


class Classifier(NetworkSettings):
    hidden: int = Field(default=64, ge=0)
    """Units in a hidden layer; 0 gives logistic regression."""
    rate: float = Field(default=0.0005, gt=0)
    """AdamW's peak learning rate."""
    epochs: int = Field(default=4, ge=1)
    """Passes over the labelled pairs, within the two bounds on steps."""
    max_steps: int = Field(default=2000, ge=1)
    """A large set stops after this many steps."""
    min_steps: int = Field(default=200, ge=1)
    """A small set is passed over until this many steps are done."""
    vector_scale: float = Field(default=0.2, ge=0)
    """The scale of the SphereRE vector among the inputs; 0 leaves it out."""
    on_prior: bool = True
    """Learn a correction to the prior. Off: learn the labels from F and the vector, as the paper does."""


@dataclass(frozen=True)
class ClassifierWeights(Artifact):
    PART = "classifier"

    network: Mapping[str, Array] = unprefixed()
