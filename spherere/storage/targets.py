"""Keeps a file that a command writes from replacing an input, a model or a job's results."""

import os
from collections.abc import Iterable

from spherere.errors import InputError
from spherere.storage.location import Location
from spherere.storage.output import MANIFEST, MODEL_MANIFEST, OutputFolder

_OWN_DEPTH = 3  # a job's deepest files are in _work/<stage>/


def checked_target(
    option: str, url: str | os.PathLike[str], inputs: Iterable[Location], output: OutputFolder | None = None
) -> Location:
    """`output` is the folder that the same command is about to write."""
    target = Location.of_output(url)
    if target.is_stdout:
        return target
    real = target.real
    if real.is_folder() or (output and real.holds(output.root)):
        raise InputError(f"{option} {target}: is a folder. Name a file.")
    if real.exists() and any(_is_input(real, file) for file in inputs):
        raise InputError(
            f"{option} {target}: is one of the input files, and would be replaced. Name a new file."
        )
    if (output and output.owns(real)) or _is_saved(real):
        raise InputError(f"{option} {target}: is among a model's or a job's own files. Name a new file.")
    return target


def _is_input(target: Location, file: Location) -> bool:
    """An input may be a folder, such as an encoder's. Some disks ignore the case of names."""
    return file.holds(target) or (
        target.is_local and file.is_local and file.exists() and os.path.samefile(file.url, target.url)
    )


def _is_saved(file: Location) -> bool:
    folder = file.parent
    if file.name.endswith((".safetensors", MODEL_MANIFEST)) and (folder / MODEL_MANIFEST).exists():
        return True
    for _ in range(_OWN_DEPTH):
        if OutputFolder(folder).owns(file) and (folder / MANIFEST).exists():
            return True
        folder = folder.parent
    return False
