"""Tells a file's format by its content."""

import itertools
import re
from collections.abc import Callable, Sequence
from typing import IO

from spherere.errors import InputError
from spherere.storage.pairs.delimited import delimited_grids
from spherere.storage.pairs.delimiters import usual_width
from spherere.storage.pairs.grids import HEAD_ROWS, Contents, grids_of
from spherere.storage.pairs.json_lines import json_contents
from spherere.storage.pairs.parquet import open_parquet, parquet_grids
from spherere.storage.pairs.text import numbered_lines, text_blocks
from spherere.storage.pairs.workbook import HeaderTest, workbook_rows
from spherere.storage.settings import Input
from spherere.storage.vocabularies.syntax import Syntax, syntax_of

_SAMPLED_LINES = 200


def is_parquet(stream: IO[bytes]) -> bool:
    return magic_of(stream) == b"PAR1"


def published_syntax(source: str, stream: IO[bytes], settings: Input) -> Syntax | None:
    """With `--columns`, lines of three IRIs are pairs, whatever their predicates."""
    syntax = syntax_of(source, stream)
    return None if syntax == "triples" and settings.columns else syntax


def table_contents(
    source: str,
    stream: IO[bytes],
    settings: Input,
    header_tests: Sequence[HeaderTest],
    find_delimiter: Callable[[list[str]], str],
) -> Contents:
    """As `contents_of`, or every column of a Parquet file."""
    if not is_parquet(stream):
        return contents_of(source, stream, settings, header_tests, find_delimiter)
    file = open_parquet(source, stream)
    return Contents(parquet_grids(file, HEAD_ROWS), file.schema_arrow.names)


def contents_of(
    source: str,
    stream: IO[bytes],
    settings: Input,
    header_tests: Sequence[HeaderTest],
    find_delimiter: Callable[[list[str]], str],
) -> Contents:
    """A workbook or a text file. `header_tests` pick the sheet, and `find_delimiter` sees the first lines."""
    magic = magic_of(stream)
    if magic == b"PK\x03\x04":
        return Contents(grids_of(source, workbook_rows(source, stream, settings.sheet, header_tests)))
    if magic == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{source}: is an .xls or a locked workbook. Save it as plain .xlsx.")
    blocks = text_blocks(source, stream, magic, settings.encoding)
    if (first := next(blocks, None)) is None:
        return Contents(iter(()))
    number, text = first
    if re.match(r'\s*(\{[ \t]*"|\[[ \t]*(".*"|-?\d+(?=, *"))[ \t]*[,\]])', text):
        return json_contents(source, itertools.chain([first], blocks))
    if re.match(r"\s*(\[[ \t]*[{\[\n]|\{ *\n)", text):
        raise InputError(f"{source}: is one JSON array or object. Write JSON Lines: one pair on each line.")
    delimiter = settings.delimiter
    if hint := re.match(r'"?sep=(.)"?[ \t]*\n', text):  # Excel's own hint
        delimiter, first = delimiter or hint[1], (number, "\n" + text[hint.end() :])
    if delimiter in ('"', "\n", "\r"):
        raise InputError(f"{source}: {delimiter!r} cannot separate cells. Name another --delimiter.")
    filled = (line for _, line in numbered_lines(first) if line.strip())
    head = list(itertools.islice(filled, _SAMPLED_LINES))
    delimiter = delimiter or find_delimiter(head)
    width = usual_width(head, delimiter)[1]
    return Contents(delimited_grids(source, itertools.chain([first], blocks), delimiter, width), is_text=True)


def magic_of(stream: IO[bytes]) -> bytes:
    magic = stream.read(4)
    stream.seek(0)
    return magic
