"""What the commands share: their config, and tables on stdout."""

import argparse
from collections.abc import Sequence
from typing import Any

lazy from tabulate import tabulate

from spherere.config import Config
from spherere.inference.files import open_model
from spherere.settings import load_config, parse_assignments
from spherere.storage.location import Location
lazy from spherere.model import Model


def config_from(options: argparse.Namespace, base: Config | None = None) -> Config:
    given = vars(options)
    settings = parse_assignments(given.get("set", []))
    settings |= {
        key.removeprefix("config."): value for key, value in given.items() if key.startswith("config.")
    }
    return load_config(given.get("preset"), given.get("config"), settings, base)


def model_from(options: argparse.Namespace) -> Model:
    files = open_model(Location.of(options.model))
    return Model(files, config_from(options, files.config))


def format_table(rows: Sequence[Sequence[Any]], left: int = 1) -> str:
    """The first `left` columns are aligned left and the rest right."""

    def text(cell: Any) -> str:
        if isinstance(cell, float):
            return f"{cell:.3f}"
        # A term must not move a terminal's cursor.
        return (
            f"{cell:,}"
            if isinstance(cell, int)
            else "".join(c if c.isprintable() else " " for c in str(cell))
        )

    return tabulate(
        [list(map(text, row)) for row in rows],
        tablefmt="plain",
        colglobalalign="right",
        colalign=["left"] * min(left, len(rows[0])) if rows else None,
        disable_numparse=True,  # 007 and 1e5 are terms
        preserve_whitespace=True,
    )


def format_scores(scores: dict[str, Any], total: str = "weighted") -> str:
    columns = ("precision", "recall", "f1", "support")
    rows = [*scores["relations"].items(), (total, scores)]
    return format_table(
        [("relation", *columns), *((name, *(row[column] for column in columns)) for name, row in rows)]
    )
