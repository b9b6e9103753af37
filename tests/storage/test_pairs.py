import bz2
import csv
import datetime
import gzip
import json
import unicodedata
from functools import partial

import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from spherere.errors import InputError
from spherere.storage.location import Location
from spherere.storage.pairs import list_files
from spherere.storage.predictions import write_tsv
from spherere.storage.settings import Input
from spherere.storage.terms import normalise
from tests.storage.pair_files import HEADER, delimited, parquet, rows_of, save, tsv, workbook

ROWS = [
    ("crème brûlée", "dessert", "hyper"),
    ("null", "nan", "false"),
    ("78", "none", "false"),
    ('5" nail', "nail", "hyper"),
    ("salt, coarse", "parent", "hyper"),
    ("parent", "child", "antonym"),
]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return partial(save, tmp_path_factory.mktemp("pairs"))


FORMS = {
    "plain.tsv": tsv(ROWS),
    "crlf.tsv": tsv(ROWS, "\r\n"),
    "cr.tsv": tsv(ROWS, "\r"),
    "unended.tsv": tsv(ROWS).strip(),
    "bom.tsv": tsv([HEADER, *ROWS]).encode("utf-8-sig"),
    "unicode-text.txt": delimited(ROWS, delimiter="\t").encode("utf-16"),
    "big-endian.txt": ("\ufeff" + tsv(ROWS)).encode("utf-16-be"),
    "semicolons.csv": "sep=;\n" + delimited(ROWS, delimiter=";"),
    "quoted.csv": delimited(ROWS, quoting=csv.QUOTE_ALL),
    "quoted.tsv": delimited(ROWS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "blanks.tsv": "\n" + tsv(ROWS, "\t\t\n\n\t\t\n"),
    "spaces.tsv": tsv([[f" {cell}\xa0" for cell in row] for row in ROWS]),
    "title.csv": delimited([("Our thesaurus", "", ""), (), ("Term 1", "Term 2", "Relation type"), *ROWS]),
    "reordered.tsv": tsv(
        [("id", "label", "Relation", "word2", "word1"), *(("7", "True", *row[::-1]) for row in ROWS)]
    ),
    "notes.tsv": delimited([(*HEADER, "note"), *((*row, "two\nlines") for row in ROWS)], delimiter="\t"),
    "joined.tsv": tsv([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "objects.jsonl": "\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in ROWS).replace(
        '"78"', "78"
    ),
    "arrays.jsonl": "\n".join(map(json.dumps, ROWS)),
    "pairs.tsv.gz": gzip.compress(tsv(ROWS).encode()),
    "pairs.csv.bz2": bz2.compress(delimited(ROWS).encode()),
    "pairs.parquet": parquet(("head", "tail", "label"), ROWS),
    "pairs.xlsx": workbook([("Read me",)], [("Title",), HEADER, *ROWS[:2], (78, "none", False), *ROWS[3:]]),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(saved, name):
    assert rows_of(saved(FORMS[name], name)) == ROWS


CELL = st.text(st.sampled_from("ab \"',;\t\n=é锚#|"), min_size=1, max_size=6).map(
    lambda text: f"x{text}y"[len(text) % 2 :].strip()
)
TABLE = st.lists(st.tuples(CELL, CELL, st.sampled_from(["hyper", "false"])), min_size=1, max_size=8)


@given(TABLE, st.sampled_from(",;"))
def test_any_csv_reads_back(saved, rows, delimiter):
    assert rows_of(saved(delimited([HEADER, *rows], delimiter=delimiter), "any.csv")) == rows


@given(TABLE)
@example([("x;\ty", "x\n\ty", "hyper")])
def test_the_tsv_that_jobs_write_reads_back(saved, tmp_path_factory, rows):
    file = Location.of(tmp_path_factory.getbasetemp() / "written.tsv")
    write_tsv([pa.table(list(zip(*rows, strict=True)), HEADER)], file)
    assert rows_of(saved(file.read_bytes(), "any.tsv")) == rows


@given(st.binary(max_size=200), st.sampled_from([b"", b"PAR1", b"PK\x03\x04", b'{"a', b"a\tb\tc\n"]))
def test_any_bytes_are_pairs_or_a_message(saved, content, start):
    try:
        fine = all(map(all, rows_of(saved(start + content))))
    except InputError as error:
        fine = "pairs.txt" in str(error)
    assert fine


def test_stray_quote_marks_swallow_no_rows(saved):
    rows = [('"tis', "is", "syn"), ("cat", "dog", "coord"), ('inch"', "unit", "hyper")]
    assert rows_of(saved(tsv(rows))) == rows


def test_terms_that_look_like_column_names_stay_data(saved):
    rows = [("subject", "object", "antonym"), ("parent", "child", "antonym"), ("a", "b", "random")]
    assert rows_of(saved(tsv(rows))) == rows


def test_columns_serve_other_layouts_with_or_without_labels(saved):
    text = tsv([("1", x, relation, y, "note") for x, y, relation in ROWS])
    assert rows_of(saved(text), columns="_,subject,relation,object") == ROWS
    assert rows_of(saved("dog\tanimal\n"), labelled=False, columns="subject,relation,object") == [
        ("dog", "animal", None)
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (tsv([HEADER]), "is empty"),
        ("a\tb\thyper\n\nc\td\n", "line 3: the row is short, it has no relation"),
        ("a\tb\thyper\nc\n", "line 2: the row is short, it has no object"),
        ("a\t\thyper\n", "line 1: the row is short, it has no object"),
        ("a,b,hyper\nsalt, coarse,b,hyper\n", "line 2: has 4 cells where 3"),
        ('a,b,hyper\n"c,d,hyper\ne,f,hyper\n', "line 2: a quoted cell is not closed"),
        (tsv([(x, relation, y) for x, y, relation in ROWS]), "--columns subject,relation,object"),
        (tsv([(f"x{at}", "mine", f"y{at}") for at in range(20)]), "--columns subject,relation,object"),
        ("1\ta\thyper\tb\n", "has 4 columns and no header"),
        ("a" * 501 + "\tb\thyper\n", "line 1: the subject is over 500 characters"),
        ("a" * 200_000, "line 1: is over 100,000 characters"),
        ('{"subject": "a", "object": "b", "relation": "c"}\n{oops\n', "line 2: is not JSON"),
        (b"a\tb\thyper\n" * 110_000 + b"caf\xe9\tb\thyper\n", "line 110001: is not utf-8 text"),
        (workbook([HEADER, (datetime.date(2020, 3, 1), "gene", "hyper")]), "line 2: the subject is a date"),
        (workbook([HEADER, *ROWS], [HEADER, *ROWS]), "Use --sheet"),
        (FORMS["pairs.parquet"][:-20], "is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "...",
)
def test_bad_input_names_its_line_and_cause(saved, content, message):
    with pytest.raises(InputError, match=rf"pairs\.txt.*{message}"):
        rows_of(saved(content))


def test_folders_and_globs_are_read_in_order_without_hidden_files_or_the_output(tmp_path):
    for name in ("b.tsv", "a [1].tsv", "sub/c.tsv", "_SUCCESS", ".DS_Store", "~$a.xlsx", "out/d.tsv"):
        Location.of(tmp_path / name).write_bytes(b"x\ty\n")

    def names(url):
        return [file.location.name for file in list_files([str(url)], Location.of(tmp_path / "out"))]

    assert names(tmp_path) == ["a [1].tsv", "b.tsv", "c.tsv"]
    assert names(tmp_path / "*.tsv") == ["a [1].tsv", "b.tsv"]
    assert names(tmp_path / "a [1].tsv") == ["a [1].tsv"]


def test_spellings_of_a_term_are_one_term():
    spellings = ["crème brûlée", "crème_brûlée", unicodedata.normalize("NFD", "crème  brûlée")]
    assert set(map(normalise, spellings)) == {"crème brûlée"}
    assert [
        normalise(term, Input(strip_suffix=True)) for term in ("dog-n", "hot_dog.n.01", "x-ray", "-n")
    ] == [
        "dog",
        "hot dog",
        "x-ray",
        "-n",
    ]
