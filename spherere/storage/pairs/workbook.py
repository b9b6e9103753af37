"""The sheet of an .xlsx workbook that holds the pairs or the terms."""

import io
import itertools
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any

lazy import openpyxl

from spherere.errors import InputError
from spherere.storage.pairs.grids import Row, cell_text
from spherere.storage.pairs.limits import MAX_EXPANSION, MAX_WORKBOOK_BYTES

HeaderTest = Callable[[list[str]], object]  # whether a row heads the kind of table that is sought

_SAMPLED_ROWS = 200
_SMALL_PART = 2**22
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")
# openpyxl checks nothing, and fails wherever a damaged part trips it. XML's errors are SyntaxErrors.
_DAMAGE = (SyntaxError, LookupError, ValueError, TypeError, AttributeError, OverflowError, RuntimeError)


def workbook_rows(
    source: str, stream: IO[bytes], sheet: str | None, header_tests: Sequence[HeaderTest]
) -> Iterator[Row]:
    try:
        workbook = openpyxl.load_workbook(_within_limits(source, stream), read_only=True, data_only=True)
        if sheet is not None and sheet not in workbook.sheetnames:
            raise InputError(f"{source}: has no sheet {sheet!r}, only {workbook.sheetnames}.")
        yield from _rows(workbook[sheet or _only_sheet(source, workbook, header_tests)])
    except _DAMAGE as error:
        raise InputError(f"{source}: is a damaged workbook ({error}). Save it again.") from None


def _within_limits(source: str, stream: IO[bytes]) -> IO[bytes]:
    content = io.BytesIO()
    while content.write(stream.read(2**20)):
        if content.tell() > MAX_WORKBOOK_BYTES:
            raise InputError(f"{source}: is over {MAX_WORKBOOK_BYTES >> 20} MB. Save it as CSV.")
    archive = zipfile.ZipFile(content)
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(f"{source}: is an archive but no .xlsx workbook. Save it as .xlsx or CSV.")
    for part in archive.infolist():
        if part.file_size > max(_SMALL_PART, MAX_EXPANSION * part.compress_size):
            raise InputError(
                f"{source}: unpacks to {part.file_size >> 20:,} MB, over {MAX_EXPANSION} times its size. "
                "Save it as CSV."
            )
    return content


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers state a wrong size
    for number, cells in enumerate(sheet.iter_rows(), 1):
        # A workbook writes what XML cannot hold as _xHHHH_, and openpyxl leaves it so.
        yield (
            number,
            [
                "" if cell.data_type == "e" else _ESCAPED.sub(_unescaped, cell_text(cell.value))
                for cell in cells
            ],
        )


def _unescaped(found: re.Match[str]) -> str:
    return chr(int(found[1], 16))


def _only_sheet(source: str, workbook: Any, header_tests: Sequence[HeaderTest]) -> str:
    heads = {
        sheet.title: [cells for _, cells in itertools.islice(_rows(sheet), _SAMPLED_ROWS)]
        for sheet in workbook.worksheets
        if sheet.sheet_state == "visible"
    }
    headed = ([name for name, head in heads.items() if any(map(test, head))] for test in header_tests)
    tables = [name for name, head in heads.items() if any(sum(map(bool, row)) > 1 for row in head)]
    filled = [name for name, head in heads.items() if any(map(any, head))]
    choices = next(filter(None, headed), None) or tables or filled or list(heads)[:1]
    if len(choices) > 1:
        raise InputError(f"{source}: sheets {choices} could each be the one to read. Use --sheet.")
    return choices[0]
