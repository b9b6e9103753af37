"""Fits the weights by which a draft ranks kinds, on flat lists cut from known hierarchies.

python -m benchmarks.drafts mesh/known.tsv uat/known.tsv food/known.tsv science/known.tsv
"""

import random
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import spherere
from benchmarks.real_collections import read
from spherere.storage.cache import cache_folder
from spherere.storage.vocabularies.concepts import Vocabulary
from spherere.terms.sources import vectors_by_source
from spherere.vocabulary.discovery.catalogue import catalogue_of, concept_table
from spherere.vocabulary.discovery.description import describe
from spherere.vocabulary.discovery.drafting import candidates, kind_signs
from spherere.vocabulary.discovery.scene import Scene

TERMS, LISTS_EACH = 300, 4


def ancestors(file: Path) -> dict[str, set[str]]:
    parents = defaultdict(list)
    for row in read(file).to_pylist():
        if row["relation"] in ("hypernym", "broader"):
            parents[row["subject"]].append(row["object"])
    found = {}
    for term in list(parents):
        above = list(parents[term])
        for parent in above:
            above += [each for each in parents[parent] if each not in above]
        found[term] = set(above)
    return found


def flat_lists(above: dict[str, set[str]], rng: random.Random) -> list[list[str]]:
    """Each is a sample of one large branch."""
    below = defaultdict(list)
    for term in sorted(above):
        for ancestor in sorted(above[term]):
            below[ancestor].append(term)
    branches = sorted((terms for terms in below.values() if len(terms) >= TERMS), key=len)
    return [rng.sample(terms, TERMS) for terms in rng.sample(branches, min(LISTS_EACH, len(branches)))]


def examples(model: spherere.Model, terms: list[str], above: dict[str, set[str]]) -> tuple[np.ndarray, list]:
    empty, settings = Vocabulary([], []), model.config.input
    catalogue = catalogue_of(
        empty, concept_table(empty, "", {}, settings), dict.fromkeys(terms, ""), [], settings
    )
    raw = vectors_by_source(model.sources, catalogue.labels[:], cache_folder(None))
    scene = Scene.real(catalogue, describe(catalogue, [raw]), 2)
    own, others, pairs = candidates(scene, np.arange(len(terms), dtype=np.int32))
    right = [terms[other] in above[terms[term]] for term, other in zip(own, others, strict=True)]
    return kind_signs(scene, model, own, others, pairs), right


def fitted(lists: list[tuple[np.ndarray, list]]) -> LogisticRegression:
    return LogisticRegression(fit_intercept=False, max_iter=1000).fit(
        *map(np.concatenate, zip(*lists, strict=True))
    )


def main() -> None:
    alone = {"mixture.estimate": [], "decision.trust_listed": False, "decision.consistent": False}
    model, found = spherere.Model.load(settings=alone), {}
    for name in sys.argv[1:]:
        above = ancestors(Path(name))
        found[name] = [examples(model, terms, above) for terms in flat_lists(above, random.Random(0))]
    for name, lists in found.items():
        regression = fitted([each for other in found if other != name for each in found[other]])
        for signs, right in lists:
            chances = regression.predict_proba(signs)[:, 1]
            best = np.argsort(-chances)[:100]
            true = np.take(right, best).sum()
            print(f"{name}, left out: {true} of the first 100 are true; printed {chances[best].mean():.2f}")
    print("Weights:", fitted([each for lists in found.values() for each in lists]).coef_[0].round(2).tolist())


if __name__ == "__main__":
    main()
