"""`spherere prepare` and `spherere discover`."""

import argparse
import json
from typing import Any

from spherere import pipeline, starter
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


def _discovered(options: argparse.Namespace) -> dict[str, Any]:
    model = open_model(Location.of(options.model)) if options.model else None
    is_draft = not (model or options.vocabulary)
    base = starter.SETTINGS if is_draft else None
    if model:
        base = model.config
    if base and options.preset:
        raise InputError("--preset: a model has its own settings. Give its pairs with --vocabulary instead.")
    config = config_from(options, base)
    given = {"definitions": options.definitions, "reviews": options.review, "master": options.master}
    if is_draft:
        return starter.draft(options.terms, options.output, config, **given)
    return pipeline.discover(model or options.vocabulary, options.terms, options.output, config, **given)


def discover(options: argparse.Namespace) -> None:
    metrics = _discovered(options)
    statuses, output = metrics["statuses"], Location.of(options.output)
    found = [counted(statuses["new concept"], "new concept"), counted(statuses["label"], "other label")]
    found += [f"{statuses[name]:,} {name}" for name in ("known", "unreadable") if statuses[name]]
    terms, concepts = counted(metrics["terms"], "term"), counted(metrics["concepts"], "concept")
    print(f"{terms}{f' against {concepts}' * bool(metrics['concepts'])}: {', '.join(found)}.")
    if metrics["defined_concepts"] + metrics["defined_terms"]:
        print(
            f"Definitions were read for {counted(metrics['defined_concepts'], 'concept')} and "
            f"{counted(metrics['defined_terms'], 'term')}."
        )
    if "corpus_words" in metrics:
        print(
            f"The corpus's {counted(metrics['corpus_words'], 'word')} hold {metrics['terms_in_corpus']:,} "
            f"of the new terms, and gave {counted(metrics['defined_by_corpus'], 'definition')}."
        )
    print(f"{counted(metrics['suggestions'], 'suggestion')}.", end=" " if metrics["thresholds"] else "\n")
    if metrics["thresholds"]:
        print(
            f"Precision to expect of this list, from hiding {metrics['hidden_terms']:,} known concepts:"
            if metrics["concepts"]
            else "Precision as on the starter model's other drafts. Nothing of this field checks it:"
        )
        rows = [
            (
                row["relation"],
                f"≥ {row['confidence']}",
                row["suggestions"],
                row["precision"],
                row["rehearsed"] or "none",
            )
            for row in metrics["thresholds"]
        ]
        print(format_table([("relation", "confidence", "suggestions", "precision", "measured on"), *rows]))
    for top, precision in metrics["expected_precision"].items():
        print(f"In the top {int(top):,}: about {precision:.2f}")
    print(f"{counted(metrics['unplaced'], 'term')} without a good suggestion: see {output / 'unplaced.txt'}")
    print(f"Review them in {output / 'report.html'}")
