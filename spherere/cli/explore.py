"""`spherere similar` and `spherere report`."""

import argparse
import json

from spherere.cli.common import format_table, model_from
from spherere.errors import InputError
from spherere.inference.files import open_model
from spherere.storage.location import Location
from spherere.storage.output import SAMPLE, OutputFolder
from spherere.storage.pairs import read_table
from spherere.storage.predictions import read_parquet
from spherere.storage.targets import checked_target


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
    from spherere.evaluation.report import write_report

    root = Location.of(options.folder)
    manifest = OutputFolder(root).manifest()
    if manifest.get("job") not in ("run", "predict"):
        raise InputError(f"{root}: is not the output folder of `run` or `predict`.")
    model = open_model(
        Location.of(options.model or (root if manifest["job"] == "run" else Location(manifest["model"])).url)
    )
    target = root / "report.html"
    if options.output and Location.of(options.output) != target:
        target = checked_target("--output", options.output, [])
    write_report((root / "metrics.json").read_json(), read_parquet(root / SAMPLE), model, target)
    if not target.is_stdout:
        print(target)
