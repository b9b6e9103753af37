"""Apply: the stages that give every pair of a collection its vector and label, and publish them."""

import importlib
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from spherere.components.mixture import Estimate
from spherere.components.sphere import JointVectors
from spherere.components.sphere.placement import BlockWalks, walk_collection
from spherere.config import Config
from spherere.evaluation.tally import add_up, summarise
from spherere.inference.files import ModelFiles
from spherere.inference.one_way import frame_of, prior_of
from spherere.settings import dump_config
from spherere.spark.answers import Answered, EarlierSample, merge_samples, predict_pairs, sum_up
from spherere.spark.changes import Part, RowsByPair, count_changes
from spherere.spark.estimate import described
from spherere.stages.runner import Runner
from spherere.storage.artifact import Stored
from spherere.storage.location import Location, digest
from spherere.storage.output import PART_FOLDERS, SAMPLE, Scored
from spherere.storage.pairs import PairFile
from spherere.storage.predictions import part_name, read_parquet
from spherere.terms.collection import Collection
from spherere.terms.mirrored import find_mirrored
lazy from spherere.evaluation.report import write_report


@dataclass(frozen=True)
class Applied:
    inputs: dict[str, Scored]  # in input order
    parts: dict[str, Location | None]  # by their names in the output; None for one that is there already
    sample: Location
    metrics: dict[str, Any]  # as they stand in metrics.json


def apply(
    runner: Runner,
    model: ModelFiles,
    collection: Collection,
    estimate: Estimate,
    files: Sequence[PairFile],
    kept: Mapping[str, Scored],
    joint: Stored[JointVectors] | None = None,
    write_vectors: bool = True,
) -> Applied:
    """`collection` holds those of `files` whose earlier results are not `kept`."""
    walked = None
    if model.config.placement.way == "walks":
        by_walks = BlockWalks(model.config.sphere, joint)
        walked = walk_collection(runner, collection, prior_of(model), frame_of(model), by_walks)
    reconciled = model.config.decision.consistent and not estimate
    mirrored = find_mirrored(runner, [share.file for share in collection.shares if reconciled])
    answered = collection.map(
        runner, predict_pairs, model, estimate, mirrored, walked, collection.pairs, write_vectors
    )
    samples = runner.merge(merge_samples, [block.sample for block in answered])
    published = runner.output.root / SAMPLE
    earlier = EarlierSample(published, published.version(), list(kept)) if kept else None
    sample, retrieval = runner.one(sum_up, samples, earlier)

    inputs, parts = _by_file(files, kept, answered)
    for folder in PART_FOLDERS[: 1 + write_vectors]:
        parts |= {f"{folder}/{part}": None for entry in kept.values() for part in entry["parts"]}
    metrics = summarise(add_up(entry["tally"] for entry in inputs.values()), model.labels)
    metrics |= {"retrieval": retrieval} if retrieval else {}
    metrics |= described(model, estimate, metrics["pairs"] - metrics["listed"])
    return Applied(inputs, parts, sample, metrics | {"changed_labels": _changes(runner, model, answered)})


def _by_file(
    files: Sequence[PairFile], kept: Mapping[str, Scored], answered: Sequence[Answered]
) -> tuple[dict[str, Scored], dict[str, Location | None]]:
    """Each file's entry in the manifest, and the new parts under their published names."""
    inputs = {
        str(file): kept.get(str(file)) or Scored(stamp=file.stamp, parts=[], tally={}) for file in files
    }
    root, parts = _common_folder(list(inputs)), dict[str, Location | None]()
    for block in answered:
        entry, version = inputs[block.source], digest([block.sample.parent.name, block.source])[:8]
        name = part_name(block.source, root, len(entry["parts"]), version)
        entry["parts"].append(name)
        entry["tally"] = add_up([entry["tally"], block.tally])
        parts |= {f"{folder}/{name}": file for folder, file in block.parts.items()}
    return inputs, parts


def _common_folder(urls: Sequence[str]) -> str:
    levels = zip(*(url.split("/")[:-1] for url in urls), strict=False)
    return "/".join(level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))


def _changes(runner: Runner, model: ModelFiles, answered: Sequence[Answered]) -> int:
    """How many labels differ from those that the output folder held before."""
    before, folder = runner.output.manifest()["inputs"], runner.output.root / "predictions"
    again, present = [block for block in answered if block.source in before], set(folder.names())
    earlier = [
        Part(folder / name, source, is_earlier=True)
        for source in dict.fromkeys(block.source for block in again)
        for name in before[source]["parts"]
        if name in present
    ]
    later = [Part(block.parts["predictions"], block.source, is_earlier=False) for block in again]
    return sum(runner.reduce(count_changes, RowsByPair([*earlier, *later], model.labels.relations)))


def prepare_report() -> None:
    """Its libraries take most of a second to load, which the driver can spend while it waits for Spark."""
    threading.Thread(target=importlib.import_module, args=["spherere.evaluation.report"]).start()


def publish(
    runner: Runner,
    config: Config,
    model: ModelFiles,
    applied: Applied,
    record: Mapping[str, Any],
    model_files: Sequence[Location] = (),
) -> dict[str, Any]:
    """Write the report and the summary, move the folder to the new results, and drop unused stages."""
    metrics = applied.metrics | {"stages": runner.spent()}
    folder = runner.folder("summary", "")
    summary = [folder / name for name in ("report.html", "metrics.json", "config.yaml")]
    write_report(metrics, read_parquet(applied.sample), model, folder / "report.html")
    (folder / "metrics.json").write_json(metrics)
    (folder / "config.yaml").write_bytes(dump_config(config).encode())
    files = {
        **applied.parts,
        **{f"model/{file.name}": file for file in model_files},
        **{file.name: file for file in summary},
        SAMPLE: applied.sample,
    }
    runner.output.publish(files, {**record, "inputs": applied.inputs}, runner.spread)
    runner.output.prune(runner.used)
    return metrics
