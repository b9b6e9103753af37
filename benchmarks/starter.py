"""Scores the starter model on obvious pairs, and on a flat list whose ontology is known.

python -m benchmarks.starter flat.txt ontology.obo out/starter
"""

import argparse
import csv
import statistics
import time
from collections import Counter
from itertools import permutations
from pathlib import Path

import spherere
from spherere.config import Config
from spherere.storage.pairs import list_files
from spherere.vocabulary.reviewed import reviewed_vocabulary

OBVIOUS = Path(__file__).with_name("obvious.tsv")  # model-labelled


def obvious(model: spherere.Model) -> None:
    with OBVIOUS.open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    pairs = [(row["subject"], row["object"]) for row in rows]
    together, started = model.predict(pairs), time.perf_counter()
    alone = [model.predict([pair])[0] for pair in pairs]
    print(f"One pair, its terms cached: {(time.perf_counter() - started) / len(pairs) * 1000:.0f} ms")
    for title, labels in (("together", together), ("one at a time", alone)):
        right = Counter(
            row["kind"] for row, label in zip(rows, labels, strict=True) if label == row["relation"]
        )
        kinds = ", ".join(
            f"{kind} {right[kind]}/{size}" for kind, size in Counter(r["kind"] for r in rows).items()
        )
        print(f"Obvious pairs, {title}: {right.total() / len(rows):.3f} ({kinds})")


def flat_list(model: spherere.Model, terms: Path, ontology: Path, output: Path) -> None:
    vocabulary = reviewed_vocabulary(list_files([str(ontology)]), [], Config())
    ids = {
        label: concept.id
        for concept in vocabulary.concepts
        for label in (*concept.other_labels(""), concept.label(""))
    } | {concept.label(""): concept.id for concept in vocabulary.concepts}

    def above(concept: str) -> set[str]:
        parents = {parent for child, parent in vocabulary.broader if child == concept}
        return parents.union(*map(above, parents))

    def holds(row: dict) -> bool:
        subject, object_ = ids[row["subject"]], ids[row["object"]]
        return subject == object_ if row["role"] == "label" else object_ in above(subject)

    best = spherere.discover(None, terms, output).suggestions.slice(0, 100).to_pylist()
    printed = statistics.fmean(row["confidence"] for row in best)
    print(f"Of the first 100 suggestions, {sum(map(holds, best))} are true; printed {printed:.2f}")
    labels = Counter(model.predict(list(permutations(terms.read_text().splitlines(), 2))))
    print(
        "All pairs:",
        ", ".join(f"{name} {count / labels.total():.2%}" for name, count in labels.most_common()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("terms", "ontology", "output"):
        parser.add_argument(name, type=Path)
    options, started = parser.parse_args(), time.perf_counter()
    model = spherere.Model.load()
    print(f"Ready in {time.perf_counter() - started:.1f} s")
    obvious(model)
    flat_list(model, options.terms, options.ontology, options.output)


if __name__ == "__main__":
    main()
