"""The prior: a distribution over the relations for each pair (sections 3.1 and 3.2)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from pydantic import Field

from spherere.method.arrays import Array
from spherere.section import Section
from spherere.storage.artifact import Artifact
from spherere.storage.terms import Texts
from spherere.training.settings import NetworkSettings


class Projection(Section):
    ridge: float = Field(default=1.0, gt=0)
    """μ in Eq. (1)."""


class Prior(NetworkSettings):
    folds: int = Field(default=4, ge=1, le=20)
    """Networks, each blind to one fold of the pairs. With 1, labelled pairs' priors are in-sample."""


@dataclass(frozen=True)
class Projections(Artifact):
    PART = "projections"

    projections: Array  # (|R|, d, d): each Mₘ of Eq. (1)


@dataclass(frozen=True)
class PriorWeights(Artifact):
    """Each expert is a stack of networks. A prior that reads no labelled pairs has only the first."""

    PART = "prior"
    READS_TEXT: ClassVar[bool] = True

    relations: Array
    needs: Array  # for each column of the features, whose evidence it needs
    both_seen: Mapping[str, Array]
    one_unseen: Mapping[str, Array]
    both_unseen: Mapping[str, Array]


@dataclass(frozen=True)
class TextlessWeights(PriorWeights):
    """The prior that the model would have without its corpus. It answers the pairs that never meet there."""

    PART = "textless_prior"
    READS_TEXT = False


@dataclass(frozen=True)
class HeldOutPriors(Artifact):
    """Each labelled pair's prior, from networks that were kept from it."""

    log_prior: Array  # with some terms hidden, so that later components meet unseen terms too
    known: Array  # (n, 2): the `familiarity` that goes with `log_prior`
    informed: Array  # the log prior with nothing hidden


@dataclass(frozen=True)
class TrainingPairs(Artifact):
    """For `similar`, `discover`, `export` and the report."""

    PART = "pairs"

    subjects: Array
    objects: Array
    relations: Array
    log_prior: Array
    texts: Texts
