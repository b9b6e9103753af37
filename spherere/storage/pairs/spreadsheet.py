"""Keeps a term as text in a CSV review sheet, where a spreadsheet would take it for something else."""

import re

# A formula, a number or a date, a truth value, an error, or the guard itself.
_AT_RISK = r"[=+\-@\t\r'#.\d]|(?i:true|false)$"
GUARD = f"^'({_AT_RISK})"


def guarded(text: str) -> str:
    return f"'{text}" if re.match(_AT_RISK, text) else text
