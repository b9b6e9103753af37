"""A control: what is left of AP@10 when the walks' steps are shuffled among all walks.

python -m benchmarks.shuffled_walks out/demo
"""

import sys

import numpy as np

from benchmarks.finished_run import finished_run
from spherere.cli.common import format_table
from spherere.components.sphere.predictor import draw_walks, walk_starts
from spherere.components.sphere.skipgram import train_skipgram
from spherere.evaluation.retrieval import chance_precision
from spherere.method.anchors import Anchors, FoldIn, choose_anchors
from spherere.method.walks import candidate_boost
from spherere.training.session import TrainingSession


def main(folder: str) -> None:
    run, rng = finished_run(folder), np.random.default_rng(0)
    config, sample, pairs = run.config, run.sample, run.pairs
    starts = walk_starts(len(pairs.subjects), config.walks, rng)
    walks = draw_walks(pairs, candidate_boost(pairs, config.walks.gamma), starts, config.walks, rng)
    visits, relations = (
        np.bincount(walks.ravel(), minlength=len(pairs.subjects)),
        pairs.probabilities.argmax(axis=1),
    )
    chosen = choose_anchors(relations, pairs.labelled, visits, config.placement.anchors)
    subjects = sample.subject_vectors[sample.subjects[chosen]]
    rows: list[list[object]] = [["walks", "skip-gram vectors", "folded in"]]
    for name, steps in (
        ("as drawn", walks),
        ("shuffled", rng.permutation(walks.ravel()).reshape(walks.shape)),
    ):
        learnt = train_skipgram(steps, visits, config.skipgram, 0, TrainingSession())
        anchors = Anchors(
            sample.keys[chosen],
            relations[chosen],
            subjects,
            learnt.vectors[chosen],
            learnt.contexts[chosen],
        )
        folded = FoldIn(anchors, run.projections)(
            sample.subject_vectors, sample.subjects, pairs.probabilities, sample.keys
        )
        rows.append([name, run.retrieval(learnt.vectors), run.retrieval(folded)])
    print(f"AP@10 of {len(run.gold):,} test pairs; chance is {chance_precision(run.gold):.3f}")
    print(format_table(rows))


if __name__ == "__main__":
    main(sys.argv[1])
