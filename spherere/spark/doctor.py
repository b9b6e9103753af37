"""What `spherere doctor` runs on the executors."""

import importlib.metadata
import platform
import socket
from dataclasses import dataclass

import torch

from spherere import __version__
from spherere.stages.task import Task, stage
from spherere.storage.location import Location


@dataclass(frozen=True)
class Executor:
    host: str
    versions: dict[str, str]
    device: str
    shares_storage: bool


def versions() -> dict[str, str]:
    """What must be alike on the driver and the executors."""
    found = {"python": platform.python_version().rpartition(".")[0], "spherere": __version__}
    for package in ("torch", "numpy", "pyarrow", "horovod"):
        try:
            found[package] = importlib.metadata.version(package).partition("+")[0]
        except importlib.metadata.PackageNotFoundError:
            found[package] = "none"
    return found


@stage("Inspecting the executors")
def inspect_executor(task: Task, probe: Location) -> Executor:
    device = task.device
    name = "cpu" if device == "cpu" else f"{device} ({torch.cuda.get_device_name(device)})"
    return Executor(socket.gethostname(), versions(), name, probe.exists())


@stage("Joining the ranks")
def join_ranks(task: Task) -> int:
    ones = torch.ones(1, device=task.device)
    task.collective.add_up(ones)
    return int(ones)
