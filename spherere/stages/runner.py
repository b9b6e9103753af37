"""Runs a job's stages, and skips what an earlier run finished.

A stage's folder is named by a fingerprint of its inputs. Earlier stages' files are among those, so a
change redoes exactly what depends on it. A block whose files have been damaged is done again.
"""

import logging
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Concatenate

from pydantic import BaseModel

from spherere.errors import SphereREError
from spherere.stages.blocks import Marker, Work, read_markers, result_type
from spherere.stages.cluster import Cluster, Exchange, Shuffle
from spherere.stages.cores import local_cores
from spherere.stages.fingerprint import fingerprint
from spherere.stages.progress import progress, stage_standing
from spherere.stages.settings import TASK_ATTEMPTS, Job
from spherere.stages.task import Task
from spherere.storage.location import Location, digest, redact
from spherere.storage.output import OutputFolder
from spherere.storage.parts import do_all

_RECORD = "_stage.json"
_FEW_CHORES = 8
_SUMMED = ("seconds", "cpu_seconds", "blocks", "kept_blocks", "bytes_written", "bytes_exchanged")
_FAN_IN = 64  # the most files that one task joins

log = logging.getLogger(__name__)


class Cost(BaseModel):
    title: str
    seconds: float
    cpu_seconds: float  # of its tasks' own work, without Spark's
    blocks: int
    peak_memory_mb: int
    bytes_written: int
    bytes_exchanged: int
    kept_blocks: int = 0  # that an earlier run had finished
    reused: bool = False

    def plus(self, other: Cost) -> Cost:
        """Of a stage that a job runs twice, as it scans a corpus."""
        sums = {name: round(getattr(self, name) + getattr(other, name), 2) for name in _SUMMED}
        peak = max(self.peak_memory_mb, other.peak_memory_mb)
        return Cost(title=self.title, peak_memory_mb=peak, reused=self.reused and other.reused, **sums)


class _Record(BaseModel):
    cost: Cost
    markers: list[Marker]


