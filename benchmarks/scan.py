"""Times the corpus scan beside spaCy's PhraseMatcher under a Spark UDF, and as its inputs grow tenfold.

python -m benchmarks.scan WIKIPEDIA_FOLDER SCRATCH_FOLDER PAIR_FILE...
"""

import functools
import itertools
import lzma
import random
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks import measure
from spherere.config import Config
from spherere.corpus.counts import Query
from spherere.corpus.pieces import Text, text_pieces
from spherere.corpus.scan import Asked, scan
from spherere.pipeline import spark_runner
from spherere.stages.task import Task
from spherere.storage.location import Location
from spherere.storage.output import OutputFolder
from spherere.storage.pairs import list_files, read_table
from spherere.storage.settings import Input

TERMS, FILES, FILE_CHARACTERS = 20_000, 20, 5_000_000


def ask(task: Task, terms: list[str]) -> Asked:
    return Asked.saved(task, Query.of_any_pairs(terms, "en"))


def ours(files: list[str], terms: list[str], output: Path) -> tuple[float, int]:
    """As `discover` does, it reads the files, finds all forms, and counts every two terms that meet."""
    shutil.rmtree(output, ignore_errors=True)
    with spark_runner(OutputFolder(Location.of(output)), Config(), None) as runner:
        runner.cluster.run("Starting the workers", [int, int], False)
        started = time.perf_counter()
        found = scan(runner, text_pieces(runner, Text(list_files(files))), runner.one(ask, terms), 1)
        return time.perf_counter() - started, int(found.open().frequencies.sum())


@functools.cache
def _phrase_matcher(terms: tuple[str, ...]):
    import spacy
    from spacy.matcher import PhraseMatcher

    language = spacy.blank("en")
    matcher = PhraseMatcher(language.vocab, attr="LOWER")
    for term, pattern in zip(terms, language.tokenizer.pipe(terms), strict=True):
        matcher.add(term, [pattern])
    return language, matcher


def _matched(terms: tuple[str, ...], batches):
    language, matcher = _phrase_matcher(terms)
    for batch in batches:
        lines = language.tokenizer.pipe(batch["value"].to_pylist())
        found = np.array([term for line in lines for term, _, _ in matcher(line)], np.uint64)
        yield pa.record_batch([*np.unique(found.view(np.int64), return_counts=True)], ["term", "count"])


def peer(files: list[str], terms: list[str]) -> tuple[float, int]:
    """It does less: each term's frequency, in the one form given, and no pairs."""
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.master("local[*]").config("spark.sql.shuffle.partitions", 2).getOrCreate()
    spark.range(0, 2, 1, 2).mapInArrow(lambda batches: batches, "id long").collect()
    started = time.perf_counter()
    counts = spark.read.text(files).mapInArrow(
        functools.partial(_matched, tuple(terms)), "term long, count long"
    )
    total = sum(count for _, count in counts.groupBy("term").sum("count").collect())
    return time.perf_counter() - started, total


def main() -> None:
    source, scratch = map(Path, sys.argv[1:3])
    scratch.mkdir(parents=True, exist_ok=True)
    lines = itertools.chain.from_iterable(lzma.open(file, "rt") for file in sorted(source.glob("*.xz")))  # noqa: SIM115
    files = [str(scratch / f"{number}.txt") for number in range(FILES)]
    for file in files:
        with open(file, "w") as stream:
            while stream.tell() < FILE_CHARACTERS:
                stream.writelines(itertools.islice(lines, 100))
    table = read_table(sys.argv[3:], Input(), labelled=False)
    terms = random.Random(0).sample(
        sorted({*table["subject"].to_pylist(), *table["object"].to_pylist()}), TERMS
    )
    cases = {
        "ours, a tenth of the text": (ours, files[: FILES // 10], terms, scratch / "out"),
        "ours, a tenth of the terms": (ours, files, terms[: TERMS // 10], scratch / "out"),
        "ours": (ours, files, terms, scratch / "out"),
        "PhraseMatcher": (peer, files, terms),
    }
    for name, (work, *arguments) in cases.items():
        cost = measure.function(work, *arguments)
        print(
            f"{name}: {cost.seconds:.1f} s, {cost.result:,} mentions, {cost.together_gb:.1f} GB", flush=True
        )


if __name__ == "__main__":
    from benchmarks import scan as module  # so that Spark's workers find its functions by name

    module.main()
