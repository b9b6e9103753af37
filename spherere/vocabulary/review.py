"""The review sheet: the best suggestions per new term, with a column for a person's decision."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from spherere.errors import InputError
from spherere.method.arrays import rank_in_group
from spherere.storage.location import Location
from spherere.storage.pairs.spreadsheet import guarded

HEADER = ("new term", "subject", "relation", "object", "confidence", "supported by", "decision")
_MAX_WORKBOOK_ROWS = 2**20 - 1
_WIDTHS = (26, 26, 14, 26, 11, 44, 14)
# What XML cannot hold, a workbook writes as _xHHHH_; so too the start of a text that looks like that.
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


def review_rows(suggestions: pa.Table, per_term: int) -> list[list[Any]]:
    """`suggestions` are in order of confidence, and so are the terms of the sheet."""
    terms = suggestions["term"].combine_chunks().dictionary_encode().indices.to_numpy()
    best = np.flatnonzero(rank_in_group(terms, np.arange(len(terms))) < per_term)
    return [
        [
            row["term"],
            row["subject"],
            row["relation"],
            row["object"],
            round(row["confidence"], 3),
            "; ".join(row["supported_by"]),
            "",
        ]
        for row in suggestions.take(best[np.argsort(terms[best], kind="stable")]).to_pylist()
    ]


def write_review(rows: list[list[Any]], relations: Sequence[str], file: Location) -> None:
    if file.name.lower().endswith(".xlsx"):
        file.write_bytes(_workbook(rows, relations))
        return
    text = io.StringIO()
    csv.writer(text).writerows(
        [HEADER, *([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)]
    )
    file.write_bytes(text.getvalue().encode("utf-8-sig"))  # Excel needs the mark to read UTF-8


def _workbook(rows: list[list[Any]], relations: Sequence[str]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.worksheet.datavalidation import DataValidation

    if len(rows) > _MAX_WORKBOOK_ROWS:
        raise InputError(f"{len(rows):,} rows do not fit a workbook. Lower --per-term, or write a .csv file.")
    workbook = Workbook(write_only=True)
    sheet, choices = workbook.create_sheet("review"), workbook.create_sheet("choices")
    choices.sheet_state, sheet.freeze_panes = "hidden", "A2"
    for letter, width in zip("ABCDEFG", _WIDTHS, strict=True):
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
    menu = DataValidation(type="list", formula1=f"choices!$A$1:$A${len(relations) + 2}", allow_blank=True)
    menu.add(f"G2:G{len(rows) + 2}")
    sheet.data_validations.append(menu)
    sheet.append([cell(name, bold=True) for name in HEADER])
    for row in rows:
        sheet.append([cell(value) for value in row])
    workbook.save(content := io.BytesIO())
    return content.getvalue()
