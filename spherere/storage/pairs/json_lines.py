"""JSON Lines: an array or an object on each line."""

import itertools
import json
from collections.abc import Iterator
from typing import Any

from spherere.errors import InputError
from spherere.storage.pairs.grids import HEAD_ROWS, Contents, Row, cell_text, grids_of
from spherere.storage.pairs.text import Block, numbered_lines

Record = dict[str, Any] | list[Any]


def json_contents(source: str, blocks: Iterator[Block]) -> Contents:
    """The keys of the first objects name the columns."""
    lines = (line for block in blocks for line in numbered_lines(block))
    records = ((number, _record(source, number, line)) for number, line in lines if line.strip())
    head = list(itertools.islice(records, HEAD_ROWS))
    keys = list(dict.fromkeys(key for _, record in head if isinstance(record, dict) for key in record))
    rows = (_row(number, record, keys) for number, record in itertools.chain(head, records))
    return Contents(grids_of(source, rows), keys or None)


def _record(source: str, number: int, line: str) -> Record:
    try:
        record = json.loads(line, parse_int=str, parse_float=str)
    except ValueError as error:
        raise InputError(f"{source}, line {number}: is not JSON ({error}).") from None
    except RecursionError:
        raise InputError(f"{source}, line {number}: is nested too deeply to be a pair.") from None
    if not isinstance(record, dict | list):
        raise InputError(f"{source}, line {number}: is not a JSON object or array.")
    return record


def _row(number: int, record: Record, keys: list[str]) -> Row:
    return number, list(map(cell_text, map(record.get, keys) if isinstance(record, dict) else record))
