"""`run` and `predict`, from checked inputs to published results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from spherere.config import Config
from spherere.spark import collect
from spherere.spark.apply import apply, publish
from spherere.spark.fit import FittedPrior, fit_prior, fit_rest, read_labelled_pairs, walk_capacity
from spherere.spark.runner import Runner
from spherere.spark.stages.collection import Collection
from spherere.spark.task import Task
from spherere.storage.location import Location
from spherere.storage.model import ModelFiles, save_model
from spherere.storage.output import OutputFolder
from spherere.storage.pairs import PairFile
from spherere.storage.vectors import Source

_ENCODER_BLOCK_PAIRS = 10_000  # a pair may take 30 ms, so a small collection too should spread over the cores


@dataclass(frozen=True)
class RunInputs:
    train: Sequence[PairFile]
    validation: Sequence[PairFile]
    pairs: Sequence[PairFile]
    sources: Sequence[Source]
    encoder: Source | None


def _block_pairs(config: Config, relations: int) -> int:
    limits = [config.job.block_pairs]
    if config.placement.way == "walks":
        limits.append(walk_capacity(config, relations))
    if config.encoder.model:
        limits.append(_ENCODER_BLOCK_PAIRS)
    return min(limits)


def write_model(task: Task, model: ModelFiles) -> dict[str, Any]:
    return {"files": save_model(model, task.folder)}


def prepare(
    runner: Runner, config: Config, inputs: RunInputs
) -> tuple[FittedPrior, Collection, dict[str, Any]]:
    """The prior, the collection, and how many of its terms have vectors."""
    sources = [collect.shipped(runner, source) for source in inputs.sources]
    labelled = read_labelled_pairs(runner, config, inputs.train, inputs.validation)
    # Both inputs are read first, so that a bad row is reported before any training.
    read = collect.read_blocks(
        runner, inputs.pairs, config.input, _block_pairs(config, len(labelled.stats[0]["relations"]))
    )
    collect.require_pairs(read, inputs.pairs)
    first = fit_prior(runner, config, labelled, sources)
    return first, *collect.describe(runner, read, first.model, lambda: sources, config.terms.min_coverage)


def run(runner: Runner, output: OutputFolder, config: Config, inputs: RunInputs) -> dict[str, Any]:
    first, collection, coverage = prepare(runner, config, inputs)
    fitted = fit_rest(runner, config, first, collection, inputs.encoder)
    model = fitted.model
    applied = apply(runner, output, model, collection, inputs.pairs, {}, fitted.joint)
    applied = replace(applied, metrics=applied.metrics | {"coverage": coverage, "fit": fitted.metrics})
    saved = runner.map(write_model, model=model)
    model_files: dict[str, Location | None] = {
        f"model/{name}": saved.folder / name for name in saved.stats[0]["files"]
    }
    return publish(runner, output, config, model, applied, {"job": "run", "model": "model"}, model_files)


def predict(
    runner: Runner,
    output: OutputFolder,
    config: Config,
    model: ModelFiles,
    files: Sequence[PairFile],
    record: dict[str, Any],
    kept: dict[str, dict[str, Any]],
) -> dict[str, Any]:
    scored = [file for file in files if str(file) not in kept]
    removed = output.manifest()["inputs"].keys() - set(map(str, files))
    read = collect.read_blocks(runner, scored, config.input, _block_pairs(config, len(model.relations)))
    if not any(entry["parts"] for entry in kept.values()):
        collect.require_pairs(read, files)

    sources = collect.saved_sources(runner, model, config)
    collection, coverage = collect.describe(runner, read, model, sources, config.terms.min_coverage)
    applied = apply(runner, output, model, collection, files, kept, write_vectors=record["vectors"])
    counts = {"scored": len(scored), "kept": len(kept), "removed": len(removed)}
    applied = replace(applied, metrics=applied.metrics | {"coverage": coverage, "files": counts})
    return publish(runner, output, config, model, applied, record, {})
