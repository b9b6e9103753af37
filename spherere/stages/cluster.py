"""What the runner needs of Spark, and what a stage hands to Spark's shuffle."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from spherere.stages.task import Task


class Shuffle[Message, Gathered](ABC):
    """A frozen dataclass. Each sender addresses messages to blocks, and each block gathers its own."""

    @property
    @abstractmethod
    def senders(self) -> int: ...

    @property
    @abstractmethod
    def blocks(self) -> int: ...

    @abstractmethod
    def send(self, sender: int) -> Iterable[tuple[int, Message]]: ...

    @abstractmethod
    def gather(self, block: int, messages: list[Message]) -> Gathered:
        """The messages are in the order of their senders."""


class Exchange(NamedTuple):
    senders: int
    send: Callable[[int], Iterable[tuple[int, Any]]]


class Cluster(Protocol):
    @property
    def local(self) -> bool:
        """Whether tasks run on this machine, and so can read its disk."""

    @property
    def enter(self) -> Callable[[Task, bool], AbstractContextManager[Task]]:
        """Sent to the executors: gives a task its GPUs and, in a barrier stage, its fellow ranks."""

    def run(self, title: str, works: Sequence[Callable[[], Any]], barrier: bool) -> list[Any]:
        """Each work's result, from a task of its own."""

    def shuffle(
        self, title: str, exchange: Exchange, works: Sequence[Callable[[list[Any]], Any]]
    ) -> list[Any]:
        """Each work's result, given the messages that were sent to its place among `works`."""

    def finished(self) -> int:
        """How many of the present works have ended."""

    def cause(self, error: Exception) -> str:
        """The line of a failure that names its cause."""
