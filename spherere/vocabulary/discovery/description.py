"""The vectors and the words of a catalogue, worked out once for every scene."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spherere.method.arrays import Array, unit
from spherere.method.neighbours import part_cosines
from spherere.method.space import embed, fit_space
from spherere.method.spelling import code_points
from spherere.storage.artifact import Artifact
from spherere.vocabulary.discovery.catalogue import Catalogue
from spherere.vocabulary.discovery.tables import Sparse
from spherere.vocabulary.discovery.words import is_acronym, word_tables

_DIMENSION = 512  # half as many blur the concepts of a large vocabulary
_SPACE_SAMPLE = 8000
_SOURCES_SHOWN = 3
_FEW_GLOSSES = 20


@dataclass(frozen=True)
class Description(Artifact):
    """Rows of vectors are those of `Catalogue.texts`."""

    vectors: Array  # at unit length, or zero
    sources: Array  # each source's own vector, as int8
    bounds: Array  # where each source's columns start
    gloss_rows: Array  # each entry's gloss, which is its label if it has no definition that can be read
    acronyms: Array  # per label
    characters: Array
    character_starts: Array
    packed: Mapping[str, Array]  # the word tables

    @cached_property
    def words(self) -> dict[str, Sparse]:
        return {
            name: Sparse(
                tuple(self.packed[f"{name}.{part}"] for part in ("data", "indices", "indptr")),
                tuple(self.packed[f"{name}.shape"]),
            )
            for name in (key.removesuffix(".data") for key in self.packed if key.endswith(".data"))
        }

    @cached_property
    def readable(self) -> Array:
        return np.asarray(self.vectors.any(axis=1))

    def source_cosines(self, rows: Array, others: Array) -> list[Array]:
        """Of each row with its row of `others`, by the first sources. With fewer, they are repeated."""
        pairs = (side.astype(np.int64) for side in (rows.repeat(others.shape[1]), others.ravel()))
        cosines = part_cosines(self.sources, self.bounds, *pairs)
        return [cosines[:, at % cosines.shape[1]].reshape(others.shape) for at in range(_SOURCES_SHOWN)]


def describe(catalogue: Catalogue, shards: Sequence[Sequence[Array]]) -> Description:
    """`shards` hold the raw vectors of the catalogue's texts by source, and take the texts in turn."""
    count, labels = sum(len(shard[0]) for shard in shards), len(catalogue.labels)
    step = -(-count // _SPACE_SAMPLE)
    sample = [np.concatenate([part[::step] for part in parts]) for parts in zip(*shards, strict=True)]
    space = fit_space(sample, _DIMENSION)
    vectors, found = np.empty((count, space.basis.shape[1]), np.float32), np.empty(count, bool)
    sources = np.empty((count, space.bounds[-1]), np.int8)
    for number, shard in enumerate(shards):
        rows, embedded = slice(number, None, len(shards)), embed(space, shard)
        vectors[rows], sources[rows], found[rows] = unit(embedded.vectors), embedded.sources, embedded.found
    for kind in (slice(labels), slice(labels, None)):  # all glosses are alike in being sentences
        centre = vectors[kind].sum(axis=0) / (found[kind].sum() + _FEW_GLOSSES)
        vectors[kind] = unit(vectors[kind] - centre) * found[kind, None]
    defined = np.flatnonzero(catalogue.defined)
    gloss_rows = np.arange(catalogue.size, dtype=np.int32)
    gloss_rows[defined[found[labels:]]] = labels + np.flatnonzero(found[labels:])
    packed = {
        f"{name}.{part}": np.asarray(getattr(table, part))
        for name, table in word_tables(catalogue).items()
        for part in ("data", "indices", "indptr", "shape")
    }
    return Description(
        vectors,
        sources,
        space.bounds,
        gloss_rows,
        np.array(list(map(is_acronym, catalogue.labels[:]))),
        *code_points(catalogue.labels[:]),
        packed,
    )
