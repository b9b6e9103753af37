"""Which device a task or a process computes on."""

import os

import torch

from spherere.errors import InputError


def choose_device(setting: str, assigned: list[str], local: bool, block: int) -> str:
    """On a cluster, a GPU that Spark did not assign may be another job's."""
    count = 0 if setting == "cpu" else torch.cuda.device_count()
    if count and assigned:
        # An address is the machine's number for the GPU, and a container may see only some of them.
        visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
        return f"cuda:{visible.index(assigned[0]) if assigned[0] in visible else int(assigned[0])}"
    if count and (local or setting == "cuda"):
        return f"cuda:{block % count}"
    if setting == "cuda" or (assigned and setting == "auto"):
        raise InputError(
            "A GPU was asked for, and torch sees none. Install a CUDA build, or set job.device=cpu."
        )
    return "cpu"
