"""`spherere run` and `spherere predict`."""

import argparse
import logging
import sys
from typing import Any

from spherere import pipeline
from spherere.cli.common import config_from, format_scores, format_table
from spherere.errors import counted
from spherere.inference.files import open_model
from spherere.storage.location import Location
from spherere.storage.targets import checked_target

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
    model = open_model(Location.of(options.model))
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
    table = (
        format_scores(metrics["scores"])
        if "scores" in metrics
        else format_table([("relation", "pairs"), *metrics["predicted"].items()])
    )
    print(table, file=sys.stderr if options.tsv and Location.of_output(options.tsv).is_stdout else sys.stdout)
