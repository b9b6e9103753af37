"""The sample that a finished `spherere run` walked over, with the gold labels of its test pairs."""

from dataclasses import dataclass

import numpy as np

from spherere.config import Config
from spherere.evaluation.retrieval import average_precision
from spherere.method.arrays import Array, pair_keys
from spherere.method.weights import PairSet, pair_set
from spherere.storage.location import Location
from spherere.storage.model import open_model
from spherere.storage.output import SAMPLE
from spherere.storage.predictions import read_parquet
from spherere.storage.terms import encode_terms


@dataclass
class FinishedRun:
    config: Config
    projections: Array
    sample: dict[str, Array]
    pairs: PairSet
    tested: Array  # rows of the sample
    gold: Array

    def retrieval(self, vectors: Array) -> float:
        return average_precision(vectors[self.tested], self.gold)["ap@10"]


def finished_run(folder: str) -> FinishedRun:
    root = Location.of(folder)
    model, scored = open_model(root), read_parquet(root / SAMPLE)
    stage = next(name for name in (root / "_work").names() if name.startswith("gather_sample"))
    sample = (root / "_work" / stage / "00000.safetensors").read_arrays()
    projections = model.parts["projections"].read_arrays()["projections"]
    pairs = pair_set(
        projections,
        sample["subject_vectors"],
        sample["subjects"],
        sample["probabilities"],
        sample["labelled"],
    )
    _, keys, subjects, objects = encode_terms(scored["subject"], scored["object"])
    gold = dict(
        zip(pair_keys(keys[subjects], keys[objects]).tolist(), scored["gold"].to_pylist(), strict=True)
    )
    labels = np.array([gold.get(key, -1) for key in sample["keys"].tolist()])
    tested = np.flatnonzero(~sample["labelled"] & (labels >= 0))
    return FinishedRun(model.config, projections, sample, pairs, tested, labels[tested])
