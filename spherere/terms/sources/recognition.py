"""Recognises the encoder folder of a format-1 model, which saved an identity that tuning leaves alone."""

from pathlib import Path

import numpy as np

from spherere.method.arrays import unit
from spherere.method.space import SCALE
from spherere.storage.location import Location, digest
from spherere.terms.sources.source import Samples, Source

_TOLERANCE = 0.5 + 0.15  # rounding to int8, and the arithmetic of another machine
_LENGTH_TOLERANCE = 2e-3


def format_1_identity(folder: Location) -> str:
    sizes = {name: (folder / name).size() for name in folder.names() if name.endswith(".safetensors")}
    with (folder / max(sizes)).open() as weights:
        weights.seek(max(sizes[max(sizes)] - 2**16, 0))
        return digest([sizes, weights.read().hex()])


def gives_samples(source: Source, samples: Samples, cache: Path) -> bool:
    if not samples.terms:
        return True
    vectors, _ = source.vectors(samples.terms, cache, "cpu")
    if vectors.shape[1] != len(samples.centre) or not vectors.any(axis=1).all():
        return False
    centred = SCALE * unit(unit(vectors) - np.array(samples.centre, np.float32))
    log_lengths = np.log(np.linalg.norm(vectors, axis=1))
    return np.allclose(centred, samples.vectors, rtol=0, atol=_TOLERANCE) and np.allclose(
        log_lengths, samples.log_lengths, rtol=0, atol=_LENGTH_TOLERANCE
    )
