"""How often `discover`'s first parent is right, on taxonomies with some terms held out."""

import logging
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from spherere.benchmark.tables import Table
from spherere.config import Config
from spherere.errors import InputError
from spherere.method.arrays import keyed_rng
from spherere.pipeline import checked_text, discovery_sources
from spherere.spark.discover import discover
from spherere.stages.fingerprint import code_version
from spherere.stages.runner import Runner
from spherere.storage.location import Location, digest
from spherere.storage.output import OutputFolder
from spherere.storage.pairs import PairFile, list_files, read_table
from spherere.storage.predictions import read_parquet, write_tsv
from spherere.storage.settings import Input
from spherere.vocabulary.discovery.inputs import DiscoveryFiles
from spherere.vocabulary.results import SUGGESTIONS_FILE

# Rescored from published outputs: CodeTaxo with GPT-4o on splits of its own, and TacoPrompt on MeSH.
BEST_PUBLISHED = {"environment": 0.675, "science": 0.661, "food": 0.602, "mesh": 0.523}
_COLUMNS = ["subject", "object", "relation"]

log = logging.getLogger(__name__)


def first_parent_right(suggestions: pa.Table, truth: pa.Table) -> float:
    """Of the terms in `truth`, which lists their parents among the known concepts."""
    parents, first = defaultdict(set), dict[str, str]()
    for row in truth.to_pylist():
        parents[row["subject"]].add(row["object"])
    known = suggestions.filter(
        pc.and_(pc.equal(suggestions["role"], "parent"), suggestions["object_id"].is_valid())
    )
    for row in known.select(["term", "object"]).to_pylist():
        first.setdefault(row["term"], row["object"])
    return statistics.fmean(first.get(term) in right for term, right in parents.items())


@dataclass(frozen=True)
class Placing:
    data: Location
    output: OutputFolder
    on_test: bool
    runner: Callable[[], Runner]

    def table(self, config: Config, name: str, sets: Sequence[str] | None, seeds: int) -> Table:
        sets = sets or [
            name for name in sorted(self.data.names()) if (self.data / name / "test.tsv").exists()
        ]
        if not sets:
            raise InputError(
                f"{self.data}: no folder in it holds a test.tsv. docs/benchmarks.md says what is needed."
            )
        configs = [config.model_copy(update={"seed": config.seed + step}) for step in range(seeds)]
        rows = [
            ["", *sets],
            ["Best published (cited)", *(f"{BEST_PUBLISHED.get(each, '')}" for each in sets)],
        ]
        for title, defined in ((name, True), (f"{name}, names only", False))[
            : 1 if config.discovery.reranker else 2
        ]:
            scores = [[self._result(each, one, defined) for one in configs] for each in sets]
            spreads = [f" ±{statistics.stdev(each):.3f}" if seeds > 1 else "" for each in scores]
            rows.append(
                [title, *(f"{statistics.mean(x):.3f}{y}" for x, y in zip(scores, spreads, strict=True))]
            )
        return "First parent right", rows

    def _split(self, folder: Location) -> tuple[pa.Table, pa.Table]:
        """The known pairs and the held-out ones. Without a val.tsv, validation hides some leaves."""
        scored = folder / ("test.tsv" if self.on_test else "val.tsv")
        known = read_table([(folder / "known.tsv").url], Input(), labelled=True).select(_COLUMNS)
        if self.on_test or scored.exists():
            return known, read_table([scored.url], Input(), labelled=True)
        leaves = sorted(set(known["subject"].to_pylist()) - set(known["object"].to_pylist()))
        hidden = pc.is_in(known["subject"], pa.array(keyed_rng(0, "leaves").permutation(leaves)[::5]))
        return known.filter(pc.invert(hidden)), known.filter(hidden)

    def _result(self, name: str, config: Config, defined: bool) -> float:
        (known, truth), file = self._split(self.data / name), self.data / name / "definitions.tsv"
        definitions, sources = list_files([file.url] * (defined and file.exists())), discovery_sources(config)
        text = checked_text(config, self.output)
        inputs = digest([known.to_pydict(), truth.select(_COLUMNS).to_pydict()])
        key = digest([
            code_version(__name__), inputs, [each.stamp for each in definitions],
            [source.identity for source in (*sources[0], sources[1]) if source],
            config.model_dump(mode="json", exclude={"job"}), text and text.identity,
        ])  # fmt: skip
        result = self.output.root / "results" / f"{name}-{key}.json"
        if not result.exists():
            log.info("Benchmark: placing, %s%s, seed %d", name, ", names only" * (not defined), config.seed)
            folder, shared = self.output.root / "placing" / name, self.runner()
            write_tsv([known], folder / "known.tsv", header=True)
            write_tsv([pa.table({"term": truth["subject"].unique()})], folder / "new.tsv", header=True)
            vocabulary, terms = ([PairFile(folder / each, inputs)] for each in ("known.tsv", "new.tsv"))
            runner = Runner(shared.cluster, OutputFolder(folder / "found"), config.job)
            metrics = discover(
                runner,
                config,
                DiscoveryFiles(vocabulary, terms, definitions),
                *sources,
                {"vocabulary": name},
                text,
            )
            right = first_parent_right(read_parquet(folder / "found" / SUGGESTIONS_FILE), truth)
            result.write_json({"first_parent_right": right, "seed": config.seed, **metrics})
        return float(result.read_json()["first_parent_right"])
