"""`spherere run` and `spherere predict`."""

import argparse
import logging
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from spherere import pipeline, starter
from spherere.cli.common import config_from, format_scores, format_table
from spherere.errors import InputError, counted
from spherere.inference.files import ModelFiles, open_model
from spherere.storage.location import Location
from spherere.storage.targets import checked_target

_MUCH = 0.1  # of a collection

log = logging.getLogger(__name__)


def run(options: argparse.Namespace) -> None:
    _spare_config(options)
    metrics = pipeline.run(
        options.train,
        options.pairs,
        options.output,
        config_from(options),
        validation=options.validation,
        tsv=options.tsv,
        master=options.master,
    )
    _summarise(metrics, options)


def predict(options: argparse.Namespace) -> None:
    _spare_config(options)
    with _model(options) as model:
        metrics = pipeline.predict(
            model,
            options.pairs,
            options.output,
            config_from(options, model.config),
            tsv=options.tsv,
            master=options.master,
            write_vectors=options.write_vectors,
        )
    files = metrics["files"]
    log.info(
        "%s scored, %d kept, %d removed; %s changed",
        counted(files["scored"], "file"),
        files["kept"],
        files["removed"],
        counted(metrics["changed_labels"], "label"),
    )
    _summarise(metrics, options)


def _model(options: argparse.Namespace) -> AbstractContextManager[ModelFiles]:
    if options.model:
        return nullcontext(open_model(Location.of(options.model)))
    config = config_from(options, starter.SETTINGS)
    starter.check_settings(config)
    if config.corpus.files:
        raise InputError("--corpus: the starter model reads none. Train a model with `run --corpus`.")
    pipeline.check_pairs(options.pairs, options.output, config)
    return starter.starter_model(config.job, options.master, Location.of(options.output))


def _spare_config(options: argparse.Namespace) -> None:
    if options.tsv and options.config:
        checked_target("--tsv", options.tsv, [Location.of(options.config)])


def _summarise(metrics: dict[str, Any], options: argparse.Namespace) -> None:
    log.info(
        "%s classified (%.0f%% of their terms unseen, %s undecided): see %s",
        counted(metrics["pairs"], "pair"),
        100 * metrics["unseen_term_share"],
        f"{metrics['undecided']:,}",
        Location.of(options.output),
    )
    if collection := metrics.get("collection"):
        log.info("The collection is %s", collection["kind"])
    if metrics["strange"] > _MUCH * metrics["pairs"]:
        log.warning(
            "%.0f%% of the pairs have a term unlike any in training, and are undecided. "
            "Train on pairs from this collection's field.",
            100 * metrics["strange"] / metrics["pairs"],
        )
    if metrics["in_training"]:
        log.info("Training holds %s of them, which the scores leave out", f"{metrics['in_training']:,}")
    if scores := metrics.get("new_scores"):
        table = format_scores(scores)
    elif metrics["in_training"] == metrics["pairs"] and metrics.get("fit", {}).get("held_out", {}).get(
        "pairs"
    ):
        table = format_scores(metrics["fit"]["held_out"], "held out")
    else:
        table = format_table([("relation", "pairs"), *metrics["predicted"].items()])
    print(table, file=sys.stderr if options.tsv and Location.of_output(options.tsv).is_stdout else sys.stdout)
