"""The code that computes a result, as part of the name under which the result is kept."""

import zlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

_SOURCES = (".py", ".yaml", ".html", ".css", ".js")
_LIBRARIES = ("numba", "numpy", "scikit-learn", "scipy", "sentence-transformers", "torch", "transformers")


@cache
def code_version() -> str:
    """Changes with any edit, even under the same version number, and with the numerical libraries."""
    files = sorted(file for file in Path(__file__).parent.rglob("*") if file.suffix in _SOURCES)
    libraries = " ".join(map(version, _LIBRARIES)).encode()
    return f"{zlib.crc32(b''.join(map(Path.read_bytes, files)) + libraries):08x}"
