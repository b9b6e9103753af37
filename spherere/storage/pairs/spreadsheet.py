"""What spreadsheets do to the cells of a text file, and the guard that keeps a term as text in one."""

import re

import pyarrow as pa
import pyarrow.compute as pc

# A formula, a number or a date, a truth value, an error, or the guard itself.
_AT_RISK = r"[=+\-@\t\r'#.0-9]|(?i:true|false)$"
GUARD = f"^'({_AT_RISK})"
FORMULA_GUARD = r"^'([=+\-@])"  # a plain list has no header to show it was guarded, and '70s is a term
# Excel's errors in English and in other languages, Google Sheets' and LibreOffice's.
_ERROR = r"^(#(N/A|N/D|N/B|NV|Н/Д|GETTING_DATA|DIV/0!|[¡¿]?\p{Lu}[\p{Lu}/0_]+[!?])|Err:\d{3})$"


def guarded(text: str) -> str:
    return f"'{text}" if re.match(_AT_RISK, text) else text


def as_typed(cells: pa.ChunkedArray, guard: str | None) -> pa.ChunkedArray:
    """An error such as #N/A becomes a missing cell, and the guard comes off."""
    if pc.any(pc.or_(pc.starts_with(cells, "#"), pc.starts_with(cells, "Err:"))).as_py():
        cells = pc.replace_substring_regex(cells, _ERROR, "")
    return pc.replace_substring_regex(cells, guard, r"\1") if guard else cells
