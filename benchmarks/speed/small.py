"""The small jobs and the tools around them, which have no peer."""

from collections.abc import Iterator
from pathlib import Path

import spherere
from benchmarks import measure
from benchmarks.inputs import SMALL_MODEL
from benchmarks.measure import ROOT
from benchmarks.speed.bench import Bench, Row


def _one_call(model: Path, pairs: list[tuple[str, str]]) -> tuple[float, None]:
    loaded = spherere.Model.load(model)
    return measure.timed(lambda: loaded.predict(pairs), 20)[0], None


def small_rows(bench: Bench) -> Iterator[Row]:
    run, (train, _, _) = bench.set_run("BLESS"), bench.set_files("BLESS")
    pairs = [tuple(line.split("\t")[:2]) for line in train.read_text().splitlines()[:1000]]
    for count in (1, 1000):
        yield Row(f"Model.predict, {count:,} at a call", measure.function(_one_call, run, pairs[:count]))
    examples, out = ROOT / "examples/data", bench.fresh("small")
    thesaurus = f"--vocabulary={examples}/vehicles.ttl"
    commands = {
        "--help": ["--help"],
        "score, BLESS's training file": ["score", train, train],
        "similar, BLESS": ["similar", f"--model={run}", *pairs[0]],
        "report, BLESS": ["report", run, f"--output={out}/report.html"],
        "export vectors, BLESS": ["export", "vectors", f"--results={run}", f"--output={out}/pairs.vec"],
        "discover, the example thesaurus": [
            "discover",
            thesaurus,
            f"--terms={examples}/new_vehicles.tsv",
            f"--vectors={SMALL_MODEL}",
            f"--output={out}/found",
        ],
        "export skos": [
            "export",
            "skos",
            thesaurus,
            f"--results={out}/found",
            "--min-confidence=0.8",
            f"--output={out}/all.ttl",
        ],
    }
    for work, arguments in commands.items():
        yield Row(work, measure.command(*arguments))
