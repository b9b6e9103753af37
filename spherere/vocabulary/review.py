"""The review sheet: the best suggestions per new term, with columns for a person's decision."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
lazy from openpyxl import Workbook
lazy from openpyxl.cell import WriteOnlyCell
lazy from openpyxl.styles import Font
lazy from openpyxl.worksheet.datavalidation import DataValidation

from spherere.errors import InputError
from spherere.method.arrays import rank_in_group
from spherere.storage.location import Location
from spherere.storage.pairs.spreadsheet import guarded
from spherere.vocabulary.results import REVIEW_HEADER

_MAX_WORKBOOK_ROWS = 2**20 - 1
_WIDTHS = (26, 26, 14, 26, 11, 36, 14, 26, 60, 60, 20, 20)
# What XML cannot hold, a workbook writes as _xHHHH_; so too the start of a text that looks like that.
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


def review_rows(suggestions: pa.Table, terms: pa.Table | None, per_term: int) -> list[list[Any]]:
    """A concept's labels stand together, the preferred one first, and the surest concepts come first.

    `suggestions` are in order of confidence. Results of format 1 have no `terms`, paths or ids.
    """
    numbers = suggestions["term"].combine_chunks().dictionary_encode().indices.to_numpy()
    best = np.flatnonzero(rank_in_group(numbers, np.arange(len(numbers))) < per_term)
    rows = suggestions.take(best[np.argsort(numbers[best], kind="stable")]).to_pylist()
    about = {row["term"]: row for row in terms.to_pylist()} if terms is not None else {}
    groups: dict[tuple[str | None, str], list[dict[str, Any]]] = {}
    for row in rows:
        term = about.get(row["term"], {})
        groups.setdefault((term.get("concept_id"), term.get("concept") or row["term"]), []).append(row)
    return [
        _cells(row, about.get(row["term"], {}).get("definition"))
        for (_, preferred), group in groups.items()
        for row in sorted(group, key=lambda row: row["term"] != preferred)
    ]


def _cells(row: dict[str, Any], definition: str | None) -> list[Any]:
    cells = {name.replace("_", " "): cell for name, cell in row.items()} | {
        "new term": row["term"],
        "confidence": round(row["confidence"], 3),
        "supported by": "; ".join([*(row["supported_by"] or ()), *filter(None, [row.get("sentence")])]),
        "definition": definition,
    }
    return ["" if cells.get(name) is None else cells[name] for name in REVIEW_HEADER]


def write_review(rows: list[list[Any]], relations: Sequence[str], file: Location) -> None:
    if file.name.lower().endswith(".xlsx"):
        file.write_bytes(_workbook(rows, relations))
        return
    text = io.StringIO()
    csv.writer(text).writerows(
        [REVIEW_HEADER, *([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)]
    )
    file.write_bytes(text.getvalue().encode("utf-8-sig"))  # Excel needs the mark to read UTF-8


def _workbook(rows: list[list[Any]], relations: Sequence[str]) -> bytes:
    if len(rows) > _MAX_WORKBOOK_ROWS:
        raise InputError(f"{len(rows):,} rows do not fit a workbook. Lower --per-term, or write a .csv file.")
    workbook = Workbook(write_only=True)
    sheet, choices = workbook.create_sheet("review"), workbook.create_sheet("choices")
    choices.sheet_state, sheet.freeze_panes = "hidden", "B2"
    for letter, width in zip("ABCDEFGHIJKL", _WIDTHS, strict=True):
        sheet.column_dimensions[letter].width = width

    def cell(value: Any, bold: bool = False) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value))
        text.data_type, text.number_format = "s", "@"  # or =1+1 would be a formula
        if bold:
            text.font = Font(bold=True)
        return text

    for choice in ("accept", "reject", *relations):
        choices.append([cell(choice)])
    # It offers choices and refuses nothing: a usual name that is not among them is read too.
    menu = DataValidation(type="list", formula1=f"choices!$A$1:$A${len(relations) + 2}", allow_blank=True)
    menu.add(f"G2:G{len(rows) + 2}")
    sheet.data_validations.append(menu)
    sheet.append([cell(name, bold=True) for name in REVIEW_HEADER])
    for row in rows:
        sheet.append([cell(value) for value in row])
    workbook.save(content := io.BytesIO())
    return content.getvalue()
