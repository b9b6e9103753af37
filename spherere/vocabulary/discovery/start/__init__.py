"""What discovery has learnt from WordNet 3.0, as examples/make_start.py writes it."""

from functools import cache
from pathlib import Path

from spherere.storage.artifact import Artifact
from spherere.storage.location import Location


def start_file(name: str) -> Location:
    return Location.of(Path(__file__).with_name(f"{name}.safetensors"))


@cache
def shipped[A: Artifact](kind: type[A], name: str) -> A:
    return kind.of({key: array.copy() for key, array in start_file(name).read_arrays(read_only=True).items()})
