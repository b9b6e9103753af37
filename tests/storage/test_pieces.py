"""A file that is read in pieces gives what it gives whole."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from spherere.errors import InputError
from spherere.storage.location import Location
from spherere.storage.pairs import pieces, read_batches
from spherere.storage.settings import Input

ROWS = [(f"dög {number}", f"kind{number % 97}", ("hyper", "mero")[number % 2]) for number in range(30_000)]
TSV = "".join("\t".join(row) + "\n" for row in ROWS)
TEXTS = {
    "plain.tsv": TSV,
    "unended.tsv": TSV[:-1],
    "spaced.tsv": TSV.replace("mero\n", "mero\n\n"),
    "titled.csv": "\ufeffMy pairs\r\nlabel,word2,word1\r\n"
    + "".join(f'{z},"{y}",{x}\r\n' for x, y, z in ROWS),
    "lines.jsonl": "".join(json.dumps({"object": y, "subject": x}) + "\n" for x, y, _ in ROWS),
}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    for name, value in (("PIECE_BYTES", 1000), ("PIECE_ROWS", 5000), ("_HEAD_BYTES", 1000)):
        monkeypatch.setattr(pieces, name, value)


def spans_of(file):
    spans = pieces.cut(file, file.size(), Input())
    return (
        pieces.numbered(spans, [pieces.survey(file, span) for span in spans])
        if spans and spans[0].is_text
        else spans
    )


def read(file, spans=(None,)):
    return pa.concat_tables(
        batch for span in spans for batch in read_batches(file, Input(), labelled=False, span=span)
    )


def saved(folder, name, content):
    (file := Location.of(folder / name)).write_bytes(content)
    return file


@pytest.mark.parametrize("name", TEXTS)
def test_text_by_range(tmp_path, name):
    spans = spans_of(file := saved(tmp_path, name, TEXTS[name].encode()))
    assert len(spans) > 2
    assert read(file, spans) == read(file)
    assert read(file, spans)["subject"].to_pylist() == [row[0] for row in ROWS]


def test_parquet_by_row_group(tmp_path):
    table = pa.table(list(zip(*ROWS, strict=True)), ["subject", "object", "relation"])
    pq.write_table(table, tmp_path / "pairs.parquet", row_group_size=2000)
    spans = spans_of(file := Location.of(tmp_path / "pairs.parquet"))
    assert [span.first_line for span in spans] == [1, 6001, 12_001, 18_001, 24_001]
    assert read(file, spans) == read(file)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cell.tsv", (TSV + '"two\nlines"\tb\thyper\n').encode()),
        ("old-mac.tsv", TSV.replace("\n", "\r").encode()),
        ("wide.tsv", TSV.encode("utf-16")),
        ("packed.tsv.gz", b""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_in_which_a_cut_could_split_a_row_is_read_whole(tmp_path, name, content):
    assert spans_of(saved(tmp_path, name, content)) == []


@pytest.mark.parametrize("row", [b"short\n", b"caf\xe9\tb\thyper\n", b"a\tb\tc\td\n"])
def test_a_bad_row_is_named_by_its_line_in_the_file(tmp_path, row):
    file = saved(tmp_path, "pairs.tsv", TSV.encode() + row)
    with pytest.raises(InputError, match="line 30001"):
        read(file, spans_of(file)[-1:])
