"""The SphereRE vectors: walks, the skip-gram and the anchors (section 3.3, Algorithm 1)."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from spherere.method.anchors import Anchors
from spherere.method.arrays import Array
from spherere.section import Section
from spherere.storage.artifact import Artifact, unprefixed


class Walks(Section):
    sampler: Literal["stratified", "minibatch"] = "stratified"
    """minibatch is Eq. (3) as published; stratified keeps small relations from draining."""
    count: int | None = Field(default=None, ge=1)
    """Walks from random pairs: the paper's iterations. Unset: one from every pair."""
    length: int = Field(default=25, ge=2)
    """|S|: pairs in a walk."""
    minibatch: int = Field(default=20, ge=1)
    """|D_mini|: candidates per step."""
    gamma: float = Field(default=2.0, gt=0)
    """γ: the boost of unlabelled candidates."""
    sample: int = Field(default=30_000, ge=100)
    """The most pairs, labelled and unlabelled, whose vectors are learnt jointly."""


class SkipGram(Section):
    dimension: int = Field(default=64, ge=2)
    """d_r: the length of a SphereRE vector."""
    window: int = Field(default=3, ge=1, le=24)
    """l: contexts on each side."""
    taper: bool = True
    """Weigh near contexts more, as word2vec does."""
    negatives: int = Field(default=5, ge=1)
    """Negative samples per context."""
    epochs: int = Field(default=3, ge=1)
    """Passes over the walks."""
    rate: float = Field(default=0.1, gt=0)
    """The first learning rate, which falls linearly. A pair is visited too seldom for word2vec's 0.025."""


class Placement(Section):
    way: Literal["fold_in", "walks"] = "fold_in"
    """How a pair gets its vector: a weighted mean of the anchors', or walks inside its block."""
    anchors: int = Field(default=50, ge=2)
    """Labelled pairs per relation whose vectors are frozen in the model."""
    epochs: int = Field(default=1, ge=1)
    """Skip-gram passes over a block's walks. With anchors to lean on, few are needed."""
    keep_joint: bool = False
    """Pairs of the sample keep their jointly learnt vectors, which encode a labelled pair's label."""


@dataclass(frozen=True)
class SphereSettings:
    walks: Walks
    skipgram: SkipGram
    placement: Placement
    seed: int

    @property
    def block_skipgram(self) -> SkipGram:
        return self.skipgram.model_copy(update={"epochs": self.placement.epochs})


@dataclass(frozen=True)
class AnchorSet(Artifact):
    PART = "anchors"

    anchors: Anchors = unprefixed()


@dataclass(frozen=True)
class JointVectors(Artifact):
    """The sample's vectors, as Algorithm 1 learnt them."""

    labelled_rows: Array
    labelled_vectors: Array
    keys: Array  # of the unlabelled pairs
    vectors: Array
