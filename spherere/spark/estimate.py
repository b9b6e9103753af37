"""Finds what kind of collection a job has, from a sample of its pairs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from spherere.components.mixture import Estimate, MixtureWeights
from spherere.components.mixture.predictor import Sample, in_sample
from spherere.inference.files import ModelFiles
from spherere.inference.one_way import mixture_of
from spherere.inference.predictor import Predictor
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Stored
from spherere.terms.collection import Collection, Share


def estimated(
    runner: Runner, model: ModelFiles, collection: Collection, earlier: Estimate | None = None
) -> tuple[Estimate, bool]:
    """With whether an `earlier` estimate suits these pairs too."""
    if not model.has(MixtureWeights):
        return (), True
    samples = collection.map(runner, sample_pairs, model, collection.pairs)
    return runner.one(weigh_kinds, model, runner.merge(join_samples, samples), earlier)


@stage("Sampling the collection")
def sample_pairs(task: Task, share: Share, model: ModelFiles, all_pairs: int) -> Stored[Sample]:
    (_, block), predictor = share.open(), Predictor(model, task.device, task.job.memory_mb)
    assert predictor.mixture
    rows = np.flatnonzero(in_sample(block.pair_keys, all_pairs))
    return task.save(predictor.mixture.joined(predictor.samples(block, rows)))


@stage("Joining the collection's samples")
def join_samples(task: Task, samples: Sequence[Stored[Sample]]) -> Stored[Sample]:
    return task.save(Sample.joined([sample.load() for sample in samples]))


@stage("Finding what kind of collection it is")
def weigh_kinds(
    task: Task, model: ModelFiles, samples: Sequence[Stored[Sample]], earlier: Estimate | None
) -> tuple[Estimate, bool]:
    mixture = mixture_of(model)
    sample = mixture.joined([each.load() for each in samples])
    estimate = mixture.estimate(sample, model.config.decision)
    if earlier is None or len(sample.ratios) < _FEW_PAIRS:
        return estimate, True
    return estimate, mixture.agree(sample, earlier, estimate)


def described(model: ModelFiles, estimate: Estimate, judged: int) -> dict[str, Any]:
    """The `collection` of metrics.json. `judged` counts the pairs that were not listed."""
    if not model.has(MixtureWeights):
        return {}
    if not estimate:
        return {"collection": {"kind": "like the training pairs", "estimate": []}}
    mixture = mixture_of(model)
    families, unrelated = mixture.described(estimate), mixture.unrelated_share(estimate)
    commonest = max(families, key=families.__getitem__)
    kind = f"{unrelated:.0%} unrelated, most often {_IN_WORDS[commonest]}"
    if judged < _FEW_PAIRS:
        kind = f"taken to be {unrelated:.0%} unrelated, having too few new pairs to tell by"
    return {
        "collection": {
            "kind": kind,
            "unrelated_share": unrelated,
            "unrelated": families,
            "estimate": estimate,
        }
    }


_FEW_PAIRS = 50  # fewer give only rough shares
_IN_WORDS = {
    "random": "random pairs",
    "near": "near terms, as from a similarity search",
    "siblings": "siblings",
    "reversed": "related pairs in the wrong order",
    "noise": "numbers or nonsense",
}
