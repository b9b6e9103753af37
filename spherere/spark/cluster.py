"""The two ways to have Spark run tasks: a context, and a Spark Connect session."""

import gc
import io
import pickle
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import Any

import pyarrow as pa
from pyspark import SparkContext, TaskContext

from spherere.spark.barrier import joined
from spherere.spark.session import is_local, java_cause
from spherere.stages.cluster import Cluster, Exchange
from spherere.stages.collector import collect_seldom
from spherere.stages.task import Task

# PySpark's shuffle looks at its memory only every thousand records, so a record must be small.
_PIECE_BYTES = 2**17

Piece = tuple[int, int, bytes]  # its sender, its place among that sender's, and its bytes


def assigned_gpus() -> tuple[str, ...]:
    context = TaskContext.get()
    gpus = context.resources().get("gpu") if context else None
    return tuple(gpus.addresses) if gpus else ()


@cache
def _spare_the_collector(modules: int) -> None:
    """PySpark collects garbage after each task, and would scan all of torch each time.

    The count of `modules` makes it run again once a task has imported more.
    """
    gc.collect()
    gc.freeze()
    collect_seldom()


@contextmanager
def _enter(task: Task, barrier: bool) -> Iterator[Task]:
    _spare_the_collector(len(sys.modules))
    task = replace(task, gpus=assigned_gpus())
    if not barrier:
        yield task
        return
    with joined(task) as collective:
        yield replace(task, collective=collective)


def _pieces(send: Callable[[int], Iterable[tuple[int, Any]]], sender: int) -> Iterator[tuple[int, Piece]]:
    count = 0
    for place, message in send(sender):
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        for start in range(0, len(data), _PIECE_BYTES):
            yield place, (sender, count, data[start : start + _PIECE_BYTES])
            count += 1


def _messages(pieces: Iterable[Piece]) -> list[Any]:
    data, messages = b"".join(data for *_, data in sorted(pieces)), []
    stream = io.BytesIO(data)
    while stream.tell() < len(data):
        messages.append(pickle.load(stream))
    return messages


class ContextCluster:
    enter = staticmethod(_enter)
    cause = staticmethod(java_cause)

    def __init__(self, context: SparkContext) -> None:
        self.context, self._group = context, ""

    @property
    def local(self) -> bool:
        return is_local(self.context.master)

    def run(self, title: str, works: Sequence[Callable[[], Any]], barrier: bool) -> list[Any]:
        tasks = self._numbers(title, len(works))
        return (tasks.barrier() if barrier else tasks).mapPartitions(partial(_run, works)).collect()

    def shuffle(
        self, title: str, exchange: Exchange, works: Sequence[Callable[[list[Any]], Any]]
    ) -> list[Any]:
        pieces = self._numbers(title, exchange.senders).flatMap(partial(_pieces, exchange.send))
        return pieces.partitionBy(len(works), int).mapPartitionsWithIndex(partial(_gather, works)).collect()

    def _numbers(self, title: str, count: int) -> Any:
        self._group = uuid.uuid4().hex
        self.context.setJobGroup(self._group, title)
        return self.context.parallelize(list(range(count)), max(count, 1))

    def finished(self) -> int:
        tracker = self.context.statusTracker()
        jobs = [tracker.getJobInfo(job) for job in tracker.getJobIdsForGroup(self._group)]
        last = [tracker.getStageInfo(max(job.stageIds)) for job in jobs if job and job.stageIds]
        return max((stage.numCompletedTasks for stage in last if stage), default=0)


def _run(works: Sequence[Callable[[], Any]], places: Iterable[int]) -> list[Any]:
    return [works[place]() for place in places]


def _gather(
    works: Sequence[Callable[[list[Any]], Any]], place: int, sent: Iterable[tuple[int, Piece]]
) -> list[Any]:
    return [works[place](_messages(piece for _, piece in sent))]


class ConnectCluster:
    """Spark Connect has no RDDs, so a task is a row in a partition of its own."""

    local = False
    enter = staticmethod(_enter)
    cause = staticmethod(java_cause)

    def __init__(self, session: Any) -> None:  # the Connect session is no subclass of SparkSession
        self.session, self._finished = session, 0

    def run(self, title: str, works: Sequence[Callable[[], Any]], barrier: bool) -> list[Any]:
        return self._results(
            self._numbers(len(works)).mapInArrow(partial(_run_rows, works), _RESULT, barrier)
        )

    def shuffle(
        self, title: str, exchange: Exchange, works: Sequence[Callable[[list[Any]], Any]]
    ) -> list[Any]:
        sent = self._numbers(exchange.senders).mapInArrow(partial(_piece_rows, exchange.send), _PIECE)
        # A place that nobody sends to must run too. A stated count keeps Spark from joining partitions.
        calls = self.session.range(len(works)).selectExpr("id", "-1L", "0L", "X''")
        places = sent.union(calls).repartition(2 * len(works), "place").groupBy("place")
        return self._results(places.applyInArrow(lambda rows: _gather_rows(works, rows), _RESULT))

    def _numbers(self, count: int) -> Any:
        return self.session.range(0, count, 1, max(count, 1))

    def _results(self, frame: Any) -> list[Any]:
        self._finished = 0
        self.session.registerProgressHandler(self._note_progress)
        try:
            return [pickle.loads(result) for _, result in sorted(frame.collect())]
        finally:
            self.session.removeProgressHandler(self._note_progress)

    def _note_progress(self, stages: Any, *_: Any, **__: Any) -> None:
        if stages:
            self._finished = max(stages, key=lambda stage: stage.stage_id).num_completed_tasks

    def finished(self) -> int:
        return self._finished


def cluster_of(spark: Any) -> Cluster:
    """Of what `session.running_spark` gives."""
    return ContextCluster(spark) if isinstance(spark, SparkContext) else ConnectCluster(spark)


_RESULT = "place long, result binary"
_PIECE = "place long, sender long, number long, data binary"


def _ids(batches: Iterator[pa.RecordBatch]) -> list[int]:
    return [number for batch in batches for number in batch["id"].to_pylist()]


def _run_rows(
    works: Sequence[Callable[[], Any]], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for place in _ids(batches):
        yield pa.record_batch({"place": [place], "result": [pickle.dumps(works[place]())]})


def _piece_rows(
    send: Callable[[int], Iterable[tuple[int, Any]]], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for sender in _ids(batches):
        for place, piece in _pieces(send, sender):
            yield pa.record_batch(
                [[value] for value in (place, *piece)], ["place", "sender", "number", "data"]
            )


def _gather_rows(works: Sequence[Callable[[list[Any]], Any]], rows: pa.Table) -> pa.Table:
    place = rows["place"][0].as_py()
    pieces = zip(*(rows[name].to_pylist() for name in ("sender", "number", "data")), strict=True)
    return pa.table({"place": [place], "result": [pickle.dumps(works[place](_messages(pieces)))]})
