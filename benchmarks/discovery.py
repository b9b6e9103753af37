"""Discovery on WordNet domains, with a fifth of the terms held out and only direct relations counted.

python -m benchmarks.discovery out/discovery --domains body substance --splits 3
"""

import argparse
import random
import statistics
from collections import defaultdict
from pathlib import Path

from examples.make_data import domain_relations, hold_out_terms
from examples.wordnet import Triple, read_synsets, write_rows
from spherere.cli import main as spherere
from spherere.cli.common import format_table
from spherere.config import Config
from spherere.spark.session import spark_context
from spherere.storage.location import Location
from spherere.storage.predictions import read_parquet

# WordNet's lexicographer files. Settings are chosen on food alone.
DOMAINS = {"food": 13, "body": 8, "substance": 27, "animal": 5, "plant": 20}


def head_word_rule(new: list[str], sheet: list[Triple]) -> list[Triple]:
    """A term's parent is its longest known ending; longer endings rank first."""
    known = {term for triple in sheet for term in triple[:2]}
    endings = ((term, [" ".join(term.split()[at:]) for at in range(1, len(term.split()))]) for term in new)
    found = [
        (term, heads[0], "hypernym")
        for term, ends in endings
        if (heads := [end for end in ends if end in known])
    ]
    return sorted(found, key=lambda triple: -len(triple[1].split()))


def measure(ranked: list[Triple], triples: list[Triple], sheet: list[Triple], new: list[str]) -> list[float]:
    """Precision in the top 100 and the top 1,000 (of as many as there are), and a parent in five."""
    truth = {*triples, *((y, x, relation) for x, y, relation in triples if relation == "synonym")}
    known = {term for triple in sheet for term in triple[:2]}
    parents = defaultdict(list)
    for triple in ranked:
        if triple[2] == "hypernym":
            parents[triple[0]].append(triple in truth)
    placeable = {x for x, y, relation in triples if relation == "hypernym" and y in known} & set(new)
    tops = [statistics.mean(triple in truth for triple in ranked[:top]) for top in (100, 1000)]
    return [*map(float, tops), sum(any(parents[term][:5]) for term in placeable) / len(placeable)]


def run_split(folder: Path, triples: list[Triple], seed: int, options: list[str]) -> list[list[float]]:
    sheet, new = hold_out_terms(triples, random.Random(seed))
    if not (folder / "prepared").exists():
        write_rows(folder / "sheet.tsv", sheet)
        write_rows(folder / "new.txt", [(term,) for term in new])
        write_rows(folder / "pair.tsv", [sheet[0][:2]])
        assert not spherere(
            [
                "prepare",
                f"{folder}/sheet.tsv",
                "--for=discover",
                f"--output={folder}/prepared",
                "--quiet",
                *options,
            ]
        )
    assert not spherere(
        [
            "run",
            f"--train={folder}/prepared/train.tsv",
            f"--pairs={folder}/pair.tsv",
            f"--output={folder}/run",
            "--quiet",
            *options,
        ]
    )
    assert not spherere(
        [
            "discover",
            f"--model={folder}/run",
            f"--terms={folder}/new.txt",
            f"--output={folder}/found",
            "--quiet",
        ]
    )
    found = read_parquet(Location.of(folder / "found/suggestions.parquet")).to_pylist()
    ranked = [(row["subject"], row["object"], row["relation"]) for row in found]
    expected = [statistics.mean(row["confidence"] for row in found[:top]) for top in (100, 1000)]
    return [
        measure(ranked, triples, sheet, new),
        [*expected, float("nan")],
        measure(head_word_rule(new, sheet), triples, sheet, new),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--domains", nargs="+", choices=DOMAINS, default=["body", "substance"])
    parser.add_argument("--splits", type=int, default=3)
    options, passed_on = parser.parse_known_args()
    synsets, rows = read_synsets(), [["domain", "", "top 100", "top 1,000", "a parent in five"]]
    with spark_context(Config()):
        for domain in options.domains:
            triples = domain_relations(
                synsets, {key for key, synset in synsets.items() if synset.field == DOMAINS[domain]}
            )
            splits = [
                run_split(options.output / f"{domain}-{seed}", triples, seed, passed_on)
                for seed in range(options.splits)
            ]
            for name, figures in zip(
                ("discover", "as it expected", "head-word rule"), zip(*splits, strict=True), strict=True
            ):
                rows.append(
                    [
                        domain,
                        name,
                        *(
                            ", ".join(f"{value:.2f}" for value in column if value == value)
                            for column in zip(*figures, strict=True)
                        ),
                    ]
                )
    print(format_table(rows, left=2))


if __name__ == "__main__":
    main()
