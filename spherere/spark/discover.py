"""`discover`: the stages from a list of terms to ranked suggestions."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spherere.config import Config
from spherere.errors import InputError
from spherere.inference.files import ModelFiles
from spherere.inference.predictor import Predictor
from spherere.method.arrays import Array
from spherere.method.network import as_weights, stack_members
from spherere.method.scores import Scores
from spherere.spark.jobs import collection_for
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.location import Location, digest
from spherere.storage.output import DISCOVERY_FILES
from spherere.storage.pairs import PairFile
from spherere.storage.pairs.term_lists import read_terms
from spherere.storage.predictions import read_parquet, write_parquet, write_sheet
from spherere.storage.settings import Input
from spherere.terms.blocks import read_blocks
from spherere.terms.collection import Share
from spherere.vocabulary.candidates import TERM_FOLDS
from spherere.vocabulary.discovery import Discoverer, Rehearsal
from spherere.vocabulary.ranking import confidences, fit_ranker

_BLOCK_TERMS = 2000
_RANKERS = 4
_LEAST_RIGHT = 10
_THRESHOLDS = (0.9, 0.8, 0.7, 0.5, 0.3)
_TOPS = (10, 100, 1000)

_loaded: dict[str, Discoverer] = {}  # per Python worker, since it holds the index of known terms


@dataclass(frozen=True)
class Ranker(Artifact):
    """With how it did on the hidden terms that it was kept from."""

    network: Mapping[str, Array]
    confidence: Array
    right: Array
    hidden: Array  # all the hidden terms


def _discoverer(task: Task, model: ModelFiles) -> Discoverer:
    key = digest([model.identity, [part.url for part in model.parts.values()]])
    if key not in _loaded:
        _loaded.clear()
        _loaded[key] = Discoverer(Predictor(model, task.device, task.job.memory_mb))
    return _loaded[key]


@stage("Reading the terms")
def list_terms(task: Task, files: Sequence[PairFile], settings: Input) -> Location:
    """Each distinct term as a pair with itself, which the collection's stages can then describe."""
    terms = read_terms(files, settings)
    write_parquet(pa.table({"subject": terms, "object": terms}), task.folder / "terms.parquet")
    return task.folder / "terms.parquet"


@stage("Rehearsing on hidden known terms")
def rehearse(task: Task, fold: int, model: ModelFiles) -> Stored[Rehearsal] | None:
    rehearsal = _discoverer(task, model).rehearse(fold)
    return task.save(rehearsal) if rehearsal else None


@stage("Training the ranker")
def train_ranker(
    task: Task, number: int, rehearsals: Sequence[Stored[Rehearsal]], seed: int
) -> Stored[Ranker]:
    folds = [stored.load() for stored in rehearsals]
    if sum(int(fold.right.sum()) for fold in folds) < _LEAST_RIGHT:
        raise InputError(
            "The model's sheet is too small to rehearse discovery on: "
            "hiding its terms leaves almost no relation to find."
        )
    rehearsed = Rehearsal.joined(folds)
    kept_out = rehearsed.terms % _RANKERS == number
    weights = fit_ranker(
        rehearsed.features, rehearsed.right, np.flatnonzero(~kept_out), seed + number, task.training()
    )
    confidence = confidences(as_weights(weights), rehearsed.features[kept_out])
    return task.save(Ranker(weights, confidence, rehearsed.right[kept_out], rehearsed.hidden))


@stage("Suggesting relations")
def suggest(task: Task, share: Share, model: ModelFiles, rankers: Sequence[Stored[Ranker]]) -> Location:
    read, block = share.open()
    ranker = as_weights(stack_members([stored.load().network for stored in rankers]))
    write_parquet(
        _discoverer(task, model).suggest(block, read.spelled_subjects.strings, ranker), task.file("parquet")
    )
    return task.file("parquet")


@stage("Ranking the suggestions")
def rank_suggestions(
    task: Task, blocks: Sequence[Location], terms: Location, rankers: Sequence[Stored[Ranker]], good: float
) -> tuple[Location, Scores]:
    """The folder of the files that it writes, and their summary."""
    table = pa.concat_tables(map(read_parquet, blocks)).sort_by(
        [("confidence", "descending"), ("term", "ascending")]
    )
    write_parquet(table, task.folder / "suggestions.parquet")
    rounded = pc.round(table["confidence"].cast(pa.float64()), 3)
    shown = table.select(["subject", "object", "relation"]).append_column("confidence", rounded)
    write_sheet(shown, task.folder / "suggestions.tsv", header=True)
    listed, confidence = read_parquet(terms)["subject"], table["confidence"].to_numpy()
    unplaced = listed.filter(
        pc.invert(pc.is_in(listed, table["term"].filter(confidence >= good).combine_chunks()))
    )
    write_sheet(pa.table({"term": unplaced}), task.folder / "unplaced.txt", header=False)
    measured = Ranker.joined([replace(stored.load(), network={}) for stored in rankers])
    return task.folder, {
        "terms": len(listed),
        "suggestions": len(table),
        "unplaced": len(unplaced),
        "hidden_terms": len(np.unique(measured.hidden)),
        "expected_precision": {
            str(top): float(confidence[:top].mean()) for top in _TOPS if top <= len(table)
        },
        "thresholds": [
            {
                "confidence": least,
                "suggestions": int((confidence >= least).sum()),
                "rehearsed": int(above.sum()),
                "precision": float(measured.right[above].mean()),
            }
            for least in _THRESHOLDS
            if (above := measured.confidence >= least).any()
        ],
    }


def discover(runner: Runner, config: Config, model: ModelFiles, files: Sequence[PairFile]) -> dict[str, Any]:
    terms = runner.one(list_terms, files, config.input)
    blocks = read_blocks(runner, [PairFile(terms, "")], config.input.of_terms, _BLOCK_TERMS)
    collection, coverage = collection_for(runner, config, model, blocks)
    rehearsals = [stored for stored in runner.map(rehearse, range(TERM_FOLDS), model) if stored]
    rankers = runner.map(train_ranker, range(_RANKERS), rehearsals, config.seed)
    suggested = collection.map(runner, suggest, model, rankers)
    folder, summary = runner.one(
        rank_suggestions, suggested, terms, rankers, config.discovery.good_confidence
    )
    metrics = summary | {"coverage": asdict(coverage), "stages": runner.spent()}
    (folder / "metrics.json").write_json(metrics)
    record = {"job": "discover", "model": str(model.folder), "relations": model.relations, "inputs": {}}
    runner.output.publish({name: folder / name for name in DISCOVERY_FILES}, record)
    runner.output.prune(runner.used)
    return metrics
