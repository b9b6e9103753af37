"""Encodings, delimiters, archives, damage and limits."""

import bz2
import csv
import errno
import gzip
import io
import tracemalloc
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spherere.errors import InputError
from spherere.storage.location import Location
from spherere.storage.pairs import delimited as parser
from spherere.storage.pairs import read_batches, read_table, text
from spherere.storage.pairs.grids import rows_of as grid_rows
from spherere.storage.pairs.spreadsheet import guarded
from spherere.storage.settings import Input
from tests.storage.pair_files import (
    HEADER,
    delimited,
    parquet,
    rows_of,
    save,
    tsv,
    workbook,
    zipped,
)

ROWS = [("poodle", "dog", "hyper"), ("hot", "cold", "antonym")]


@pytest.mark.parametrize(
    ("term", "encoding"),
    [("żółw", "cp1250"), ("σκύλος", "cp1253"), ("café", "mac_roman"), ("café", "cp1252")],
)
def test_text_that_is_not_unicode_needs_its_encoding(tmp_path, term, encoding):
    rows = [*ROWS, (term, "thing", "hyper")]
    file = save(tmp_path, tsv(rows).encode(encoding))
    with pytest.raises(InputError, match=r"line 3: is not utf-8 text.*--encoding"):
        rows_of(file)
    assert rows_of(file, encoding=encoding) == rows


def test_one_stray_byte_is_named_by_its_line(tmp_path):
    with pytest.raises(InputError, match="line 401: is not utf-8 text"):
        rows_of(save(tmp_path, "café\tboisson\thyper\n".encode() * 400 + b"for\xeat\tlieu\thyper\n"))


def test_a_codec_that_gives_no_text_is_named(tmp_path):
    with pytest.raises(InputError, match="--encoding base64: is not an encoding of text"):
        rows_of(save(tmp_path, tsv(ROWS)), encoding="base64")


def test_spaces_separate_cells_where_every_row_has_as_many_words(tmp_path):
    scored = save(tmp_path, "WORD1 WORD2 SCORE\npoodle dog 5.5\nhot   cold 0.5 \n")
    assert rows_of(scored, False) == [("poodle", "dog", None), ("hot", "cold", None)]
    assert rows_of(save(tmp_path, '"hot dog" food hyper\n')) == [("hot dog", "food", "hyper")]
    with pytest.raises(InputError, match=r"line 1: the row is short.*as many words"):
        rows_of(save(tmp_path, "poodle dog\nsports car vehicle\n"), False)
    with pytest.raises(InputError, match="line 301: has 3 words where the rows above have 2"):
        rows_of(save(tmp_path, "poodle dog\n" * 300 + "sports car vehicle\n"), False)


def test_another_delimiter_is_named(tmp_path):
    file = save(tmp_path, "poodle:dog:hyper\nhot:cold:antonym\n")
    with pytest.raises(InputError, match="--delimiter"):
        rows_of(file)
    assert rows_of(file, delimiter=":") == ROWS


def test_every_file_of_a_zip_is_read_with_its_own_layout(tmp_path):
    members = {
        "d/": "",
        "d/b.csv": delimited([HEADER[::-1], *(row[::-1] for row in ROWS)]),
        "d/a.tsv.gz": gzip.compress(tsv(ROWS).encode()),
        "d/c.xlsx": workbook(ROWS),
        "d/d.parquet": parquet(HEADER, ROWS),
        "d/README.txt": "Our pairs.",
        "__MACOSX/d/._b.csv": b"\0\5",
    }
    assert rows_of(save(tmp_path, zipped(members), "pairs.zip")) == ROWS * 4
    with pytest.raises(InputError, match=r"pairs\.zip/e\.tsv, line 3: the row is short"):
        rows_of(save(tmp_path, zipped(members | {"e.tsv": tsv([*ROWS, ("a",)])}), "pairs.zip"))


def with_sheet(change):
    archive = zipfile.ZipFile(io.BytesIO(workbook([HEADER, *ROWS])))
    parts = {name: archive.read(name) for name in archive.namelist()}
    return zipped(parts | {"xl/worksheets/sheet1.xml": change(parts["xl/worksheets/sheet1.xml"])})


