"""A block of a stage: runs on an executor, and leaves a marker that lists the files that it wrote."""

import os
import resource
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, get_type_hints

from pydantic import BaseModel, TypeAdapter
lazy import torch

from spherere.errors import SphereREError
from spherere.stages.task import Task, block_file
from spherere.storage.location import Location, noting_writes


class Marker(BaseModel):
    result: Any  # as JSON
    written: dict[str, str]  # each file's version
    cpu_seconds: float
    peak_memory_mb: int
    bytes_exchanged: int


@cache
def result_type(function: Callable[..., Any]) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(function).get("return", Any))


def read_markers(folder: Location, blocks: Iterable[int]) -> dict[int, Marker]:
    """A damaged marker vouches for nothing."""
    present, markers = set((folder / "_done").names()), {}
    for block in blocks:
        if (file := block_file(folder / "_done", block, "json")).name in present:
            with suppress(ValueError):
                markers[block] = Marker.model_validate_json(file.read_bytes())
    return markers


@dataclass(frozen=True)
class Work:
    """What all the blocks of a stage share."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    options: Mapping[str, Any]
    template: Task
    enter: Callable[[Task, bool], AbstractContextManager[Task]]
    barrier: bool
    threads: int | None

    def __call__(self, block: int, own: tuple[Any, ...]) -> Marker | SphereREError:
        """`own` is the block's item, if the stage has items."""
        torch.set_num_threads(self.threads or int(os.environ.get("OMP_NUM_THREADS", "1")))
        started, folder = time.process_time(), self.template.folder
        try:
            with (
                self.enter(replace(self.template, block=block), self.barrier) as task,
                noting_writes() as written,
            ):
                result = self.function(task, *own, *self.arguments, **self.options)
        except SphereREError as error:
            if self.barrier:
                raise  # the other ranks are waiting for this one
            return error  # no retry can mend bad input
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        marker = Marker(
            result=result_type(self.function).dump_python(result, mode="json", context=folder.parent),
            written={file.name: file.version() for file in set(written) if file.parent == folder},
            cpu_seconds=time.process_time() - started,
            peak_memory_mb=peak // (2**20 if sys.platform == "darwin" else 2**10),
            bytes_exchanged=task.collective.bytes_sent,
        )
        block_file(folder / "_done", block, "json").write_json(marker.model_dump())
        return marker
