"""A source of term vectors: as a job uses it, and as a saved model remembers it."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, ConfigDict

from spherere.storage.location import Location

# "own" is whatever the model's files prescribe; "mean" is that of the bare encoder's token states.
Pooling = Literal["own", "mean"]


class Samples(BaseModel):
    """A few of a model's terms as it stores them, by which their source can be recognised."""

    terms: tuple[str, ...]
    centre: tuple[float, ...]
    vectors: tuple[tuple[int, ...], ...]
    log_lengths: tuple[float, ...]


class SavedSource(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    identity: str
    pooling: Pooling
    prefix: str
    samples: Samples | None = None  # where the identity is one that fine-tuning leaves alone


@dataclass(frozen=True)
class Source:
    """A converted vector file or a downloaded model, in a folder that tasks can read."""

    kind: Literal["file", "model"]
    name: str
    identity: str  # a hub revision, or a digest of the content
    folder: Location = field(compare=False)
    files: tuple[tuple[str, str], ...]  # the name and fingerprint of each file that shapes the vectors
    pooling: Pooling = "own"
    prefix: str = ""  # put before each term, for a model whose files declare no prompt
    stamp: str = field(default="", compare=False)  # changes when the folder's files are made again

    @property
    def saved(self) -> SavedSource:
        return SavedSource(name=self.name, identity=self.identity, pooling=self.pooling, prefix=self.prefix)
