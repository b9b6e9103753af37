"""The two ways to have Spark run a function for each block: a context, and a Spark Connect session."""

import pickle
import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Protocol

import pyarrow as pa
from pyspark import SparkContext

from spherere.spark.session import is_local


class Cluster(Protocol):
    @property
    def local(self) -> bool:
        """Whether tasks run on this machine, and so can read its disk."""

    def run(self, name: str, work: Callable[[int], Any], blocks: Sequence[int], barrier: bool) -> list[Any]:
        """Each block's result, from a task of its own."""

    def finished(self) -> int:
        """How many tasks of the present `run` have ended."""


class ContextCluster:
    def __init__(self, context: SparkContext) -> None:
        self.context, self._group = context, ""

    @property
    def local(self) -> bool:
        return is_local(self.context.master)

    def run(self, name: str, work: Callable[[int], Any], blocks: Sequence[int], barrier: bool) -> list[Any]:
        self._group = f"{name}-{uuid.uuid4().hex[:8]}"
        self.context.setJobGroup(self._group, name)
        tasks = self.context.parallelize(blocks, len(blocks))
        return (tasks.barrier() if barrier else tasks).mapPartitions(partial(map, work)).collect()

    def finished(self) -> int:
        tracker = self.context.statusTracker()
        jobs = [tracker.getJobInfo(job) for job in tracker.getJobIdsForGroup(self._group)]
        stages = [tracker.getStageInfo(stage) for job in jobs if job for stage in job.stageIds]
        return max((stage.numCompletedTasks for stage in stages if stage), default=0)


class ConnectCluster:
    """Spark Connect has no RDDs, so a block is a row in a partition of its own."""

    local = False

    def __init__(self, session: Any) -> None:  # the Connect session is no subclass of SparkSession
        self.session, self._finished = session, 0

    def run(self, name: str, work: Callable[[int], Any], blocks: Sequence[int], barrier: bool) -> list[Any]:
        places, self._finished = self.session.range(0, len(blocks), 1, len(blocks)), 0
        answered = places.mapInArrow(partial(_run_rows, work, blocks), "place long, result binary", barrier)
        self.session.registerProgressHandler(self._note_progress)
        try:
            results = dict(answered.collect())
        finally:
            self.session.removeProgressHandler(self._note_progress)
        return [pickle.loads(results[place]) for place in range(len(blocks))]

    def _note_progress(self, stages: Any, *_: Any, **__: Any) -> None:
        self._finished = sum(stage.num_completed_tasks for stage in stages or ())

    def finished(self) -> int:
        return self._finished


def _run_rows(
    work: Callable[[int], Any], blocks: Sequence[int], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for place in [place for batch in batches for place in batch["id"].to_pylist()]:
        yield pa.record_batch({"place": [place], "result": [pickle.dumps(work(blocks[place]))]})
