"""The mixture: what unrelated pairs look like, and how many of each kind a collection holds.

A sheet seldom shows the pairs that real collections are full of. So a network learns to tell the sheet's
relations from *hidden kinds* of unrelated pair, which are made up from the sheet's own terms.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import Field

from spherere.method.arrays import Array
from spherere.storage.artifact import Artifact
from spherere.storage.terms import Texts
from spherere.training.settings import NetworkSettings

# A share for each relation and then each hidden kind. It is empty for a collection like the training pairs.
type Estimate = tuple[float, ...]

# What users are told of the unrelated kinds, each of which is one of these.
FAMILIES = ("random", "near", "siblings", "reversed", "noise")
FOUND = "found"  # the last kinds are related: each relation's pairs as a similarity search would find them


class Mixture(NetworkSettings):
    UNSAVED = frozenset({"estimate"})

    learn: bool = True
    """Learn what is not related, and adapt to each collection. Off: every collection is like training."""
    estimate: tuple[float, ...] | None = None
    """A collection's `estimate`, from a metrics.json of the same model. Unset: found from the pairs."""
    hidden: int = Field(default=128, ge=0)
    """Units in a hidden layer; 0 gives logistic regression."""
    epochs: int = Field(default=8, ge=1)
    """Passes over the labelled and the made-up pairs, within the two bounds on steps."""
    min_steps: int = Field(default=300, ge=1)
    """A small set is passed over until this many steps are done."""
    max_steps: int = Field(default=2000, ge=1)
    """A large set stops after this many steps."""


@dataclass(frozen=True)
class MixtureWeights(Artifact):
    PART = "mixture"

    network: Mapping[str, Array]  # gives a log likelihood for each relation and each hidden kind
    families: Texts  # of the hidden kinds
    trained: Array  # the relations' shares of the training pairs
    least_likeness: Array  # a new term that is less like every labelled one is strange
