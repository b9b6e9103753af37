"""Each block's predictions, and the sample of them that the report draws on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spherere.components.mixture import Estimate
from spherere.components.sphere.placement import Walked
from spherere.evaluation.retrieval import average_precision, chance_precision
from spherere.evaluation.tally import tally_block
from spherere.inference.answers import answer_table
from spherere.inference.files import ModelFiles
from spherere.inference.predictor import Predictor
from spherere.inference.text import with_quotes
from spherere.method.arrays import scramble
from spherere.method.scores import Scores
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Stored
from spherere.storage.location import Location
from spherere.storage.predictions import (
    column_vectors,
    read_parquet,
    side_by_side,
    vector_column,
    write_parquet,
)
from spherere.terms.collection import Share
from spherere.terms.mirrored import Mirrored

SAMPLE_PAIRS = 15_000  # for AP@k and the report


@dataclass(frozen=True)
class Answered:
    source: str
    parts: dict[str, Location]  # by the output's folder that each goes to
    sample: Location
    tally: dict[str, int | float]


@dataclass(frozen=True)
class EarlierSample:
    file: Location
    version: str  # since each run publishes its own under the same name
    kept: Sequence[str]  # the input files whose rows still hold


@stage("Classifying the pairs")
def predict_pairs(
    task: Task,
    share: Share,
    model: ModelFiles,
    estimate: Estimate,
    mirrored: Mapping[str, Sequence[Stored[Mirrored]]],
    walked: Walked | None,
    all_pairs: int,
    write_vectors: bool,
) -> Answered:
    read, block = share.open()
    placed = walked.placed(task.block) if walked else None
    # The lowest priorities over all blocks are a uniform sample, and stay one when files are added.
    priority = scramble(block.pair_keys ^ read.lines.astype(np.uint64), 0) / 2.0**64
    sampled = priority <= 1.1 * SAMPLE_PAIRS / all_pairs
    ranges = mirrored.get(share.file.source)
    both_ways = Mirrored.joined([each.load() for each in ranges]) if ranges else None
    answers = Predictor(model, task.device, task.job.memory_mb).answer(
        block, estimate, both_ways, placed, sampled | write_vectors
    )
    rows = pa.table({
        "file": pa.repeat(share.file.source, len(block)),
        "line": read.lines,
        "subject": read.spelled_subjects.strings.cast(pa.string()),
        "object": read.spelled_objects.strings.cast(pa.string()),
    })  # fmt: skip
    tables = {
        "predictions": side_by_side(rows, with_quotes(answer_table(answers, model.labels.relations), block))
    }
    if write_vectors:
        tables["vectors"] = rows.append_column("vector", vector_column(answers.vectors))
    for name, table in tables.items():
        write_parquet(table, task.file(name))

    gold, chosen = read.gold(), np.flatnonzero(sampled)
    numbers = model.labels.numbers(gold)
    sample = pa.table({
        "gold": numbers[chosen],
        "predicted": answers.relations[chosen],
        "in_training": answers.in_training[chosen],
        "priority": priority[chosen],
        "vector": vector_column(answers.vectors[chosen]),
        "prior": vector_column(answers.prior[chosen]),
    })  # fmt: skip
    write_parquet(side_by_side(tables["predictions"].take(chosen), sample), task.file("sample"))
    tally = tally_block(answers, numbers, gold.is_valid().to_numpy())
    return Answered(share.file.source, {name: task.file(name) for name in tables}, task.file("sample"), tally)


@stage("Joining the samples")
def merge_samples(task: Task, samples: Sequence[Location]) -> Location:
    write_parquet(pa.concat_tables(map(read_parquet, samples)), task.file("sample"))
    return task.file("sample")


@stage("Summing up")
def sum_up(
    task: Task, samples: Sequence[Location], earlier: EarlierSample | None
) -> tuple[Location, Scores | None]:
    """The sample, and how well its vectors retrieve."""
    tables = list(map(read_parquet, samples))
    if earlier:
        before = read_parquet(earlier.file)
        tables.append(before.filter(pc.is_in(before["file"], pa.array(earlier.kept, pa.string()))))
    sample = pa.concat_tables(tables).sort_by("priority").slice(0, SAMPLE_PAIRS)
    write_parquet(sample, task.file("sample"))
    scored = sample.filter(pc.and_not(pc.greater_equal(sample["gold"], 0), sample["listed"]))
    return task.file("sample"), _retrieval(scored) if len(scored) > 1 else None


def _retrieval(sample: pa.Table) -> Scores:
    gold = sample["gold"].to_numpy()
    return {
        "pairs": len(gold),
        **average_precision(column_vectors(sample["vector"]), gold),
        "prior": average_precision(column_vectors(sample["prior"]), gold),
        "chance": chance_precision(gold),
    }
