"""The space of term vectors: several sources centred, joined and reduced to d dimensions.

Vectors are stored as int8, a quarter of the memory for rounding of under 0.004 a component.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg

from spherere.method.arrays import Array, unit

SCALE = 127
SKETCH = 64
_PROBE_SHARE, _PROBE_WEIGHT = 4, 1.4  # one component in four


class Space(NamedTuple):
    bounds: Array  # (sources + 1,): where each source's columns start
    centre: Array
    basis: Array  # (all sources' columns, d): the principal components


def fit_space(sources: Sequence[Array], dimension: int) -> Space:
    """`sources` holds (terms, dᵢ) raw vectors each, with a zero row where one lacks a term."""
    bounds = np.cumsum([0, *(source.shape[1] for source in sources)])
    centres = [unit(source).sum(axis=0) / max(source.any(axis=1).sum(), 1) for source in sources]
    space = Space(bounds, np.concatenate(centres).astype(np.float32), np.empty(0))
    joined = _joined(space, sources)
    _, axes = scipy.linalg.eigh(joined.T @ joined, driver="evd")  # NumPy would compute in float64
    return space._replace(basis=np.ascontiguousarray(axes[:, ::-1][:, :dimension], np.float32))


def fit_probed_space(sources: Sequence[Array], dimension: int) -> Space:
    """The last source is a masked model. Its components come last, and mix with no others."""
    own = max(dimension // _PROBE_SHARE, 1)
    first, last = fit_space(sources[:-1], dimension - own), fit_space(sources[-1:], own)
    return Space(
        np.append(first.bounds, first.bounds[-1] + last.bounds[-1]),
        np.concatenate([first.centre, last.centre]),
        scipy.linalg.block_diag(first.basis, _PROBE_WEIGHT * last.basis),
    )


def _joined(space: Space, sources: Sequence[Array]) -> Array:
    centres = np.split(space.centre, space.bounds[1:-1])
    return np.hstack([
        unit(unit(source) - centre) * source.any(axis=1, keepdims=True)
        for source, centre in zip(sources, centres, strict=True)
    ])  # fmt: skip


class Embedded(NamedTuple):
    vectors: Array
    sketches: Array
    sources: Array  # each source's own vector, centred
    log_lengths: Array  # of those, before centring
    found: Array  # whether any source has the term


def embed(space: Space, sources: Sequence[Array]) -> Embedded:
    joined = _joined(space, sources)
    lengths = np.stack([np.linalg.norm(source.astype(np.float32), axis=1) for source in sources], 1)
    vectors = quantised(unit(joined @ space.basis))
    log_lengths = np.log(np.where(lengths > 0, lengths, 1))
    return Embedded(vectors, sketches(vectors), quantised(joined), log_lengths, lengths.max(axis=1) > 0)


def sketches(vectors: Array) -> Array:
    """The leading components alone, a cache line a term, for comparing with many others."""
    leading = quantised(unit(vectors[:, :SKETCH]))
    return np.pad(leading, [(0, 0), (0, SKETCH - leading.shape[1])])


def quantised(vectors: Array) -> Array:
    rounded: Array = np.rint(vectors * SCALE).astype(np.int8)
    return rounded