FAULTY = {
    "cut.xlsx": (lambda: with_sheet(lambda xml: xml[:-40]), "is a damaged workbook"),
    "index.xlsx": (lambda: with_sheet(lambda xml: xml.replace(b'r="A2"', b'r="?"')), "is a damaged workbook"),
    "bare.xlsx": (lambda: zipped({"xl/workbook.xml": ""}), "is a damaged workbook"),
    "deep.jsonl": (
        lambda: '{"subject":' + "[" * 99_000,
        "line 1: is nested too deeply",
    ),
    "plain.gz": (lambda: tsv(ROWS), "is damaged"),
    "plain.bz2": (lambda: tsv(ROWS), "is damaged"),
    "plain.xz": (lambda: tsv(ROWS), "is damaged"),
    "cut.gz": (lambda: gzip.compress(tsv(ROWS).encode())[:-9], "is damaged"),
    "cut.zip": (lambda: zipped({"a.tsv": tsv(ROWS)})[:-30], "is damaged"),
    "tiny.zip": (lambda: "PK", "is damaged"),
    "pages.parquet": (lambda: b"PAR1" + b"\xff" * 40 + parquet(HEADER, ROWS)[44:], "is damaged"),
    "huge-cell.xlsx": (
        lambda: with_sheet(lambda xml: xml.replace(b"</sheetData>", b" " * 30_000_000)),
        "over 100 times its size",
    ),
    "huge-cell.parquet": (lambda: parquet(HEADER, [("a" * 30_000_000, "b", "c")]), "over 100,000 bytes each"),
    "huge-line.gz": (lambda: gzip.compress(b"a" * 30_000_000), "line 1: is over 100,000 characters"),
    "blank.zip": (lambda: zipped({"a.tsv": "\n" * 20_000_000}), "line 1: over 1,048,576 blank rows"),
    "commas.gz": (
        lambda: gzip.compress(b"a,b,c\n" + b",,\n" * 5_000_000),
        "line 2: over 1,048,576 blank rows",
    ),
    "wide.tsv": (lambda: "a\t" * 2000, "line 1: has over 1,000 columns"),
}


@pytest.mark.parametrize("name", FAULTY)
def test_damaged_or_expanding_input_gets_one_message_in_little_memory(tmp_path, name):
    content, message = FAULTY[name]
    file = save(tmp_path, content(), name)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=f"{name}.*{message}"):
            rows_of(file)
        assert tracemalloc.get_traced_memory()[1] < 25_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("code", [errno.EIO, errno.EBUSY, None])
@pytest.mark.parametrize("name", ["pairs.tsv", "pairs.bz2", "pairs.zip", "pairs.parquet"])
def test_a_fault_of_the_storage_is_not_bad_input(tmp_path, monkeypatch, name, code):
    content = {
        "pairs.tsv": tsv(ROWS).encode(),
        "pairs.bz2": bz2.compress(tsv(ROWS).encode()),
        "pairs.zip": zipped({"a.tsv": tsv(ROWS)}),
        "pairs.parquet": parquet(HEADER, ROWS * 9000, use_dictionary=False, compression="none"),
    }[name]

    class Failing(io.BytesIO):
        def read(self, size=-1):
            if self.tell() + size >= len(content):
                raise OSError(code, "Slow down")
            return super().read(size)

    monkeypatch.setattr(Location, "open", lambda self: Failing(content))
    with pytest.raises(OSError, match="Slow down"):
        rows_of(save(tmp_path, content, name))


def test_a_missing_file_is_bad_input(tmp_path):
    with pytest.raises(InputError, match=r"gone\.tsv: cannot be read"):
        next(read_batches(Location.of(tmp_path / "gone.tsv"), Input(), labelled=False))


@given(
    st.lists(st.lists(st.text('a ",\t', max_size=4), max_size=3), min_size=1, max_size=3),
    st.sampled_from(",\t"),
)
def test_arrow_and_the_row_parser_agree(rows, delimiter):
    block = 7, "".join(delimiter.join(row) + "\n" for row in rows)

    def parsed(width):
        try:
            grids = list(parser.delimited_grids("", iter([block]), delimiter, width))
        except InputError as error:
            return str(error)
        return [row for grid in grids for row in grid_rows(grid) if any(row[1])]

    if parser._regular_grid(block, delimiter, 2) is not None:
        assert parsed(2) == parsed(2000)  # too wide for Arrow to be tried


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_lines_and_batches_do_not_depend_on_where_blocks_end(tmp_path, monkeypatch, delimiter, quoting):
    monkeypatch.setattr(text, "_BLOCK", 100)
    content, expected = delimited([HEADER], delimiter=delimiter), []
    for at in range(250):
        row = (f"two\nlines {at}" if at % 70 == 9 else f'{at}" nail', "nail", "hyper")
        expected.append(dict(zip(("line", *HEADER), (content.count("\n") + 1, *row), strict=True)))
        content += delimited([row], delimiter=delimiter, quoting=quoting) + "\n" * (at % 7 == 0)
    batches = list(read_batches(Location.of(save(tmp_path, content)[0]), Input(), labelled=True, rows=100))
    assert [batch.to_pylist() for batch in batches] == [expected[:100], expected[100:200], expected[200:]]


def test_the_guard_comes_off_suggestions_alone(tmp_path):
    terms = ["=1+1", "-ism", "'70s", "4WD", "#N/A", "'tis"]
    rows = [(guarded(term), "thing", "hyper", "0.9") for term in terms]
    ours = save(tmp_path, tsv([(*HEADER, "confidence"), *rows]))
    assert read_table(ours, Input(), labelled=True)["subject"].to_pylist() == terms
    assert rows_of(save(tmp_path, tsv([(*HEADER, "note"), *rows]))) == [row[:3] for row in rows]
