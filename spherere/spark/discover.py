"""`discover`: the stages from a list of terms to ranked suggestions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spherere.config import Config, Input
from spherere.errors import InputError
from spherere.inference.predictor import Predictor
from spherere.method.network import as_weights, stack_members
from spherere.spark import collect
from spherere.spark.runner import Runner, Stats
from spherere.spark.stages.collection import Collection
from spherere.spark.task import Task, block_file
from spherere.storage.location import Location, digest
from spherere.storage.model import ModelFiles
from spherere.storage.output import DISCOVERY_FILES, OutputFolder
from spherere.storage.pairs import PairFile
from spherere.storage.pairs.term_lists import read_terms
from spherere.storage.predictions import read_parquet, write_parquet, write_sheet
from spherere.storage.terms import unpack
from spherere.thesaurus.candidates import TERM_FOLDS
from spherere.thesaurus.discovery import Discoverer
from spherere.thesaurus.ranking import confidences, fit_ranker

_BLOCK_TERMS = 2000
_RANKERS = 4
_LEAST_RIGHT = 10
_THRESHOLDS = (0.9, 0.8, 0.7, 0.5, 0.3)
_TOPS = (10, 100, 1000)

_loaded: dict[str, Discoverer] = {}  # per Python worker, since it holds the index of known terms


def _discoverer(task: Task, model: ModelFiles) -> Discoverer:
    key = digest([model.identity, str(model.folder)])
    if key not in _loaded:
        _loaded.clear()
        _loaded[key] = Discoverer(Predictor(model, task.device, task.job.memory_mb))
    return _loaded[key]


def list_terms(task: Task, files: Sequence[PairFile], settings: Input) -> Stats:
    """Each distinct term as a pair with itself, which the collection's stages can then describe."""
    terms = read_terms(files, settings)
    write_parquet(pa.table({"subject": terms, "object": terms}), task.folder / "terms.parquet")
    return {"terms": len(terms)}


def rehearse(task: Task, model: ModelFiles) -> None:
    task.output.write_arrays(_discoverer(task, model).rehearse(task.block))


def _rehearsed(files: Sequence[Location]) -> dict[str, Any]:
    folds = [arrays for file in files if (arrays := file.read_arrays())]
    if sum(int(fold["right"].sum()) for fold in folds) < _LEAST_RIGHT:
        raise InputError(
            "The model's sheet is too small to rehearse discovery on: "
            "hiding its terms leaves almost no relation to find."
        )
    return {name: np.concatenate([fold[name] for fold in folds]) for name in folds[0]}


def train_ranker(task: Task, rehearsals: Sequence[Location], seed: int) -> None:
    """One of several rankers, each kept from some hidden terms, on which it is then measured."""
    rehearsed = _rehearsed(rehearsals)
    kept_out = rehearsed["terms"] % task.blocks == task.block
    weights = fit_ranker(
        rehearsed["features"],
        rehearsed["right"],
        np.flatnonzero(~kept_out),
        seed + task.block,
        task.training(),
    )
    task.output.write_arrays(weights)
    measured = {
        "confidence": confidences(as_weights(weights), rehearsed["features"][kept_out]),
        "right": rehearsed["right"][kept_out],
    }
    block_file(task.folder, task.block, "measured").write_arrays(measured | {"hidden": rehearsed["hidden"]})


def suggest(task: Task, collection: Collection, model: ModelFiles, rankers: Sequence[Location]) -> None:
    ranker = as_weights(stack_members([file.read_arrays() for file in rankers]))
    spellings = unpack("subject", collection.arrays(task.block))
    write_parquet(
        _discoverer(task, model).suggest(collection.block(task.block), spellings, ranker), task.output
    )


def rank_suggestions(
    task: Task, blocks: Sequence[Location], terms: Location, rankers: Location, good: float
) -> Stats:
    table = pa.concat_tables(map(read_parquet, blocks)).sort_by(
        [("confidence", "descending"), ("term", "ascending")]
    )
    write_parquet(table, task.folder / "suggestions.parquet")
    shown = table.select(["subject", "object", "relation"]).append_column(
        "confidence", pc.round(table["confidence"].cast(pa.float64()), 3)
    )
    write_sheet(shown, task.folder / "suggestions.tsv", header=True)
    listed, confidence = read_parquet(terms)["subject"], table["confidence"].to_numpy()
    unplaced = listed.filter(
        pc.invert(pc.is_in(listed, table["term"].filter(confidence >= good).combine_chunks()))
    )
    write_sheet(pa.table({"term": unplaced}), task.folder / "unplaced.txt", header=False)
    measured = [block_file(rankers, block, "measured").read_arrays() for block in range(_RANKERS)]
    rehearsed, right = (np.concatenate([part[name] for part in measured]) for name in ("confidence", "right"))
    return {
        "summary": {
            "terms": len(listed),
            "suggestions": len(table),
            "unplaced": len(unplaced),
            "hidden_terms": len(measured[0]["hidden"]),
            "expected_precision": {
                str(top): float(confidence[:top].mean()) for top in _TOPS if top <= len(table)
            },
            "thresholds": [
                {
                    "confidence": least,
                    "suggestions": int((confidence >= least).sum()),
                    "rehearsed": int(above.sum()),
                    "precision": float(right[above].mean()),
                }
                for least in _THRESHOLDS
                if (above := rehearsed >= least).any()
            ],
        }
    }


def discover(
    runner: Runner, output: OutputFolder, config: Config, model: ModelFiles, files: Sequence[PairFile]
) -> dict[str, Any]:
    terms = runner.map(list_terms, files=files, settings=config.input).folder / "terms.parquet"
    read = collect.read_blocks(runner, [PairFile(terms, "")], config.input.of_terms, _BLOCK_TERMS)
    collection, coverage = collect.describe(
        runner, read, model, collect.saved_sources(runner, model, config), config.terms.min_coverage
    )
    rehearsals = runner.map(rehearse, TERM_FOLDS, model=model)
    rankers = runner.map(train_ranker, _RANKERS, rehearsals=rehearsals.files, seed=config.seed)
    suggested = runner.map(
        suggest, len(collection.blocks), collection=collection, model=model, rankers=rankers.files
    )
    ranked = runner.map(
        rank_suggestions,
        blocks=suggested.files,
        terms=terms,
        rankers=rankers.folder,
        good=config.discovery.good_confidence,
    )
    metrics: dict[str, Any] = ranked.stats[0]["summary"] | {
        "coverage": coverage,
        "stages": {stage.name: stage.cost for stage in runner.stages},
    }
    (ranked.folder / "metrics.json").write_json(metrics)
    output.publish(
        {name: ranked.folder / name for name in DISCOVERY_FILES},
        {"job": "discover", "model": str(model.folder), "relations": model.relations, "inputs": {}},
    )
    output.prune(runner.used)
    return metrics
