"""`spherere prepare` and `spherere discover`."""

import argparse
import json
from typing import Any

from spherere import pipeline
from spherere.cli.common import config_from, format_table
from spherere.errors import InputError, counted
from spherere.inference.files import open_model
from spherere.storage.location import Location
from spherere.storage.output import OutputFolder
from spherere.storage.pairs import list_files
from spherere.storage.pairs.reader import read_files
from spherere.storage.predictions import write_tsv
from spherere.vocabulary.prepare import prepare as prepare_sheet


def prepare(options: argparse.Namespace) -> None:
    config, output = (
        config_from(options),
        OutputFolder(Location.of(options.output)) if options.output else None,
    )
    if (options.purpose or options.split) and not output:
        raise InputError("--for and --split write files, so they need --output.")
    files = list_files(options.sheet, output.root if output else None)
    prepared = prepare_sheet(
        read_files(files, config.input, labelled=True), config, options.purpose, options.ratio, options.split
    )
    summary = prepared.summary | {"parts": {name: len(part) for name, part in prepared.parts.items()}}
    if output:
        tables = {f"{name}.tsv": part for name, part in prepared.parts.items()}
        with output.in_use(tables, "prepare", (file.location for file in files)):
            for name, table in tables.items():
                write_tsv([table], output.work / name, header=True)
            output.publish({name: output.work / name for name in tables}, {"job": "prepare", "inputs": {}})
    print(
        json.dumps(summary, indent=1, ensure_ascii=False)
        if options.json
        else _describe(summary, bool(options.split))
    )


def _describe(summary: dict[str, Any], split: bool) -> str:
    directions = summary.get("directions", {})
    lines = [
        f"{counted(summary['pairs'], 'pair')} of {counted(summary['terms'], 'term')}: "
        f"{counted(summary['duplicates'], 'duplicate')}, {counted(summary['conflicts'], 'pair')} with "
        "several labels",
        *(
            f"  {rows[0]['subject']!r}, {rows[0]['object']!r}: "
            + ", ".join(f"{row['relation']} (line {row['line']})" for row in rows)
            for rows in summary["conflict_examples"]
        ),
        format_table(
            [
                ("relation", "direction" * bool(directions), "pairs"),
                *((name, directions.get(name) or "", size) for name, size in summary["relations"].items()),
            ],
            left=2,
        ),
    ]
    if "added" in summary:
        lines.append(f"{counted(summary['added'], 'unrelated pair')} added")
    if split:
        lines.append(
            ", ".join(f"{name} {size:,}" for name, size in summary["parts"].items())
            + f"; {summary['between_parts']:,} left out between parts"
        )
    return "\n".join(lines)


def discover(options: argparse.Namespace) -> None:
    model = open_model(Location.of(options.model))
    metrics = pipeline.discover(
        model, options.terms, options.output, config_from(options, model.config), master=options.master
    )
    print(f"{counted(metrics['suggestions'], 'suggestion')} for {counted(metrics['terms'], 'term')}.")
    print(
        f"Precision to expect, as measured on {metrics['hidden_terms']:,} of your own terms, hidden in turn:"
    )
    rows = [
        (f"≥ {row['confidence']}", row["suggestions"], row["precision"], row["rehearsed"])
        for row in metrics["thresholds"]
    ]
    print(format_table([("confidence", "suggestions", "precision", "measured on"), *rows]))
    for top, precision in metrics["expected_precision"].items():
        print(f"In the top {int(top):,}: about {precision:.2f}")
    print(
        f"{counted(metrics['unplaced'], 'term')} without a good suggestion: "
        f"see {Location.of(options.output) / 'unplaced.txt'}"
    )
