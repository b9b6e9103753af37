"""Which device a task or a process computes on."""

import logging
import os

lazy import torch

from spherere.errors import InputError

log = logging.getLogger(__name__)


def choose_device(setting: str, assigned: list[str], local: bool, turn: int) -> str:
    """`assigned` are the GPUs that Spark gave the task. Without any, tasks take the GPUs in turn."""
    # On a cluster, a GPU that Spark did not assign may be another job's.
    if setting == "cpu" or (setting == "auto" and not (assigned or local)):
        return "cpu"
    count, fault = torch.cuda.device_count(), "it sees none"
    numbers = [(turn + step) % count for step in range(count)]
    for number in [_number(assigned[0], count)] if assigned and count else numbers:
        try:
            # torch also counts a GPU whose driver is too old, or that it has no kernels for.
            torch.ones(1, device=f"cuda:{number}").add(1).item()
        except (RuntimeError, AssertionError) as error:
            fault = str(error).partition("\n")[0]
        else:
            return f"cuda:{number}"
    if setting == "cuda" or assigned:
        raise InputError(
            f"A GPU was asked for, and torch can use none ({fault}). "
            "Install a build of torch that suits the GPU and its driver, or set job.device=cpu."
        )
    if count:
        log.warning("Computing on the CPU, since torch cannot use the GPU (%s)", fault)
    return "cpu"


def _number(address: str, count: int) -> int:
    """An address is an index among the visible GPUs, as in Spark's own ML code; else a GPU's name."""
    if address.isdecimal() and int(address) < count:
        return int(address)
    visible = [name.strip() for name in os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")]
    if address in visible:
        return visible.index(address)
    if address.startswith("GPU-"):
        for number in range(count):
            if address == f"GPU-{torch.cuda.get_device_properties(number).uuid}":
                return number
    raise InputError(
        f"Spark assigned GPU {address}, and torch sees only GPUs 0 to {count - 1}. "
        "Check Spark's discovery script against CUDA_VISIBLE_DEVICES."
    )
