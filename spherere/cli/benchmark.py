"""`spherere benchmark`."""

import argparse
import logging
from contextlib import ExitStack
from functools import cache

from spherere.benchmark.experiments import Laboratory
from spherere.benchmark.placing import Placing
from spherere.benchmark.systems import SYSTEMS
from spherere.benchmark.tables import Table, Tables
from spherere.cli.common import config_from, format_table
from spherere.cli.options import BENCHMARK_TABLES
from spherere.corpus.paths import check_parser
from spherere.errors import InputError
from spherere.pipeline import check_collective, spark_runner
from spherere.settings import load_config
from spherere.storage.location import Location
from spherere.storage.output import OutputFolder


def benchmark(options: argparse.Namespace) -> None:
    config, output = config_from(options), OutputFolder(Location.of(options.output))
    if not (options.data or options.vocabularies) or ((options.tables or options.sweep) and not options.data):
        raise InputError(
            "Give --data for the tables of pairs, --vocabularies for that of placing terms, or both."
        )
    kinds: tuple[str, ...] = (*BENCHMARK_TABLES, "ladder") if options.preset == "paper" else BENCHMARK_TABLES
    kinds += ("systems",) * bool(config.corpus.files)
    for kind, needed in (("ladder", "--preset paper"), ("systems", "--corpus")):
        if kind in (options.tables or ()) and kind not in kinds:
            raise InputError(f"--tables {kind}: needs {needed}.")
    if unknown := set(options.systems or ()) - SYSTEMS.keys():
        raise InputError(f"--systems {min(unknown)}: choose from {', '.join(SYSTEMS)}.")
    if options.data and "systems" in (options.tables or (() if options.sweep else kinds)):
        check_parser(config.corpus.parser)
    check_collective(config)
    sweeps = [
        (key, values.split(",")) for key, _, values in (sweep.partition("=") for sweep in options.sweep)
    ]
    for key, values in sweeps:
        for value in values:  # a typing slip should not wait for hours of runs
            load_config(settings={key: value}, base=config)
    logging.getLogger("spherere.spark").setLevel(logging.ERROR)  # one line an experiment is enough
    with output.in_use([], "benchmark"), ExitStack() as stack:
        runner = cache(lambda: stack.enter_context(spark_runner(output, config, options.master)))
        name, on_test = options.preset or "default", options.split == "test"
        if options.vocabularies:
            placing = Placing(Location.of(options.vocabularies), output, on_test, runner)
            _print(placing.table(config, name, options.taxonomies, options.seeds), options.split)
        if not options.data:
            return
        laboratory = Laboratory(Location.of(options.data), output, on_test, runner)
        tables = Tables(
            laboratory.result, config, name, options.sets, options.seeds, options.systems or tuple(SYSTEMS)
        )
        for kind in options.tables or (() if sweeps else kinds):
            for table in getattr(tables, kind)():
                _print(table, options.split)
        for key, values in sweeps:
            _print(tables.sweep(key, values), options.split)


def _print(table: Table, split: str) -> None:
    print(f"{table[0]} [{split}]\n{format_table(table[1])}\n", flush=True)
