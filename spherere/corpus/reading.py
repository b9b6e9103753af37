"""From plain text, JSON Lines and Parquet to passages: paragraphs on one line each."""

import itertools
import json
import re
import unicodedata
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple

import pyarrow.parquet as pq

from spherere.errors import InputError
from spherere.storage.location import Location
from spherere.storage.pairs.formats import magic_of
from spherere.storage.pairs.streams import is_packed, read_each
from spherere.storage.pairs.text import numbered_lines, text_blocks

MAX_LINE = 10_000_000  # characters; a record may hold a whole book
USUAL_FIELDS = (
    "title",
    "abstract",
    "summary",
    "description",
    "text",
    "content",
    "contents",
    "body",
    "sentence",
)
_NOT_TEXT = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".epub", ".xlsx", ".pptx", ".html", ".htm")
_DOCUMENT_MARK = re.compile(r"<doc [^>]*>$|</doc>$")  # WikiExtractor's
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_WRAPPED = range(45, 133)  # how long a line is that was broken to fit a page
_LONGEST_JOINED, _ROWS = 20_000, 64


class Passage(NamedTuple):
    source: str
    line: int  # at which it starts, or its record's line or row
    text: str  # empty for a record that has none


def read_passages(location: Location, fields: Sequence[str], encoding: str | None) -> Generator[Passage]:
    return read_each(location, partial(_passages, fields=fields, encoding=encoding))


def _passages(
    source: str, stream: IO[bytes], fields: Sequence[str], encoding: str | None
) -> Iterator[Passage]:
    magic, name = magic_of(stream), PurePosixPath(source.lower())
    suffix = (name.with_suffix("") if is_packed(source) else name).suffix
    if suffix in _NOT_TEXT or magic == b"%PDF":
        raise InputError(
            f"{source}, line 1: is not plain text, JSON Lines or Parquet. Save its text as .txt."
        )
    if magic == b"PAR1":
        yield from _of_records(source, "row", _rows(stream, fields), fields)
        return
    blocks = text_blocks(source, stream, magic, encoding, MAX_LINE)
    lines: Iterator[tuple[int, str]] = (line for block in blocks for line in numbered_lines(block))
    head = list(itertools.islice(itertools.dropwhile(lambda line: line[1].isspace(), lines), 1))
    lines = itertools.chain(head, lines)
    if suffix in (".json", ".jsonl", ".ndjson") or (head and re.match(r'\s*\{\s*"', head[0][1])):
        records = ((number, _record(source, number, line)) for number, line in lines if not line.isspace())
        yield from _of_records(source, "line", records, fields)
    else:
        yield from (Passage(source, *paragraph) for paragraph in _paragraphs(lines))


def _paragraphs(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Joins the lines of a sentence that was wrapped."""
    first, text, is_open = 0, "", False
    for number, raw in lines:
        line = raw.strip()
        if line.startswith("<") and _DOCUMENT_MARK.match(line):
            line = ""
        if is_open and line and len(text) < _LONGEST_JOINED:
            text = text[:-1] + line if text[-1] == "-" and line[0].islower() else f"{text} {line}"
        else:
            if text:
                yield first, _plain(text)
            first, text = number, line
        is_open = len(line) in _WRAPPED and line[-1] not in ".!?。！？"
    if text:
        yield first, _plain(text)


def _plain(text: str) -> str:
    if text.isascii():
        return text
    return _LIGATURE.sub(
        lambda found: unicodedata.normalize("NFKC", found[0]), unicodedata.normalize("NFC", text)
    )


def _record(source: str, number: int, line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{source}, line {number}: is not JSON Lines, one object a line ({error})."
        ) from None
    if not isinstance(record, dict):
        raise InputError(f"{source}, line {number}: is not a JSON object. Write one object on each line.")
    return record


def _rows(stream: IO[bytes], fields: Sequence[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
    batches = file.iter_batches(_ROWS, columns=_text_fields(file.schema_arrow.names, fields) or None)
    return enumerate((*batch.to_pylist() for batch in batches), 1)


def _text_fields(names: Sequence[str], fields: Sequence[str]) -> list[str]:
    if fields:
        return [name for name in names if name in fields]
    return list(names) if len(names) == 1 else [name for name in names if name.lower() in USUAL_FIELDS]


def _of_records(
    source: str, unit: str, records: Iterator[tuple[int, dict[str, Any]]], fields: Sequence[str]
) -> Iterator[Passage]:
    for number, record in records:
        if not (names := _text_fields(list(record), fields)):
            raise InputError(
                f"{source}, {unit} {number}: has no {' or '.join(fields) or 'field of text'}, only "
                f"{', '.join(record) or 'braces'}. Name the text's with --set corpus.fields=NAME."
            )
        texts = [*_texts(record[name], f"{source}, {unit} {number}: its {name}") for name in names]
        paragraphs = [*_paragraphs(enumerate(text.splitlines())) for text in texts] or [(0, "")]
        yield from (Passage(source, number, text) for _, text in paragraphs)


def _texts(value: Any, where: str) -> list[str]:
    texts = [text for text in (value if isinstance(value, list) else [value]) if text is not None]
    for text in texts:
        if not isinstance(text, str):
            raise InputError(f"{where} is not text. Name the text's field with --set corpus.fields=NAME.")
        if len(text) > MAX_LINE:
            raise InputError(f"{where} is over {MAX_LINE:,} characters long.")
        if not text.isascii() and re.search("[\ud800-\udfff]", text):
            raise InputError(f"{where} holds half of a surrogate pair, which is no character.")
    return texts
