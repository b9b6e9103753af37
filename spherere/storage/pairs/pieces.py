"""Cuts a large file into pieces that tasks read side by side: Parquet by row group, and text by range."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import IO

from spherere.storage.location import Location
from spherere.storage.pairs.formats import is_parquet, published_syntax
from spherere.storage.pairs.grids import HEAD_ROWS
from spherere.storage.pairs.limits import MAX_LINE
from spherere.storage.pairs.parquet import open_parquet
from spherere.storage.pairs.streams import is_packed, read_each
from spherere.storage.settings import Input

PIECE_BYTES = 2**24
PIECE_ROWS = 500_000
_LINE_BYTES = 4 * MAX_LINE + 2
_HEAD_BYTES = 2**20  # from which the format and the delimiter are told
_NOT_PLAIN = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_BYTE_ENCODINGS = re.compile(
    r"utf-8.*|ascii|cp125\d|iso8859-\d+|mac-.*|gb.*|big5|cp93\d|shift_jis|euc_.*|koi8-."
)
_QUOTED = re.compile(rb'"[^"\n]*"')


@dataclass(frozen=True)
class Span:
    """Row groups of Parquet, or the lines of a text that start within a range of bytes."""

    is_text: bool
    start: int
    stop: int
    first_line: int = 1


@dataclass(frozen=True)
class Survey:
    lines: int
    whole_rows: bool  # no quoted cell runs over a line's end, and every line ends in \n


def cut(location: Location, size: int, settings: Input) -> list[Span]:
    """Nothing, if the file can only be read whole. A text's spans must then be `numbered`."""

    def spans(source: str, stream: IO[bytes]) -> Iterator[Span]:
        if is_parquet(stream):
            yield from _row_groups(source, stream)
        elif published_syntax(source, stream, settings):
            return
        elif _BYTE_ENCODINGS.fullmatch(settings.encoding or "utf-8"):
            head = _head(stream)
            if not head.startswith(_NOT_PLAIN):
                step = max(PIECE_BYTES, len(head))
                yield from (Span(True, start, start + step) for start in range(0, size, step))

    return [] if is_packed(location.name) else list(read_each(location, spans))


def _row_groups(source: str, stream: IO[bytes]) -> Iterator[Span]:
    metadata = open_parquet(source, stream).metadata
    start, first_line, rows = 0, 1, 0
    for group in range(metadata.num_row_groups):
        rows += metadata.row_group(group).num_rows
        if rows >= PIECE_ROWS or group + 1 == metadata.num_row_groups:
            yield Span(False, start, group + 1, first_line)
            start, first_line, rows = group + 1, first_line + rows, 0


def survey(location: Location, span: Span) -> Survey:
    (data,) = read_each(location, lambda _, stream: [_lines(stream, span)])
    has_open_quote = b'"' in data and b'"' in _QUOTED.sub(b"", data)
    return Survey(data.count(b"\n"), not has_open_quote and data.count(b"\r") == data.count(b"\r\n"))


def numbered(spans: Sequence[Span], surveys: Sequence[Survey]) -> list[Span]:
    """Nothing, if a cut could fall within a row."""
    result, line = [], 1
    for span, found in zip(spans, surveys, strict=True):
        result.append(replace(span, first_line=line))
        line += found.lines
    return result if all(found.whole_rows for found in surveys) else []


def under_head(stream: IO[bytes], span: Span) -> tuple[IO[bytes], int]:
    """A span's text below the file's first lines, which tell the layout; and how many those are."""
    head = _head(stream) if span.start else b""
    return io.BytesIO(head + _lines(stream, span)), head.count(b"\n")


def _head(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    lines, filled = [], 0
    while (filled < 2 * HEAD_ROWS or stream.tell() < _HEAD_BYTES) and (line := stream.readline(_LINE_BYTES)):
        lines.append(line)
        filled += bool(line.strip(b" \t\r\n,;|"))
    return b"".join(lines)


def _lines(stream: IO[bytes], span: Span) -> bytes:
    stream.seek(max(span.start - 1, 0))
    if span.start:
        stream.readline(_LINE_BYTES)  # the end of a line that is the span before's
    data = stream.read(max(span.stop - stream.tell(), 0))
    return data + stream.readline(_LINE_BYTES) if data and not data.endswith(b"\n") else data
