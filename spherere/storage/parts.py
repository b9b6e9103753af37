"""Replaces files in a folder of Parquet parts, so that a reader who lists it never gets a row twice."""

import ctypes
import os
import shutil
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

from spherere.storage.filesystems import is_object_store
from spherere.storage.location import Location

Chores = Callable[[Sequence[Callable[[], None]]], None]  # does them all, in any order

_AT_FDCWD = -100
_EXCHANGE = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS


def do_all(chores: Sequence[Callable[[], None]]) -> None:
    for chore in chores:
        chore()


def replace_parts(
    folder: Location, stale: Collection[str], fresh: Mapping[str, Location], do: Chores
) -> None:
    """Delete the files `stale` and copy in those of `fresh`. Whatever else the folder holds stays."""
    if is_object_store(folder.resolve()[0]):
        # No two keys change at once, so a reader may see too few parts, but never too many.
        do([(folder / name).delete for name in stale])
        do([partial(source.copy_to, folder / name) for name, source in fresh.items()])
        return
    folder = folder.real
    draft, aside = (folder.parent / f".{folder.name}.{state}" for state in ("draft", "aside"))
    draft.delete()
    if aside.exists():  # an interrupted publication left it there
        _edit_aside(folder, aside, draft, stale, ())
    if not stale and not fresh:
        return
    try:
        do([partial(source.copy_to, draft / name) for name, source in fresh.items()])
        if not (folder.is_local and _exchanged(folder.url, draft.url, {*stale, *fresh})):
            _edit_aside(folder, aside, draft, stale, fresh)
    finally:
        draft.delete()


def _exchanged(folder: str, draft: str, replaced: Collection[str]) -> bool:
    """Complete the draft with links to what stays, and swap the two in one step. NFS cannot."""
    try:
        shutil.copytree(
            folder,
            draft,
            symlinks=True,
            ignore=lambda parent, _: replaced if parent == folder else (),
            copy_function=os.link,
            dirs_exist_ok=True,
        )
        libc, old, new = ctypes.CDLL(None), os.fsencode(folder), os.fsencode(draft)
        if sys.platform == "darwin":
            return bool(libc.renamex_np(old, new, _EXCHANGE) == 0)
        return bool(libc.renameat2(_AT_FDCWD, old, _AT_FDCWD, new, _EXCHANGE) == 0)
    except OSError, AttributeError:
        return False


def _edit_aside(
    folder: Location, aside: Location, draft: Location, stale: Collection[str], fresh: Collection[str]
) -> None:
    """The folder is away while it changes, so a reader finds the old one, the new one or none."""
    if folder.exists():
        folder.move_to(aside)
    if not aside.exists():
        draft.move_to(folder)
        return
    for name in {*stale, *fresh}:
        (aside / name).delete()
    for name in fresh:
        (draft / name).move_to(aside / name)
    aside.move_to(folder)
