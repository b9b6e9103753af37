"""Which files of a Hugging Face model shape its vectors, and what they say without being loaded."""

import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from spherere.errors import InputError
from spherere.storage.location import Location
from spherere.terms.sources.fingerprints import fingerprint
from spherere.terms.sources.source import Pooling, Source

MODULES = "modules.json"
_PROMPTS = "config_sentence_transformers.json"
_WEIGHTS = "model*.safetensors"
_TOKENIZER = ("tokenizer*.json", "*vocab*.json", "vocab.txt", "*.model", "*.spm", "tekken.json")
# The libraries are shown these and no others, so no pickle or code is within their reach.
PATTERNS = (
    _WEIGHTS, *_TOKENIZER, MODULES, _PROMPTS, "config.json", "sentence_*_config.json", "adapter_config.json",
    "*processor_config.json", "model.safetensors.index.json", "special_tokens_map.json", "added_tokens.json",
    "merges.txt", "bpe.codes", "dict.txt", "chat_template.jinja",
)  # fmt: skip

# E5 was trained with a prefix, which its card prescribes and its files do not declare.
_E5_PREFIX = "query: "
_E5_NAME = re.compile(r"(?<![a-z0-9])e5[-_](small|base|large)(?!.*instruct)", re.IGNORECASE)
_E5_CARD = b'Use "query: " prefix for symmetric tasks'


def is_model_folder(folder: Location) -> bool:
    return not {"config.json", MODULES}.isdisjoint(folder.names())


def module_paths(folder: Location) -> list[str]:
    """Each sentence-transformers module's subfolder as a prefix of names; the encoder's comes first."""
    if not (folder / MODULES).exists():
        return [""]
    try:
        modules = [(Path(module["path"]), str(module["type"])) for module in _read_json(folder / MODULES)]
    except KeyError, TypeError:
        modules = []
    if foreign := [kind for _, kind in modules if not kind.startswith("sentence_transformers.")]:
        raise InputError(f"{folder / MODULES}: {foreign[0]} needs code of its own, which is never run.")
    paths = [path for path, _ in modules]
    if not paths or any(path.is_absolute() or ".." in path.parts for path in paths):
        raise InputError(f"{folder / MODULES}: does not list modules that lie within the model's folder.")
    return [f"{path.as_posix()}/" if path.parts else "" for path in paths]


def shaping_files(name: str, folder: Location, pooling: Pooling) -> list[str]:
    """The model's files, without its card, logs and checkpoints. One that lacks some is refused."""
    paths = module_paths(folder) if pooling == "own" else [""]
    listed = {path: (folder / path.rstrip("/") if path else folder).names() for path in {"", *paths}}
    for path, names in listed.items():
        if "adapter_config.json" in names:
            raise InputError(f"{name}: is an adapter. Merge it into its base model, and save that.")
        needs_weights = path == paths[0] or _matching(names, ["pytorch_model*.bin"])
        if needs_weights and not _matching(names, [_WEIGHTS]):
            raise InputError(f"{name}: has no {path}model.safetensors, and pickled weights are not loaded.")
    if not _matching(listed[paths[0]], _TOKENIZER):
        raise InputError(f"{name}: has no tokenizer, such as {paths[0]}tokenizer.json.")
    return [path + file for path, names in listed.items() for file in _matching(names, PATTERNS)]


def undeclared_prefix(name: str, folder: Location) -> str:
    """The prefix that a model needs before each text, if its files say nothing of a default prompt."""
    if (folder / _PROMPTS).exists():
        declared = _read_json(folder / _PROMPTS)
        if isinstance(declared, dict) and declared.get("default_prompt_name"):
            return ""
    # A snapshot in the hub's cache has its model's name two folders up.
    last = re.sub(r"/snapshots/\w+$", "", name).rsplit("/", 1)[-1]
    card = folder / "README.md"
    return _E5_PREFIX if _E5_NAME.search(last) or (card.exists() and _E5_CARD in card.read_bytes()) else ""


@contextmanager
def checked_folder(source: Source, cache: Path) -> Iterator[Path]:
    """A local folder of links to exactly the files that name the source."""
    with tempfile.TemporaryDirectory(prefix="spherere-") as links:
        for name, expected in source.files:
            file = (source.folder / name).local()
            if not file.exists() or fingerprint(Location.of(file), cache) != expected:
                raise InputError(f"{source.folder / name}: has changed while it was in use. Start again.")
            Path(links, name).parent.mkdir(parents=True, exist_ok=True)
            Path(links, name).symlink_to(file)
        yield Path(links)


def _matching(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    return [name for name in names if name[0] != "." and any(fnmatchcase(name, one) for one in patterns)]


def _read_json(file: Location) -> Any:
    try:
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise InputError(f"{file}: is damaged ({error}).") from None
