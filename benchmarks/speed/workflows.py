"""From a vocabulary or a text to results, at default settings. These have no peer."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

import spherere
from benchmarks import measure
from benchmarks.measure import ROOT
from benchmarks.speed.bench import Bench, Row
from examples.wordnet import read_synsets

_PLANTS = 20  # a lexicographer's file of WordNet that no setting was chosen on
_CONCEPTS, _SENTENCES, _NEW_SHARE = (300, 3000), (5000, 80_000), 0.1


def _taxonomy(folder: Path, size: int) -> tuple[Path, Path]:
    """A sheet of known terms and their parents, and a list of new terms."""
    synsets = read_synsets()
    links = {
        synset.words[0]: synsets[target].words[0]
        for synset in synsets.values()
        for symbol, target, *_ in synset.pointers
        if synset.field == _PLANTS and symbol == "@" and synset.words[0] != synsets[target].words[0]
    }
    terms, parents = list(links)[:size], set(links.values())
    leaves = [term for term in terms if term not in parents]
    new = np.random.default_rng(0).choice(leaves, int(_NEW_SHARE * size), replace=False).tolist()
    rows = [f"{term}\t{links[term]}\tbroader\n" for term in terms if term not in new]
    folder.mkdir(parents=True)
    (folder / "known.tsv").write_text("".join(["subject\tobject\trelation\n", *rows]), "utf-8")
    (folder / "new.txt").write_text("\n".join(new), "utf-8")
    return folder / "known.tsv", folder / "new.txt"


def _glosses(folder: Path, count: int) -> Path:
    nouns = [synset for key, synset in read_synsets().items() if key.startswith("n")][:count]
    folder.mkdir(parents=True)
    (folder / "text.txt").write_text(
        "".join(f"The {noun.words[0]} is {noun.gloss}.\n\n" for noun in nouns), "utf-8"
    )
    return folder / "text.txt"


def _from_python(name: str, arguments: list[Path], settings: dict[str, Any]) -> tuple[float, None]:
    return measure.timed(lambda: getattr(spherere, name)(*arguments, settings=settings))[0], None


def _each_way(bench: Bench, work: str, job: str, inputs: dict[str, Path], cache: Path) -> Iterator[Row]:
    options = [*(f"--{name}={file}" for name, file in inputs.items()), f"--set=job.cache={cache}"]
    yield Row(f"{work}, the command", measure.command(job, *options, f"--output={bench.fresh(job)}"))
    yield Row(f"{work}, spark-submit", measure.submitted(job, *options, f"--output={bench.fresh(job)}"))
    arguments = [*inputs.values(), bench.fresh(job)]
    yield Row(f"{work}, Python", measure.function(_from_python, job, arguments, {"job.cache": str(cache)}))


def discovery_rows(bench: Bench) -> Iterator[Row]:
    for size in _CONCEPTS:
        (known, new), cache = _taxonomy(bench.fresh("taxonomy"), size), bench.fresh("terms")
        work, found = f"discover, {size:,} concepts", bench.fresh("discover")
        options = [f"--vocabulary={known}", f"--terms={new}", f"--set=job.cache={cache}"]
        yield Row(f"{work}, nothing cached", measure.command("discover", *options, f"--output={found}"))
        yield from _each_way(bench, f"{work}, cached", "discover", {"vocabulary": known, "terms": new}, cache)
        options = [f"--vocabulary={known}", f"--results={found}", "--min-confidence=0.5"]
        yield Row(
            f"export skos, {size:,} concepts",
            measure.command("export", "skos", *options, f"--output={known.parent}/grown.ttl"),
        )


def text_rows(bench: Bench) -> Iterator[Row]:
    cache, train = bench.fresh("terms"), ROOT / "examples/data/train.tsv"
    options = ["--preset=fast", f"--train={train}", f"--set=job.cache={cache}"]

    def run(work: str, *more: str) -> Row:
        return Row(
            f"run, fast, {work}", measure.command("run", *options, *more, f"--output={bench.fresh('run')}")
        )

    with patch.dict(os.environ, NUMBA_CACHE_DIR=str(bench.fresh("kernels"))):
        yield run("nothing cached or compiled")
    yield run("cached")
    for count in _SENTENCES:
        text = _glosses(bench.fresh("text"), count)
        yield from _each_way(bench, f"mine, {count:,} sentences", "mine", {"corpus": text}, cache)
        yield run(f"cached, a corpus of {count:,} sentences", f"--corpus={text}")


def starter_rows(bench: Bench) -> Iterator[Row]:
    known, new = _taxonomy(bench.fresh("taxonomy"), _CONCEPTS[0])
    cache = f"--set=job.cache={bench.fresh('terms')}"
    for work, arguments in (
        ("predict, the starter model, nothing cached", ["predict", f"--pairs={known}"]),
        ("predict, the starter model, cached", ["predict", f"--pairs={known}"]),
        ("discover, a flat list of new terms", ["discover", f"--terms={new}"]),
    ):
        yield Row(work, measure.command(*arguments, cache, f"--output={bench.fresh('starter')}"))
