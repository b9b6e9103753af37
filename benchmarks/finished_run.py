"""The sample that a finished `spherere run` walked over, with the gold labels of its test pairs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spherere.components.prior import Projections
from spherere.components.sphere.fit import weighted_pairs
from spherere.components.sphere.sample import Sample
from spherere.config import Config
from spherere.evaluation.retrieval import average_precision
from spherere.inference.files import open_model
from spherere.method.arrays import Array, pair_keys
from spherere.method.weights import PairSet
from spherere.storage.artifact import Stored
from spherere.storage.location import Location
from spherere.storage.output import SAMPLE
from spherere.storage.predictions import read_parquet
from spherere.storage.terms import encode_terms


@dataclass
class FinishedRun:
    config: Config
    projections: Array
    sample: Sample
    pairs: PairSet
    tested: Array  # rows of the sample
    gold: Array

    def retrieval(self, vectors: Array) -> float:
        return average_precision(vectors[self.tested], self.gold)["ap@10"]


def finished_run(folder: str) -> FinishedRun:
    root = Location.of(folder)
    model, scored = open_model(root), read_parquet(root / SAMPLE)
    (file,) = Path(folder).glob("_work/gather_sample-*/*.safetensors")
    sample, stored = Stored(Sample, Location.of(file)).load(), model.part(Projections).load()
    projections, pairs = stored.projections, weighted_pairs(sample, stored)
    _, keys, subjects, objects = encode_terms(scored["subject"], scored["object"])
    gold = dict(
        zip(pair_keys(keys[subjects], keys[objects]).tolist(), scored["gold"].to_pylist(), strict=True)
    )
    labels = np.array([gold.get(key, -1) for key in sample.keys.tolist()])
    tested = np.flatnonzero(~sample.labelled & (labels >= 0))
    return FinishedRun(model.config, projections, sample, pairs, tested, labels[tested])
