"""Apply: the stages that give every pair of a collection its vector and label, and publish them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from spherere.config import Config
from spherere.evaluation.report import write_report
from spherere.inference.placement import Frame
from spherere.settings import dump_config
from spherere.spark.runner import Runner, Stage
from spherere.spark.stages import answers, placement
from spherere.spark.stages.collection import Collection
from spherere.spark.task import Task, block_file
from spherere.storage.location import Location, digest
from spherere.storage.model import ModelFiles
from spherere.storage.output import PART_FOLDERS, SAMPLE, SUMMARY_FILES, OutputFolder
from spherere.storage.pairs import PairFile
from spherere.storage.predictions import part_name, read_parquet

# Per input file, in input order: its stamp, the names of its parts, and its tally.
Inputs = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Applied:
    inputs: Inputs
    files: dict[str, Location | None]
    metrics: dict[str, Any]


def apply(
    runner: Runner,
    output: OutputFolder,
    model: ModelFiles,
    collection: Collection,
    files: Sequence[PairFile],
    kept: Inputs,
    joint: Location | None = None,
    write_vectors: bool = True,
) -> Applied:
    """`collection` holds those of `files` whose earlier results are not `kept`."""
    config, blocks, walked = model.config, len(collection.blocks), None
    if config.placement.way == "walks":
        priors = runner.map(placement.compute_priors, blocks, collection=collection, model=model.prior_only())
        frame = Frame(model.parts["projections"], model.parts["anchors"])
        by_walks = placement.BlockWalks(config.walks, config.block_skipgram, config.seed, joint)
        vectors = runner.map(
            placement.walk_blocks,
            blocks,
            collection=collection,
            priors=priors.files,
            frame=frame,
            by_walks=by_walks,
        )
        walked = answers.Walked(priors.files, vectors.files)
    scored = [file for file in files if str(file) not in kept]
    names = [str(file) for file in scored]
    predicted = runner.map(
        answers.predict_pairs,
        blocks,
        collection=collection,
        model=model,
        walked=walked,
        files=names,
        write_vectors=write_vectors,
    )
    summed = runner.map(
        answers.sum_up,
        answers=predicted.folder,
        blocks=collection.blocks,
        files=names,
        kept={name: entry["tally"] for name, entry in kept.items()},
        kept_sample=output.root / SAMPLE if kept else None,
        labels=model.labels,
    )
    inputs: Inputs = {
        str(file): kept.get(str(file))
        or {"stamp": file.stamp, "parts": [], "tally": summed.stats[0]["tallies"][str(file)]}
        for file in files
    }
    folders = PART_FOLDERS[: 1 + write_vectors]
    published: dict[str, Location | None] = {
        f"{folder}/{part}": None for entry in kept.values() for part in entry["parts"] for folder in folders
    }
    root = _common_folder(list(inputs))
    for block, (file, place) in enumerate(collection.blocks):
        part = part_name(names[file], root, place, digest([predicted.folder.name, file])[:8])
        inputs[names[file]]["parts"].append(part)
        published |= {f"{folder}/{part}": block_file(predicted.folder, block, folder) for folder in folders}
    published[SAMPLE] = summed.folder / "sample.parquet"
    changes = _changes(runner, output, predicted, collection, names)
    return Applied(inputs, published, summed.stats[0]["metrics"] | changes)


def _common_folder(urls: Sequence[str]) -> str:
    levels = zip(*(url.split("/")[:-1] for url in urls), strict=False)
    return "/".join(level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))


def _changes(
    runner: Runner, output: OutputFolder, predicted: Stage, collection: Collection, names: Sequence[str]
) -> dict[str, int]:
    """How many labels differ from those that this folder held before."""
    before = output.manifest()["inputs"]
    folder = output.root / "predictions"
    present = set(folder.names())
    earlier = [
        [folder / part for part in before.get(name, {}).get("parts", []) if part in present] for name in names
    ]
    blocks = [(block, *place) for block, place in enumerate(collection.blocks) if earlier[place[0]]]
    compared = runner.map(
        answers.count_changes, len(blocks), answers=predicted.folder, blocks=blocks, earlier=earlier
    )
    return {"changed_labels": sum(stats["changed"] for stats in compared.stats)}


def draw_report(task: Task, metrics: dict[str, Any], sample: Location, model: ModelFiles) -> None:
    write_report(metrics, read_parquet(sample), model, task.folder / "report.html")


def publish(
    runner: Runner,
    output: OutputFolder,
    config: Config,
    model: ModelFiles,
    applied: Applied,
    record: Mapping[str, Any],
    model_files: Mapping[str, Location | None],
) -> dict[str, Any]:
    """Write the report and the summary, move the folder to the new results, and drop unused stages."""
    metrics = applied.metrics | {"stages": {stage.name: stage.cost for stage in runner.stages}}
    report = runner.map(draw_report, metrics=metrics, sample=applied.files[SAMPLE], model=model)
    (report.folder / "metrics.json").write_json(metrics)
    (report.folder / "config.yaml").write_bytes(dump_config(config).encode())
    summary = {name: report.folder / name for name in SUMMARY_FILES if name != SAMPLE}
    output.publish({**applied.files, **model_files, **summary}, {**record, "inputs": applied.inputs})
    output.prune(runner.used)
    return metrics
