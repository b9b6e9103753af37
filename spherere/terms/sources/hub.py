"""Downloads a model from the Hugging Face hub, and makes good what its cache lacks or has spoilt."""

import hashlib
import json
import logging
import re
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError, safe_open
lazy from huggingface_hub import constants, hf_hub_download, snapshot_download, try_to_load_from_cache
lazy from huggingface_hub.errors import GatedRepoError
lazy from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

from spherere.errors import InputError
from spherere.storage.location import Location
from spherere.terms.sources.fingerprints import fingerprint
from spherere.terms.sources.model_folder import MODULES, PATTERNS, module_paths
from spherere.terms.sources.source import Pooling

COMMIT = re.compile(r"[0-9a-f]{40}")
# What a model with a tokenizer.json can do without, when the hub is out of reach.
_SPARE = ("*vocab*.json", "vocab.txt", "*.model", "*.spm", "merges.txt")
_LONGEST_WAIT = 2**31 // 1000  # seconds; the client's sockets overflow on a timeout that stands for none

log = logging.getLogger(__name__)


def snapshot(name: str, revision: str | None, pooling: Pooling, cache: Path) -> Path:
    """The model's folder, which is named by its revision. The hub is asked only for what is lacking."""
    # What is on disk comes first: a scheduled job must not change with the hub's main branch.
    folder = _fetched(name, revision or _revision_on_disk(name), "", cache)
    if pooling == "own":
        for path in filter(None, module_paths(Location.of(folder))):
            _fetched(name, folder.name, path, cache)
    return folder


def _revision_on_disk(name: str) -> str | None:
    with suppress(ValueError):  # no name that the hub allows, or a damaged reference
        for file in ("config.json", MODULES):
            path = try_to_load_from_cache(name, file)
            if isinstance(path, str) and COMMIT.fullmatch(Path(path).parent.name):
                return Path(path).parent.name
    return None


def _fetched(name: str, revision: str | None, path: str, cache: Path) -> Path:
    disable_progress_bars()
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
    problem = "is no file here, and no model that could be downloaded"
    if revision:
        problem = f"some files of revision {revision} are not on this machine, and could not be downloaded"
    try:
        folder = _completed(name, revision, path)
        for file in {file for pattern in PATTERNS for file in folder.glob(path + pattern)}:
            if not _is_whole(file, cache):
                problem = f"its downloaded {file} is damaged, and could not be fetched again"
                log.info("%s is damaged, and is fetched again", file)
                hf_hub_download(name, path + file.name, revision=folder.name, force_download=True)
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        if any(isinstance(one, GatedRepoError) for one in (error, error.__cause__)):
            raise InputError(
                f"{name}: is a gated model. Accept its terms on its page of the hub, "
                "and set HF_TOKEN to a token of that account."
            ) from None
        cause = (str(error).strip() or repr(error)).splitlines()[0]
        raise InputError(f"{name}: {problem} ({cause}).") from None
    return folder


def _completed(name: str, revision: str | None, path: str) -> Path:
    # A module may have no files, and the client warns of patterns that match nothing.
    wanted, nested = [MODULES, *(path + pattern for pattern in PATTERNS)], [f"{path}*/*"]
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=wanted, ignore_patterns=nested))
    except Exception:
        with suppress(OSError, ValueError):
            folder = snapshot_download(
                name,
                revision=revision,
                allow_patterns=wanted,
                ignore_patterns=[*nested, *(path + pattern for pattern in _SPARE)],
                local_files_only=True,
            )
            if Path(folder, path, "tokenizer.json").exists():
                return Path(folder)
        raise


def _is_whole(file: Path, cache: Path) -> bool:
    """The cache names each blob by the hash of its content, except where it cannot make links."""
    if not file.exists():
        return False
    blob = file.readlink().name if file.is_symlink() else ""
    if re.fullmatch(r"[0-9a-f]{64}", blob):
        return fingerprint(Location.of(file), cache) == blob
    if COMMIT.fullmatch(blob):
        return hashlib.sha1(b"blob %d\0" % file.stat().st_size + file.read_bytes()).hexdigest() == blob
    try:
        if file.suffix == ".json":
            json.loads(file.read_bytes())
        elif file.suffix == ".safetensors":
            safe_open(file, "numpy")
    except ValueError, SafetensorError:
        return False
    return file.stat().st_size > 0
