"""Opening a large .vec file and looking terms up in it."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import measure
from benchmarks.inputs import made_up_vectors, term_vectors
from benchmarks.speed.bench import Bench, Row
from spherere.terms import TermSettings
from spherere.terms.sources import (
    resolve_source,
)

_LOOKED_UP = [f"w{number}" for number in range(10_000)]


def _ours(file: Path, cache: Path) -> tuple[float, None]:
    return measure.timed(
        lambda: term_vectors(resolve_source(str(file), TermSettings(), cache), _LOOKED_UP, cache)
    )[0], None


def _gensim(file: Path) -> tuple[float, None]:
    from gensim.models import KeyedVectors

    return measure.timed(lambda: KeyedVectors.load_word2vec_format(file)[_LOOKED_UP])[0], None


def vector_rows(bench: Bench) -> Iterator[Row]:
    words, cache = 1_000_000 // bench.shrink, bench.fresh("cache")
    file = made_up_vectors(bench.folder, words)
    peer = measure.function(_gensim, file)
    for time in ("first time", "again"):
        yield Row(
            f"a .vec file of {words:,} words, {time}", measure.function(_ours, file, cache), "gensim", peer
        )
