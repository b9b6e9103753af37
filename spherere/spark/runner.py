"""Runs a stage: maps a function over blocks, and skips what an earlier run finished.

A stage's folder is named by a fingerprint of its function's inputs. Earlier stages' folders are
among those inputs, so a change redoes exactly what depends on it. A block's marker is written after
its files, and lists them, so that a block whose files have been damaged is done again.
"""

import dataclasses
import logging
import os
import resource
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Concatenate

import torch
from pydantic import BaseModel

from spherere.config import Job
from spherere.errors import SphereREError
from spherere.spark.barrier import joined
from spherere.spark.cluster import Cluster
from spherere.spark.progress import stage_progress
from spherere.spark.session import TASK_ATTEMPTS, java_cause, local_cores
from spherere.spark.task import Task, block_file
from spherere.storage.location import Location, digest, noting_writes, redact
from spherere.storage.output import OutputFolder
from spherere.versions import code_version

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
    def __init__(self, cluster: Cluster, output: OutputFolder, job: Job) -> None:
        self.cluster, self.output, self.work, self.job = cluster, output, output.work, job
        self.stages: list[Stage] = []
        self.used: set[Location] = set()

    @property
    def local(self) -> bool:
        return self.cluster.local

    def map(self, function: StageFunction, blocks: int = 1, /, **inputs: Any) -> Stage:
        """Run `function(task, **inputs)` for each block."""
        return self._stage(function, blocks, inputs, ranks=False)

    def train(self, function: StageFunction, workers: int, /, **inputs: Any) -> Stage:
        """Run it once on each of `workers` ranks, joined by `task.collective`."""
        return self._stage(function, workers, inputs, ranks=True)

    def folder(self, name: str, *inputs: Any) -> Location:
        folder = self.work / f"{name}-{digest([code_version(), self._plain(inputs)])}"
        self.used.add(folder)
        return folder

    def _stage(self, function: StageFunction, blocks: int, inputs: Mapping[str, Any], ranks: bool) -> Stage:
        name = function.__name__
        folder = self.folder(name, blocks, inputs)
        if not blocks:
            return Stage(name, folder, [], {})
        barrier, record = ranks and blocks > 1, _read_marker(folder / _MARKER)
        stats = self._intact(name, folder, blocks, record)
        if record and len(stats) == blocks:
            record["cost"]["reused"] = True
            log.info("%s: finished earlier", name)
        else:
            template = Task(0, blocks, folder, self.job, self.local)
            threads = max(local_cores() // blocks, 1) if self.local and ranks else None
            work = partial(_run_block, template, partial(function, **inputs), barrier, threads)
            started = time.monotonic()
            done = self._execute(name, work, blocks, {} if barrier else stats, barrier)
            (folder / "_checkpoints").delete()
            cost = {
                "seconds": round(time.monotonic() - started, 2),
                "blocks": blocks,
                "peak_memory_mb": max(block["peak_memory_mb"] for block in done),
                "bytes_written": folder.size(),
                "bytes_exchanged": sum(block["bytes_exchanged"] for block in done),
            }
            record = {"cost": cost, "stats": done}
            (folder / _MARKER).write_json(record)
        self.stages.append(Stage(name, folder, record["stats"], record["cost"]))
        return self.stages[-1]

    def _intact(self, name: str, folder: Location, blocks: int, record: Stats | None) -> dict[int, Stats]:
        """The stats of the blocks that are finished, and whose files are as they wrote them."""
        if record:
            stats = dict(enumerate(record["stats"]))
        else:
            present = set((folder / "_done").names())
            markers = {block: block_file(folder / "_done", block, "json") for block in range(blocks)}
            read = {block: _read_marker(file) for block, file in markers.items() if file.name in present}
            stats = {block: marker for block, marker in read.items() if marker}
        versions = folder.versions().items() if stats else {}.items()
        intact = {block: each for block, each in stats.items() if each["written"].items() <= versions}
        if len(intact) < len(stats):
            log.warning(
                "%s: some of its files have changed since it wrote them, so they are made again", name
            )
            self.output.prune(self.used)  # what was built on them may not fit the new ones
        return intact

    def _execute(
        self, name: str, work: Callable[[int], Any], blocks: int, finished: dict[int, Stats], barrier: bool
    ) -> list[Stats]:
        stats, waiting = dict(finished), [block for block in range(blocks) if block not in finished]
        if waiting:
            with stage_progress(name, blocks, len(finished), self.cluster.finished):
                stats.update(zip(waiting, self._collect(name, work, waiting, barrier), strict=True))
                for result in stats.values():
                    if isinstance(result, SphereREError):
                        raise result
        return [stats[block] for block in range(blocks)]

    def _collect(self, name: str, work: Callable[[int], Any], blocks: list[int], barrier: bool) -> list[Any]:
        attempts = TASK_ATTEMPTS if barrier else 1  # Spark retries a failed task, but no barrier stage
        while True:
            try:
                return self.cluster.run(name, work, blocks, barrier)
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


def _read_marker(file: Location) -> Stats | None:
    with suppress(FileNotFoundError, ValueError):  # a damaged marker vouches for nothing
        return dict(file.read_json())
    return None


def _run_block(
    template: Task, work: Callable[[Task], Stats | None], barrier: bool, threads: int | None, block: int
) -> Stats | SphereREError:
    torch.set_num_threads(threads or int(os.environ.get("OMP_NUM_THREADS", "1")))
    task = dataclasses.replace(template, block=block)
    try:
        with ExitStack() as stack:
            if barrier:
                task.collective = stack.enter_context(joined(task))
            written = stack.enter_context(noting_writes())
            stats = work(task) or {}
    except SphereREError as error:
        if barrier:
            raise  # the other ranks are waiting for this one
        return error  # no retry can mend bad input
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (
        2**20 if sys.platform == "darwin" else 2**10
    )
    stats |= {
        "peak_memory_mb": peak,
        "bytes_exchanged": task.collective.bytes_sent,
        "written": {file.name: file.version() for file in set(written) if file.parent == task.folder},
    }
    block_file(task.folder / "_done", block, "json").write_json(stats)
    return stats
