"""What a stage's function is given on an executor."""

from dataclasses import dataclass, field
from pathlib import Path

from pyspark import TaskContext

from spherere.config import Job
from spherere.inference.device import choose_device
from spherere.storage.cache import cache_folder
from spherere.storage.location import Location
from spherere.training.collective import Collective
from spherere.training.session import TrainingSession


def block_file(folder: Location, block: int, suffix: str = "safetensors") -> Location:
    return folder / f"{block:05}.{suffix}"


def task_device(setting: str, local: bool) -> str:
    """The device of the Spark task that calls this."""
    context = TaskContext.get()
    gpus = context.resources().get("gpu") if context else None
    turn = context.partitionId() if context else 0
    return choose_device(setting, gpus.addresses if gpus else [], local, turn)


@dataclass
class Task:
    """Holds nothing that changes a result, since none of it is in the stage's fingerprint."""

    block: int
    blocks: int
    folder: Location
    job: Job
    local: bool
    collective: Collective = field(default_factory=Collective)

    @property
    def output(self) -> Location:
        return block_file(self.folder, self.block)

    @property
    def cache(self) -> Path:
        return cache_folder(self.job.cache)

    @property
    def device(self) -> str:
        return task_device(self.job.device, self.local)

    def training(self) -> TrainingSession:
        """Ranks share one checkpoint; tasks that train on their own have one each."""
        checkpoint = block_file(self.folder / "_checkpoints", 0 if self.collective.size > 1 else self.block)
        return TrainingSession(self.collective, self.device, checkpoint, self.job.checkpoint_seconds)
