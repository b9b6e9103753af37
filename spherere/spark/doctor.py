"""What `spherere doctor` runs on the executors."""

import importlib.metadata
import platform
import socket

import torch

from spherere import __version__
from spherere.spark.runner import Stats
from spherere.spark.task import Task
from spherere.storage.location import Location


def versions() -> dict[str, str]:
    """What must be alike on the driver and the executors."""
    found = {"python": platform.python_version().rpartition(".")[0], "spherere": __version__}
    for package in ("torch", "numpy", "pyarrow", "horovod"):
        try:
            found[package] = importlib.metadata.version(package).partition("+")[0]
        except importlib.metadata.PackageNotFoundError:
            found[package] = "none"
    return found


def inspect_executor(task: Task, probe: Location) -> Stats:
    device = task.device
    name = "cpu" if device == "cpu" else f"{device} ({torch.cuda.get_device_name(device)})"
    return {
        "host": socket.gethostname(),
        "versions": versions(),
        "device": name,
        "shares_storage": probe.exists(),
    }


def join_ranks(task: Task) -> Stats:
    ones = torch.ones(1, device=task.device)
    task.collective.add_up(ones)
    return {"sum": int(ones)}
