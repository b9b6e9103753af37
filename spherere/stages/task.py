"""What a stage's function is given on an executor."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spherere.stages.device import choose_device
from spherere.stages.progress import StepReports
from spherere.stages.settings import Job
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.cache import cache_folder
from spherere.storage.location import Location
from spherere.training.collective import Collective
from spherere.training.session import TrainingSession


def stage[F: Callable[..., Any]](title: str, *, threaded: bool = False) -> Callable[[F], F]:
    """Says in users' words what a stage's function does, for the progress and the report.

    In local mode, the ranks of a `threaded` stage share all the cores. Only a large model gains by that:
    a small one's threads mostly wait for each other, for many times as long if a core is busy.
    """

    def titled(function: F) -> F:
        vars(function).update(title=title, threaded=threaded)
        return function

    return titled


def block_file(folder: Location, block: int, suffix: str) -> Location:
    return folder / f"{block:05}.{suffix}"


@dataclass(frozen=True)
class Task:
    """Holds nothing that changes a result, since none of it is in the stage's fingerprint."""

    block: int
    blocks: int
    folder: Location
    job: Job
    local: bool
    attempt: str = ""  # the same for the tasks of one try at a stage, and for no others
    gpus: tuple[str, ...] = ()  # those that Spark has assigned to it
    collective: Collective = field(default_factory=Collective)

    def file(self, suffix: str) -> Location:
        return block_file(self.folder, self.block, suffix)

    def save[A: Artifact](self, artifact: A, name: str = "") -> Stored[A]:
        """A task that saves several artifacts of one kind names them."""
        return artifact.save(self.file(f"{type(artifact).__name__}{name}.safetensors"))

    @property
    def cache(self) -> Path:
        return cache_folder(self.job.cache)

    @property
    def device(self) -> str:
        return choose_device(self.job.device, list(self.gpus), self.local, self.block)

    def training(self) -> TrainingSession:
        """Ranks share one checkpoint; tasks that train on their own have one each."""
        owner = 0 if self.collective.size > 1 else self.block
        checkpoint = block_file(self.folder / "_checkpoints", owner, "safetensors")
        reports = StepReports(self.folder, self.block)
        return TrainingSession(
            self.collective, self.device, checkpoint, self.job.checkpoint_seconds, reports.send
        )
