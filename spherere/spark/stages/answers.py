"""Apply's last stages: each block's predictions, and what they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spherere.evaluation.retrieval import average_precision, chance_precision
from spherere.evaluation.tally import add_up, summarise, tally_block
from spherere.inference.predictor import Predictor
from spherere.method.arrays import Array, scramble
from spherere.spark.runner import Stats
from spherere.spark.stages.collection import Collection
from spherere.spark.stages.placement import placed_block
from spherere.spark.task import Task, block_file
from spherere.storage.labelled import Labels, label_key
from spherere.storage.location import Location
from spherere.storage.model import ModelFiles
from spherere.storage.predictions import (
    answer_table,
    column_vectors,
    read_parquet,
    side_by_side,
    vector_column,
    write_parquet,
)
from spherere.storage.terms import unpack

SAMPLE_PAIRS = 15_000  # for AP@k and the report


@dataclass(frozen=True)
class Walked:
    priors: tuple[Location, ...]
    vectors: tuple[Location, ...]


def predict_pairs(
    task: Task,
    collection: Collection,
    model: ModelFiles,
    walked: Walked | None,
    files: Sequence[str],
    write_vectors: bool,
) -> None:
    block, arrays = collection.block(task.block), collection.arrays(task.block)
    file, _ = collection.blocks[task.block]
    placed = placed_block(task.block, walked.priors, walked.vectors) if walked else None
    # The lowest priorities over all blocks are a uniform sample, and stay one when files are added.
    priority = scramble(block.pair_keys ^ arrays["lines"].astype(np.uint64), 0) / 2.0**64
    sampled = priority <= 1.1 * SAMPLE_PAIRS / collection.pairs
    answers = Predictor(model, task.device, task.job.memory_mb).answer(block, placed, sampled | write_vectors)
    rows = pa.table({
        "file": pa.repeat(files[file], len(block)),
        "line": arrays["lines"],
        **{side: unpack(side, arrays).cast(pa.string()) for side in ("subject", "object")},
    })  # fmt: skip
    predictions = side_by_side(rows, answer_table(answers, model.relations))
    write_parquet(predictions, block_file(task.folder, task.block, "predictions"))
    if write_vectors:
        write_parquet(
            rows.append_column("vector", vector_column(answers.vectors)),
            block_file(task.folder, task.block, "vectors"),
        )

    gold = pa.chunked_array([collection.gold(task.block)])
    numbers = model.labels.numbers(gold)
    tally = tally_block(answers, numbers, gold.is_valid().to_numpy())
    block_file(task.folder, task.block, "tally").write_json(tally)
    chosen = np.flatnonzero(sampled)
    sample = {
        "gold": numbers[chosen],
        "predicted": answers.relations[chosen],
        "priority": priority[chosen],
        "vector": vector_column(answers.vectors[chosen]),
        "prior": vector_column(answers.prior[chosen]),
    }
    write_parquet(
        side_by_side(predictions.take(chosen), pa.table(sample)),
        block_file(task.folder, task.block, "sample"),
    )


def count_changes(
    task: Task,
    answers: Location,
    blocks: Sequence[tuple[int, int, int]],
    earlier: Sequence[Sequence[Location]],
) -> Stats:
    """Rows whose pair had another label in its file's `earlier` parts. Most are in the same place."""
    block, file, place = blocks[task.block]
    parts = earlier[file]

    def pairs(table: pa.Table) -> pa.ChunkedArray:
        return pc.binary_join_element_wise(table["subject"], table["object"], "\t")

    waiting, changed = (
        read_parquet(block_file(answers, block, "predictions"), ["subject", "object", "relation"]),
        0,
    )
    for number in sorted(range(len(parts)), key=lambda number: abs(number - place)):
        if not len(waiting):
            break
        try:
            before = read_parquet(parts[number], waiting.column_names)
        except (pa.ArrowInvalid, OSError) as error:
            if getattr(error, "errno", None):
                raise
            continue  # a damaged part, which this run replaces
        rows = pc.index_in(pairs(waiting), pairs(before))
        moves = pa.table({"old": before["relation"].take(rows), "new": waiting["relation"]}).drop_null()
        counts = moves.group_by(["old", "new"]).aggregate([([], "count_all")]).to_pylist()
        changed += sum(
            move["count_all"] for move in counts if label_key(move["old"]) != label_key(move["new"])
        )
        waiting = waiting.filter(rows.is_null())
    return {"changed": changed}


def sum_up(
    task: Task,
    answers: Location,
    blocks: Sequence[tuple[int, int]],
    files: Sequence[str],
    kept: dict[str, dict[str, Any]],
    kept_sample: Location | None,
    labels: Labels,
) -> Stats:
    """Tallies per scored file, and metrics over those and the `kept` files' tallies."""
    tallies = {file: add_up([]) for file in files}
    for block, (file, _) in enumerate(blocks):
        tallies[files[file]].update(block_file(answers, block, "tally").read_json())
    samples = [read_parquet(block_file(answers, block, "sample")) for block in range(len(blocks))]
    if kept_sample:
        earlier = read_parquet(kept_sample)
        samples.append(earlier.filter(pc.is_in(earlier["file"], pa.array(list(kept), pa.string()))))
    sample = pa.concat_tables(samples).sort_by("priority").slice(0, SAMPLE_PAIRS)
    write_parquet(sample, task.folder / "sample.parquet")
    metrics = summarise(add_up([*tallies.values(), *kept.values()]), labels)
    scored = sample.filter(pc.greater_equal(sample["gold"], 0))
    if len(scored) > 1:
        metrics["retrieval"] = _retrieval(scored, scored["gold"].to_numpy())
    return {"tallies": tallies, "metrics": metrics}


def _retrieval(sample: pa.Table, gold: Array) -> dict[str, Any]:
    return {
        "pairs": len(gold),
        **average_precision(column_vectors(sample["vector"]), gold),
        "prior": average_precision(column_vectors(sample["prior"]), gold),
        "chance": chance_precision(gold),
    }