class Runner:
    """A stage's function returns a small value, whose annotated type says how to keep it as JSON."""

    def __init__(self, cluster: Cluster, output: OutputFolder, job: Job) -> None:
        self.cluster, self.output, self.job = cluster, output, job
        self.costs: dict[str, Cost] = {}
        self.used: set[Location] = set()

    def one[**P, Result](
        self, function: Callable[Concatenate[Task, P], Result], /, *args: P.args, **kwargs: P.kwargs
    ) -> Result:
        """Run it on one task."""
        (result,) = self._stage(function, [()], args, kwargs)
        return result

    def map[Item, **P, Result](
        self,
        function: Callable[Concatenate[Task, Item, P], Result],
        items: Sequence[Item],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> list[Result]:
        """Run it for each item."""
        return self._stage(function, [(item,) for item in items], args, kwargs)

    def each[Item, **P, Result](
        self,
        function: Callable[Concatenate[Task, Item, P], Result],
        items: Sequence[Item],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> list[Result]:
        """As `map`, but an item's result lasts while others come and go. Its block's number is a hash."""
        work = self.output.work
        numbers = [int(fingerprint(function, item, work), 16) >> 4 for item in items]
        folder = self.folder(function.__name__, fingerprint(function, [args, kwargs], work))
        numbered = {number: (item,) for number, item in zip(numbers, items, strict=True)}
        for holder in (folder / "_done", folder):
            for name in holder.names():
                if (number := name.partition(".")[0]).isdecimal() and int(number) not in numbered:
                    (holder / name).delete()
        (folder / _RECORD).delete()  # it vouches for the blocks in order, whatever they were
        results = dict(zip(numbered, self._blocks(function, folder, numbered, args, kwargs), strict=True))
        return [results[number] for number in numbers]

    def reduce[Gathered, **P, Result](
        self,
        function: Callable[Concatenate[Task, Gathered, P], Result],
        shuffle: Shuffle[Any, Gathered],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> list[Result]:
        """Run it on what each block gathers from Spark's shuffle."""
        return self._stage(function, [()] * shuffle.blocks, args, kwargs, shuffle=shuffle)

    def train[**P, Result](
        self,
        function: Callable[Concatenate[Task, P], Result],
        workers: int,
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> list[Result]:
        """Run it on each of `workers` ranks, which `task.collective` joins."""
        return self._stage(function, [()] * workers, args, kwargs, ranks=True)

    def merge[Item](
        self, function: Callable[[Task, Sequence[Item]], Item], items: Sequence[Item]
    ) -> Sequence[Item]:
        """Join neighbouring items, side by side, until one task can read them all."""
        while len(items) > _FAN_IN:
            items = self.map(function, [items[at : at + _FAN_IN] for at in range(0, len(items), _FAN_IN)])
        return items

    def spread(self, chores: Sequence[Callable[[], None]]) -> None:
        """Have the executors do chores that leave no result, such as copying many files."""
        if self.output.root.is_local or len(chores) < _FEW_CHORES:  # a disk only links and unlinks
            do_all(chores)
            return
        shares = [partial(do_all, chores[at::_FAN_IN]) for at in range(min(len(chores), _FAN_IN))]
        self._tried("publish", 1, lambda: self.cluster.run("Publishing", shares, False))

    def keep(self, function: Callable[..., Any]) -> None:
        """Spare a stage's earlier work, though this run does not need it."""
        work = self.output.work
        self.used |= {work / name for name in work.names() if name.startswith(f"{function.__name__}-")}

    def spent(self) -> dict[str, Any]:
        """Each stage's cost, as it stands in metrics.json."""
        return {name: cost.model_dump(exclude_defaults=True) for name, cost in self.costs.items()}

    def folder(self, name: str, identity: str) -> Location:
        """A folder in the work folder that lasts for as long as runs ask for it."""
        folder = self.output.work / f"{name}-{digest(identity)}"
        self.used.add(folder)
        return folder

    def _stage[Result](
        self,
        function: Callable[..., Result],
        items: Sequence[tuple[Any, ...]],
        args: tuple[Any, ...],
        kwargs: Mapping[str, Any],
        *,
        ranks: bool = False,
        shuffle: Shuffle[Any, Any] | None = None,
    ) -> list[Result]:
        if not items:
            return []
        identity = fingerprint(function, [items, args, kwargs, shuffle], self.output.work)
        folder = self.folder(function.__name__, identity)
        return self._blocks(function, folder, dict(enumerate(items)), args, kwargs, ranks, shuffle)

    def _blocks[Result](
        self,
        function: Callable[..., Result],
        folder: Location,
        items: Mapping[int, tuple[Any, ...]],
        args: tuple[Any, ...],
        kwargs: Mapping[str, Any],
        ranks: bool = False,
        shuffle: Shuffle[Any, Any] | None = None,
    ) -> list[Result]:
        name, work_folder = function.__name__, self.output.work
        title, blocks = vars(function).get("title", name), len(items)
        record = _read_record(folder)
        markers = self._intact(
            title, folder, dict(enumerate(record.markers)) if record else read_markers(folder, items)
        )
        if record and len(markers) == blocks:
            record.cost.reused = True
            log.info("%s: finished earlier", title)
        else:
            local, barrier = self.cluster.local, ranks and blocks > 1
            is_threaded = local and vars(function).get("threaded")
            threads = max(local_cores() // blocks, 1) if is_threaded else None
            task = Task(0, blocks, folder, self.job, local)
            work = Work(function, args, kwargs, task, self.cluster.enter, barrier, threads)
            record = self._execute(title, work, items, {} if barrier else markers, shuffle)
            (folder / _RECORD).write_json(record.model_dump())
        self.costs[name] = self.costs[name].plus(record.cost) if name in self.costs else record.cost
        return [
            result_type(function).validate_python(each.result, context=work_folder) for each in record.markers
        ]

    def _intact(self, title: str, folder: Location, markers: dict[int, Marker]) -> dict[int, Marker]:
        """The finished blocks whose files are as they wrote them."""
        versions = folder.versions() if markers else {}
        intact = {block: each for block, each in markers.items() if each.written.items() <= versions.items()}
        if len(intact) < len(markers):
            log.warning(
                "%s: some of its files have changed since it wrote them, so they are made again", title
            )
            self.output.prune(self.used)  # what was built on them may not fit the new ones
        return intact

    def _execute(
        self,
        title: str,
        work: Work,
        items: Mapping[int, tuple[Any, ...]],
        finished: dict[int, Marker],
        shuffle: Shuffle[Any, Any] | None,
    ) -> _Record:
        folder, blocks, started = work.template.folder, len(items), time.monotonic()
        waiting = [block for block in items if block not in finished]

        def attempt() -> list[Any]:
            fresh = replace(work, template=replace(work.template, attempt=uuid.uuid4().hex))
            if shuffle is None:
                return self.cluster.run(
                    title, [partial(fresh, block, items[block]) for block in waiting], work.barrier
                )
            exchange = Exchange(shuffle.senders, partial(_send, shuffle, waiting))
            return self.cluster.shuffle(
                title, exchange, [partial(_receive, fresh, shuffle, at) for at in waiting]
            )

        (folder / "_steps").delete()
        with progress(
            title,
            lambda: stage_standing(
                folder, blocks, len(finished) + self.cluster.finished(), as_one=work.barrier
            ),
        ):
            # Spark retries a failed task, but no barrier stage.
            attempts = TASK_ATTEMPTS if work.barrier else 1
            ended = self._tried(work.function.__name__, attempts, attempt) if waiting else []
            for outcome in ended:
                if isinstance(outcome, SphereREError):
                    raise outcome
        (folder / "_checkpoints").delete()
        done = finished | dict(zip(waiting, ended, strict=True))
        markers = [done[block] for block in items]
        cost = Cost(
            title=title,
            seconds=round(time.monotonic() - started, 2),
            cpu_seconds=round(sum(marker.cpu_seconds for marker in markers), 2),
            blocks=blocks,
            kept_blocks=len(finished),
            reused=not waiting,
            peak_memory_mb=max(marker.peak_memory_mb for marker in markers),
            bytes_written=folder.size(),
            bytes_exchanged=sum(marker.bytes_exchanged for marker in markers),
        )
        return _Record(cost=cost, markers=markers)

    def _tried(self, name: str, attempts: int, attempt: Callable[[], list[Any]]) -> list[Any]:
        while True:
            try:
                return attempt()
            except Exception as error:  # py4j wraps whatever Java threw
                attempts, cause = attempts - 1, self.cluster.cause(error)
                if attempts:
                    log.warning("%s failed (%s); going on from its checkpoint", name, cause)
                    continue
                details = self.output.work / "last-error.txt"
                details.write_bytes(redact(str(error)).encode())
                raise SphereREError(
                    f"Stage {name} failed: {cause}\nThe same command goes on from there. "
                    f"Spark's full report is in {details}."
                ) from None


def _read_record(folder: Location) -> _Record | None:
    with suppress(FileNotFoundError, ValueError):
        return _Record.model_validate_json((folder / _RECORD).read_bytes())
    return None


def _send(shuffle: Shuffle[Any, Any], waiting: Sequence[int], sender: int) -> Iterator[tuple[int, Any]]:
    places = {block: place for place, block in enumerate(waiting)}
    return ((places[block], message) for block, message in shuffle.send(sender) if block in places)


def _receive(
    work: Work, shuffle: Shuffle[Any, Any], block: int, messages: list[Any]
) -> Marker | SphereREError:
    return work(block, (shuffle.gather(block, messages),))
