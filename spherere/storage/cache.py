"""The local folders for what is computed once: term vectors, Horovod's wheel, and libraries' caches.

They lie in the user's home. Where that cannot be written, as on YARN, a private folder stands in.
"""

import atexit
import os
import shutil
import stat
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path


def cache_folder(setting: str | None) -> Path:
    if setting:
        return Path(setting).expanduser().absolute()
    usual = _usual("spherere")
    return usual.absolute() if _writable(usual) else _private_folder() / "spherere"


def move_unwritable_caches() -> None:
    """Numba and Hugging Face's client read these variables when they are imported."""
    if not _writable(Path(os.environ.get("NUMBA_CACHE_DIR") or _usual("numba"))):
        os.environ["NUMBA_CACHE_DIR"] = str(_private_folder() / "numba")
        if numba := sys.modules.get("numba.core.config"):
            numba.reload_config()
    home = Path(os.path.expanduser(os.environ.get("HF_HOME") or _usual("huggingface")))
    for variable, name in (("HF_HUB_CACHE", "hub"), ("HF_XET_CACHE", "xet")):
        # A read-only cache with models in it was filled on purpose, as in an image.
        if variable in os.environ or _writable(home / name) or _holds_models(home / name):
            continue
        os.environ[variable] = str(_private_folder() / "huggingface" / name)
        if hub := sys.modules.get("huggingface_hub.constants"):
            setattr(hub, variable, os.environ[variable])


def _usual(name: str) -> Path:
    """It still starts with ~ for a user who has no home."""
    return Path(os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or "~/.cache"), name)


def _writable(folder: Path) -> bool:
    """Tried, since permissions do not tell for root or on a network's disk. Nothing is left behind."""
    if str(folder).startswith("~"):
        return False
    try:
        tempfile.TemporaryFile(dir=next(filter(os.path.lexists, [folder, *folder.parents]))).close()
    except OSError:
        return False
    return True


def _holds_models(folder: Path) -> bool:
    with suppress(OSError):
        return any(folder.glob("models--*"))
    return False


@cache
def _private_folder() -> Path:
    """Code is loaded from a cache, so one that another user could have written is not used."""
    folder = Path(tempfile.gettempdir(), f"spherere-{os.getuid()}")
    with suppress(FileExistsError):
        folder.mkdir(0o700)
    found = folder.lstat()
    if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077:
        return folder
    folder = Path(tempfile.mkdtemp(prefix="spherere-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
