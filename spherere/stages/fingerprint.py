"""Names a stage by its inputs and by the code that it runs, so that a change redoes only what it touches."""

import dataclasses
import re
import zlib
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from spherere.storage.artifact import Stored
from spherere.storage.location import Location, digest

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^ *(?:lazy )?from (spherere\.[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_DATA = (".yaml", ".html", ".css", ".js", ".safetensors")
_LIBRARIES = ("numba", "numpy", "scikit-learn", "scipy", "sentence-transformers", "torch", "transformers")


def fingerprint(function: Callable[..., Any], inputs: Any, work: Location) -> str:
    """The work folder's own place is left out, so that it can be moved."""
    modules, digests = {function.__module__}, dict[int, str]()  # many items may share one large input

    def plain(value: Any) -> Any:
        if isinstance(value, Location):
            return value.url.removeprefix(work.url)
        if isinstance(value, Stored):
            return plain(value.file)
        if isinstance(value, Mapping):
            return {key: plain(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple | range):
            return list(map(plain, value))
        modules.add(type(value).__module__)  # an input's methods run too
        if isinstance(value, BaseModel):
            return value.model_dump(mode="json")
        if dataclasses.is_dataclass(value):
            if id(value) not in digests:
                fields = [field.name for field in dataclasses.fields(value) if field.compare]
                digests[id(value)] = digest({name: plain(getattr(value, name)) for name in fields})
            return digests[id(value)]
        return value

    return digest([plain(inputs), code_version(*sorted(modules))])


@cache
def code_version(*modules: str) -> str:
    """Changes with these modules, with whatever of ours they import, and with the numerical libraries."""
    files, waiting = set[Path](), list(_files_of(modules))
    while waiting:
        if (file := waiting.pop()) not in files:
            files.add(file)
            waiting += _needs(file)
    return digest([[_checksum(file) for file in sorted(files)], _library_versions()])


def _files_of(modules: Iterable[str]) -> list[Path]:
    paths = [_ROOT / module.replace(".", "/") for module in modules if module.startswith("spherere.")]
    return [
        file for path in paths for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()
    ]


@cache
def _needs(file: Path) -> list[Path]:
    if file.suffix != ".py":
        return []
    source, modules = file.read_text("utf-8"), []
    for module, names in _IMPORT.findall(source):
        modules += [module, *(f"{module}.{name}" for name in re.findall(r"\b[a-z_]+\b", names))]
    # A module that finds its neighbours by name, as the feature groups are found, may run any of them.
    beside = (*_DATA, ".py") if "import_module(f" in source else _DATA
    return [*_files_of(modules), *(other for other in file.parent.iterdir() if other.suffix in beside)]


@cache
def _checksum(file: Path) -> int:
    return zlib.crc32(file.read_bytes())


@cache
def _library_versions() -> list[str]:
    return list(map(version, _LIBRARIES))
