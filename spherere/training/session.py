"""What a training loop is given: its fellow ranks, its device, and a place for checkpoints."""

import hashlib
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
lazy import torch
lazy from torch import Tensor

from spherere.method.arrays import Array
from spherere.storage.location import Location
from spherere.training.collective import Collective


@dataclass(frozen=True)
class TrainingRecord:
    """Of one rank."""

    losses: list[float]
    rows_read: int
    resumed_at: int
    checksum: str


@dataclass
class TrainingSession:
    collective: Collective = field(default_factory=Collective)
    device: str = "cpu"
    checkpoint: Location | None = None
    checkpoint_seconds: float = 120
    report: Callable[[int, int], None] = lambda step, steps: None  # tells the user how far it is
    resumed_at: int = 0
    _saved: float = field(default_factory=time.monotonic)

    def restore(self) -> tuple[int, dict[str, Tensor]]:
        """The step to go on from, and the state saved before it; (0, {}) on a first attempt."""
        if self.checkpoint is None or not self.checkpoint.exists():
            return 0, {}
        state = {name: torch.tensor(array) for name, array in self.checkpoint.read_arrays().items()}
        self.resumed_at = int(state.pop("step"))
        return self.resumed_at, state

    def record(self, losses: list[float], rows_read: int, parameters: Iterable[Array]) -> TrainingRecord:
        return TrainingRecord(losses, rows_read, self.resumed_at, checksum(parameters))

    def checkpoint_due(self) -> bool:
        """Ranks hold equal state between steps, so the first alone saves."""
        waited = time.monotonic() - self._saved >= self.checkpoint_seconds
        return self.checkpoint is not None and self.collective.rank == 0 and waited

    def save(self, step: int, state: Mapping[str, Tensor]) -> None:
        assert self.checkpoint is not None
        tensors = {**state, "step": torch.tensor(step)}
        self.checkpoint.write_arrays({name: value.detach().cpu().numpy() for name, value in tensors.items()})
        self._saved = time.monotonic()


def checksum(arrays: Iterable[Array]) -> str:
    """Equal on ranks whose parameters are equal."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]
