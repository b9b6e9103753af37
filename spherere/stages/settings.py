"""How a job runs, which changes none of its answers."""

from typing import Literal

from pydantic import Field

from spherere.section import Section

TASK_ATTEMPTS = 3


class Job(Section):
    collective: Literal["horovod", "torch"] = "horovod"
    """What several workers talk through: Horovod or torch.distributed."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """auto takes the GPU that Spark assigns, or in local mode any GPU."""
    block_pairs: int = Field(default=100_000, ge=10)
    """Pairs in a task, and in its file. With an encoder, 500 to 10,000 by the size of the input file."""
    memory_mb: int = Field(default=512, ge=16)
    """What a task's working arrays may take. It sizes batches and the sample."""
    checkpoint_seconds: float = Field(default=120, ge=0)
    """How often training saves its state."""
    wait_seconds: float = Field(default=30, gt=0)
    """How long to wait for a cluster's executors before giving up."""
    cache: str | None = None
    """The local folder for term vectors. Unset: ~/.cache/spherere, or a temporary one."""
