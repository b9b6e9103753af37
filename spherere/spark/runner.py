"""Runs a stage: maps a function over blocks, and skips what an earlier run finished.

A stage's folder is named by a fingerprint of its function's inputs. Earlier stages' folders are
among those inputs, so a change redoes exactly what depends on it. A block's marker is written after
its files, and the stage's after all its blocks.
"""

import dataclasses
import logging
import os
import resource
import sys
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Concatenate

import torch
from pydantic import BaseModel
from pyspark import SparkContext

from spherere.config import Job
from spherere.errors import SphereREError
from spherere.spark.barrier import joined
from spherere.spark.progress import stage_progress
from spherere.spark.session import TASK_ATTEMPTS, is_local, java_cause, local_cores
from spherere.spark.task import Task, block_file
from spherere.storage.location import Location, digest, redact

Stats = dict[str, Any]
StageFunction = Callable[Concatenate[Task, ...], Stats | None]

_MARKER = "_stage.json"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stage:
    name: str
    folder: Location
    stats: list[Stats]  # what each block returned
    cost: Stats

    @property
    def files(self) -> tuple[Location, ...]:
        return tuple(block_file(self.folder, block) for block in range(len(self.stats)))

    @property
    def file(self) -> Location:
        return block_file(self.folder, 0)


class Runner:
    def __init__(self, context: SparkContext, work: Location, job: Job) -> None:
        self.context, self.work, self.job = context, work, job
        self.stages: list[Stage] = []
        self.used: set[Location] = set()

    @property
    def local(self) -> bool:
        return is_local(self.context.master)

    def map(self, function: StageFunction, blocks: int = 1, /, **inputs: Any) -> Stage:
        """Run `function(task, **inputs)` for each block."""
        return self._stage(function, blocks, inputs, ranks=False)

    def train(self, function: StageFunction, workers: int, /, **inputs: Any) -> Stage:
        """Run it once on each of `workers` ranks, joined by `task.collective`."""
        return self._stage(function, workers, inputs, ranks=True)

    def folder(self, name: str, *inputs: Any) -> Location:
        folder = self.work / f"{name}-{digest([_code_version(), self._plain(inputs)])}"
        self.used.add(folder)
        return folder

    def _stage(self, function: StageFunction, blocks: int, inputs: Mapping[str, Any], ranks: bool) -> Stage:
        name = function.__name__
        folder = self.folder(name, blocks, inputs)
        if not blocks:
            return Stage(name, folder, [], {})
        if (folder / _MARKER).exists():
            record = (folder / _MARKER).read_json()
            record["cost"]["reused"] = True
            log.info("%s: finished earlier", name)
        else:
            template = Task(0, blocks, folder, self.job, self.local)
            threads = max(local_cores() // blocks, 1) if self.local and ranks else None
            started = time.monotonic()
            stats = self._execute(name, template, partial(function, **inputs), ranks and blocks > 1, threads)
            cost = {
                "seconds": round(time.monotonic() - started, 2),
                "blocks": blocks,
                "peak_memory_mb": max(block["peak_memory_mb"] for block in stats),
                "bytes_written": folder.size(),
                "bytes_exchanged": sum(block["bytes_exchanged"] for block in stats),
            }
            record = {"cost": cost, "stats": stats}
            (folder / _MARKER).write_json(record)
        self.stages.append(Stage(name, folder, record["stats"], record["cost"]))
        return self.stages[-1]

    def _execute(
        self,
        name: str,
        template: Task,
        work: Callable[[Task], Stats | None],
        barrier: bool,
        threads: int | None,
    ) -> list[Stats]:
        done = template.folder / "_done"
        finished = set() if barrier else set(done.names())
        stats = {
            block: marker.read_json()
            for block in range(template.blocks)
            if (marker := block_file(done, block, "json")).name in finished
        }
        waiting = [block for block in range(template.blocks) if block not in stats]
        if waiting:
            blocks = self.context.parallelize(waiting, len(waiting))
            tasks = (blocks.barrier() if barrier else blocks).mapPartitions(
                partial(_run_blocks, template, work, barrier, threads)
            )
            with stage_progress(self.context, name, template.blocks, len(stats)):
                # Spark retries a failed task, but not a failed barrier stage.
                stats.update(
                    zip(waiting, self._collect(name, tasks, TASK_ATTEMPTS if barrier else 1), strict=True)
                )
                for result in stats.values():
                    if isinstance(result, SphereREError):
                        raise result
        (template.folder / "_checkpoints").delete()
        return [stats[block] for block in range(template.blocks)]

    def _collect(self, name: str, tasks: Any, attempts: int) -> list[Any]:
        while True:
            try:
                return list(tasks.collect())
            except Exception as error:  # py4j wraps whatever Java threw
                attempts -= 1
                if attempts:
                    log.warning("%s failed (%s); going on from its checkpoint", name, java_cause(error))
                    continue
                details = self.work / "last-error.txt"
                details.write_bytes(redact(str(error)).encode())
                raise SphereREError(
                    f"Stage {name} failed: {java_cause(error)}\nThe same command goes on from there. "
                    f"Spark's full report is in {details}."
                ) from None

    def _plain(self, value: Any) -> Any:
        """Inputs as JSON. The work folder's own place is left out, so that it can be moved."""
        if isinstance(value, Location):
            return value.url.removeprefix(self.work.url)
        if isinstance(value, BaseModel):
            return value.model_dump(mode="json")
        if dataclasses.is_dataclass(value):
            return {
                field.name: self._plain(getattr(value, field.name))
                for field in dataclasses.fields(value)
                if field.compare
            }
        if isinstance(value, Mapping):
            return {key: self._plain(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self._plain(inner) for inner in value]
        return value


@cache
def _code_version() -> int:
    """Stages finished by other code are not reused, even under the same version number."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return zlib.crc32(b"".join(file.read_bytes() for file in sources))


def _run_blocks(
    template: Task,
    work: Callable[[Task], Stats | None],
    barrier: bool,
    threads: int | None,
    blocks: Iterator[int],
) -> Iterator[Stats | SphereREError]:
    torch.set_num_threads(threads or int(os.environ.get("OMP_NUM_THREADS", "1")))
    for block in blocks:
        task = dataclasses.replace(template, block=block)
        try:
            with ExitStack() as stack:
                if barrier:
                    task.collective = stack.enter_context(joined(task))
                stats = work(task) or {}
        except SphereREError as error:
            if barrier:
                raise  # the other ranks are waiting for this one
            yield error  # no retry can mend bad input
            continue
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (
            2**20 if sys.platform == "darwin" else 2**10
        )
        stats |= {"peak_memory_mb": peak, "bytes_exchanged": task.collective.bytes_sent}
        block_file(task.folder / "_done", block, "json").write_json(stats)
        yield stats
