"""`spherere build-gensim`.

gensim 4.4.0, its latest release, has no wheel past Python 3.13, and its source holds C files that no
later Python compiles. Cython writes them anew.
"""

import argparse
import logging
from pathlib import Path

from spherere.cli import wheels
from spherere.storage.cache import cache_folder
from spherere.storage.location import digest

_RELEASE = "4.4.0"
_BUILD_TOOLS = ["Cython>=3.2", "setuptools", "wheel"]
# The source lacks this one extension's Cython file. Only gensim's edit distances use it.
_EDITS: list[wheels.Edit] = [
    ("setup.py", "('gensim.similarities.fastss', 'gensim/similarities/fastss.c'),", ""),
    ("gensim/similarities/__init__.py", "from .levenshtein import LevenshteinSimilarityIndex", ""),
]
_FLAGS = "-O2 -g0"

log = logging.getLogger(__name__)


def build(options: argparse.Namespace) -> None:
    folder = cache_folder(None) / "gensim" / digest([_RELEASE, _EDITS, wheels.toolchain()])
    wheels.install("gensim", folder, lambda: _build_wheel(folder), "import gensim.models.fasttext")
    log.info("gensim is installed")


def _build_wheel(folder: Path) -> Path:
    wheels.prepare("gensim", wheels.missing_compiler(), _BUILD_TOOLS)
    with wheels.mended_source("gensim", _RELEASE, _EDITS) as source:
        for file in source.rglob("*.pyx"):
            for suffix in (".c", ".cpp"):
                file.with_suffix(suffix).unlink(missing_ok=True)
        return wheels.make_wheel(source, folder, {"CFLAGS": _FLAGS, "CXXFLAGS": _FLAGS})
