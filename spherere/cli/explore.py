"""`spherere similar` and `spherere report`."""

import argparse
import json
from collections.abc import Collection

from spherere.cli.common import format_table, model_from
from spherere.errors import InputError
from spherere.inference.files import open_model
from spherere.storage.location import Location
from spherere.storage.output import SAMPLE, OutputFolder
from spherere.storage.pairs import read_table
from spherere.storage.predictions import read_parquet
from spherere.storage.targets import checked_target
lazy from spherere.evaluation.report import write_report
lazy from spherere.vocabulary.page import draw_page
lazy from spherere.vocabulary.results import CONCEPTS_FILE, SUGGESTIONS_FILE, TERMS_FILE


def similar(options: argparse.Namespace) -> None:
    model = model_from(options)
    among = read_table(options.pairs, model.config.input, labelled=False) if options.pairs else None
    pairs = model.similar(
        options.subject,
        options.object,
        count=options.count,
        share_terms=not options.no_shared_terms,
        among=among,
    )
    if options.json:
        print(json.dumps([pair._asdict() for pair in pairs], indent=1, ensure_ascii=False))
    else:
        rows = [(*pair[:3], "labelled" if pair.labelled else "predicted", pair.similarity) for pair in pairs]
        print(format_table([("subject", "object", "relation", "source", "similarity"), *rows], left=4))


def report(options: argparse.Namespace) -> None:
    root = Location.of(options.folder)
    manifest = OutputFolder(root).manifest()
    if manifest.get("job") not in ("run", "predict", "discover"):
        raise InputError(f"{root}: is not the output folder of `run`, `predict` or `discover`.")
    target = root / "report.html"
    if options.output and Location.of(options.output) != target:
        target = checked_target("--output", options.output, [])
    if manifest["job"] == "discover":
        target.write_bytes(_review_page(root, manifest["files"]))
    else:
        url = options.model or (root.url if manifest["job"] == "run" else manifest["model"])
        model = open_model(Location.of(url))
        write_report((root / "metrics.json").read_json(), read_parquet(root / SAMPLE), model, target)
    if not target.is_stdout:
        print(target)


def _review_page(root: Location, published: Collection[str]) -> bytes:
    if CONCEPTS_FILE not in published:
        raise InputError(
            f"{root}: was written by an earlier spherere, which kept no tree to draw. "
            "Run `discover` again, or review these results in a sheet from `export review`."
        )
    tables = (SUGGESTIONS_FILE, TERMS_FILE, CONCEPTS_FILE)
    if missing := [name for name in (*tables, "metrics.json") if not (root / name).exists()]:
        raise InputError(f"{root}: lacks {', '.join(missing)}. Run `discover` again.")
    suggestions, terms, concepts = (read_parquet(root / name) for name in tables)
    return draw_page(suggestions, terms, concepts, (root / "metrics.json").read_json())
