"""A layout is read where it leaves no doubt. Otherwise the option that the refusal names settles it."""

import logging
import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from spherere.errors import InputError
from spherere.storage.location import Location
from spherere.storage.pairs import check_head
from spherere.storage.pairs.memory import as_table
from spherere.storage.settings import Input
from tests.storage.pair_files import (
    HEADER,
    delimited,
    json_lines,
    parquet,
    remedies,
    rows_of,
    save,
    tsv,
    tuples,
    unlabelled,
    workbook,
)

PAIRS = [
    ("oak", "tree"),
    ("elm", "tree"),
    ("poodle", "dog"),
    ("hot", "cold"),
    ("wheel", "car"),
    ("up", "down"),
]
USUAL = [
    (*pair, label) for pair, label in zip(PAIRS, ["hyper"] * 3 + ["antonym", "mero", "antonym"], strict=True)
]
UNUSUAL = [(*pair, label) for pair, label in zip(PAIRS, ["unter"] * 3 + ["gegen"] * 3, strict=True)]
IDS = {
    "from 0": list(map(str, range(6))),
    "with gaps": ["1040", "17", "903", "55", "7", "12000"],
    "repeated": ["1", "1", "2", "2", "3", "3"],
    "dotted": [f"1.{at}" for at in range(6)],
    "codes": [f"P-{at:03}" for at in range(6)],
    "uuids": [str(uuid.uuid5(uuid.NAMESPACE_DNS, str(at))) for at in range(6)],
}
WITH_HEADER = {
    "pairs.tsv": lambda names, rows: tsv([names, *rows]),
    "pairs.csv": lambda names, rows: delimited([names, *rows]),
    "pairs.xlsx": lambda names, rows: workbook([names, *rows]),
    "pairs.parquet": parquet,
    "pairs.jsonl": json_lines,
}


def with_ids(kind, rows=PAIRS):
    return [(id_, *row) for id_, row in zip(IDS[kind], rows, strict=True)]


def in_memory(pairs, labelled=False, **settings):
    return tuples(as_table(pairs, Input(**settings), labelled=labelled))


@pytest.mark.parametrize(
    "rows", [PAIRS, USUAL, UNUSUAL, USUAL[:1], PAIRS[:1], [("Paris", "France"), ("Rome", "Italy"), *PAIRS]]
)
def test_a_clean_file_without_a_header_needs_no_option(tmp_path, rows):
    assert rows_of(save(tmp_path, tsv(rows)), False) == [(*row, None)[:3] for row in rows]


@pytest.mark.parametrize("kind", IDS)
def test_an_unnamed_column_of_ids_is_refused(tmp_path, kind):
    file = save(tmp_path, tsv(with_ids(kind)))
    if_ids, if_terms = remedies(file)
    assert rows_of(file, False, **if_ids) == unlabelled(PAIRS)
    assert rows_of(file, **if_terms) == with_ids(kind)


@pytest.mark.parametrize("name", WITH_HEADER)
@pytest.mark.parametrize("kind", IDS)
@pytest.mark.parametrize("names", [("id", "term", "candidate"), ("Nr.", "Begriff", "Oberbegriff")])
def test_a_named_column_of_ids_is_skipped(tmp_path, name, kind, names):
    file = save(tmp_path, WITH_HEADER[name](names, with_ids(kind)), name)
    assert rows_of(file, False) == unlabelled(PAIRS)


def test_the_index_that_pandas_writes_is_no_term(tmp_path):
    frame = pd.DataFrame(PAIRS, columns=["narrow", "broad"], index=[3, 5, 8, 13, 21, 34])
    file = save(tmp_path, frame.to_csv(), "pairs.csv")
    assert rows_of(file, False, **remedies(file)[0]) == unlabelled(PAIRS)
    assert rows_of(save(tmp_path, frame.to_parquet()), False) == unlabelled(PAIRS)
    assert in_memory(pd.read_csv(file[0])) == unlabelled(PAIRS)
    assert in_memory(frame.reset_index()) == unlabelled(PAIRS)


def test_ids_do_not_stand_in_for_a_missing_term(tmp_path):
    rows = with_ids("from 0", [row[1:] for row in USUAL])
    file = save(tmp_path, tsv([("id", "term", "relation"), *rows]))
    assert rows_of(file, **remedies(file)[0]) == rows


def test_ids_in_memory():
    rows = [(int(id_), *pair) for id_, *pair in with_ids("with gaps")]
    frame = pd.DataFrame(rows, columns=["id", "narrow", "broad"])
    assert in_memory(frame) == in_memory(pa.Table.from_pandas(frame)) == unlabelled(PAIRS)
    with pytest.raises(InputError, match=r'settings=\{"input.columns": "_,subject,object"\} if so'):
        in_memory(pd.DataFrame(rows))
    assert in_memory(pd.DataFrame(rows), columns="_,subject,object") == unlabelled(PAIRS)
    with pytest.raises(InputError, match=r"column 1 looks like ids.*Pass rows of"):
        in_memory(rows)


@pytest.mark.parametrize("name", WITH_HEADER)
@pytest.mark.parametrize(
    "names",
    [
        ("Begriff", "Oberbegriff", "Beziehung"),
        ("terme", "terme générique", "relation"),
        ("词1", "词2", "关系"),
        ("child", "parent", "type"),
        ("Term", "Broader Term"),
        ("Mot 1", "Mot 2"),
        ("word1", "word2"),
        ("source", "target"),
        ("hyponym", "hypernym"),
        ("Child", "Parent"),
    ],
)
def test_a_header_is_recognised(tmp_path, name, names):
    rows = UNUSUAL if len(names) == 3 else PAIRS
    file = save(tmp_path, WITH_HEADER[name](names, rows), name)
    assert rows_of(file, False) == [(*row, None)[:3] for row in rows]


@pytest.mark.parametrize(
    ("first", "rows"),
    [
        (("sana", "pari", "suhde"), UNUSUAL),
        (("sana", "pari", "suhde"), [*USUAL, ("x", "y", "rare")]),
        (("sana", "pari", "arvo"), [(*pair, f"{at}.5") for at, pair in enumerate(PAIRS)]),
        (("Alakäsite", "Yläkäsite"), PAIRS),
        (("sana_1", "sana_2"), PAIRS),
        (("term", "gloss"), PAIRS),
        (("narrow", "broad"), PAIRS),
        (("0", "1"), PAIRS),
        (("a", "b"), PAIRS),
        (("right", "left"), PAIRS),
        (("left", "right"), PAIRS),
        (("parent", "child"), PAIRS),
        (("target", "source"), PAIRS),
        (("head", "tail", "ends"), UNUSUAL),
        (("cat", "mammal", "class"), UNUSUAL),
    ],
)
def test_a_first_row_that_may_be_a_header_is_refused(tmp_path, first, rows):
    file = save(tmp_path, "\n" + tsv([first, *rows]))
    if_header, if_pair = remedies(file)
    assert rows_of(file, False, **if_pair) == [(*row, None)[:3] for row in (first, *rows)]
    assert [set(row[:2]) for row in rows_of(file, False, **if_header)] == [set(row[:2]) for row in rows]


@pytest.mark.parametrize(
    "first", [("right", "left", "opposite"), ("word", "term", "hyper"), ("kind", "type", "synonym")]
)
def test_a_labelled_pair_that_looks_like_a_header_is_read_as_written(tmp_path, first):
    assert rows_of(save(tmp_path, tsv([first, *USUAL]))) == [first, *USUAL]


def test_a_rare_first_label_is_a_label_where_its_terms_are_on_other_rows(tmp_path):
    rows = [("oak", "elm", "neben"), *UNUSUAL]
    assert rows_of(save(tmp_path, tsv(rows))) == rows


def test_a_header_over_yes_and_no_is_no_label(tmp_path):
    rows = [(*pair, str(at < 3)) for at, pair in enumerate(PAIRS)]
    assert rows_of(save(tmp_path, tsv([("word1", "word2", "is_hypernym"), *rows]))) == rows


def test_rows_above_a_header_are_not_dropped_unless_they_are_a_title(tmp_path):
    rows = [*USUAL[:2], ("head", "tail", "label"), *USUAL[2:]]
    file = save(tmp_path, tsv(rows))
    if_header, if_pair = remedies(file)
    assert (rows_of(file, **if_header), rows_of(file, **if_pair)) == (USUAL[2:], rows)


def test_each_file_of_a_folder_has_its_own_header(tmp_path):
    save(tmp_path, tsv(USUAL), "a.tsv")
    save(tmp_path, tsv([("Begriff", "Oberbegriff", "Beziehung"), *USUAL]), "b.tsv")
    assert rows_of([str(tmp_path)]) == USUAL * 2
    save(tmp_path, tsv([("sana", "pari", "suhde"), *USUAL]), "c.tsv")
    with pytest.raises(InputError, match=r"c\.tsv, line 1: 'sana', 'pari', 'suhde' may be a header"):
        rows_of([str(tmp_path)])


def test_json_keys_are_never_a_pair(tmp_path):
    file = save(tmp_path, json_lines("ab", PAIRS))
    assert rows_of(file, False) == rows_of(file, False, header=False) == unlabelled(PAIRS)


def test_a_list_keeps_every_row_or_is_refused():
    assert in_memory([("right", "left"), *PAIRS]) == unlabelled([("right", "left"), *PAIRS])
    with pytest.raises(InputError, match=r'may be a header.*"input.header": "no"'):
        in_memory([HEADER, *USUAL], True)
    assert in_memory([HEADER, *USUAL], True, header="no") == [HEADER, *USUAL]


TOWNS = ["Arden", "Brill", "Colby", "Dunmow"]
TRIPLES = [
    (x, y, verb)
    for at, verb in enumerate(["advises", "borders", "funds", "hosts", "rivals", "supplies", "visits"])
    for x, y in zip(TOWNS, TOWNS[1 + at % 3 :] + TOWNS, strict=False)
]


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("rows", [TRIPLES, UNUSUAL, USUAL, [(x, y, f"{y}_of") for x, y in PAIRS]])
def test_a_relation_in_another_column_is_refused(tmp_path, place, rows):
    moved = [(*row[:place], row[2], *row[place:2]) for row in rows]
    file = save(tmp_path, tsv(moved))
    if_relation, if_terms = remedies(file)
    assert rows_of(file, **if_relation) == rows
    assert rows_of(file, **if_terms) == moved
    assert remedies(save(tmp_path, parquet("abc", moved))) == [if_relation, if_terms]
    with pytest.raises(InputError, match=f"column {place + 1} looks like the relation"):
        in_memory(moved)


def test_a_header_that_names_the_relation_places_it(tmp_path):
    rows = [("Begriff", "Beziehung", "Oberbegriff"), *((x, label, y) for x, y, label in UNUSUAL)]
    assert rows_of(save(tmp_path, tsv(rows))) == UNUSUAL


def test_columns_name_a_relation_that_the_header_does_not(tmp_path):
    file = save(tmp_path, tsv([("subject", "object", "kind"), *UNUSUAL]))
    assert rows_of(file, columns="subject,object,relation") == UNUSUAL


def test_two_columns_take_their_relation_from_the_option(tmp_path):
    file = save(tmp_path, tsv(PAIRS))
    labelled = [(*pair, "hypernym") for pair in PAIRS]
    assert rows_of(file, **remedies(file, labelled=True)[0]) == labelled
    assert in_memory(PAIRS, True, relation="hypernym") == labelled
    assert rows_of(file, False, relation="hypernym") == unlabelled(PAIRS)
    with pytest.raises(InputError, match=r"line 7: the row is short, it has no relation"):
        rows_of(save(tmp_path, tsv([*USUAL, ("a", "b")])), relation="hypernym")


@pytest.mark.parametrize("missing", [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT])
def test_a_missing_value_is_no_term(missing):
    for pairs in (
        [("a", "b"), ("c", missing)],
        pd.DataFrame({"subject": ["a", "c"], "object": ["b", missing]}),
    ):
        with pytest.raises(InputError, match="line 2: the row is short, it has no object"):
            in_memory(pairs)
    assert in_memory([("nan", np.int64(7), missing)]) == [("nan", "7", None)]


@pytest.mark.parametrize("error", ["#N/A", "#REF!", "#DIV/0!", "#NAME?", "#VALUE!"])
@pytest.mark.parametrize("write", [workbook, delimited])
def test_a_spreadsheets_error_is_no_term(tmp_path, write, error):
    with pytest.raises(InputError, match="line 2: the row is short, it has no object"):
        rows_of(save(tmp_path, write([HEADER, ("a", error, "hyper")])))
    assert rows_of(save(tmp_path, write([HEADER, ("#metoo", "N/A", error)])), False) == [
        ("#metoo", "N/A", None)
    ]


def test_nan_in_a_column_of_floats_is_no_term(tmp_path):
    with pytest.raises(InputError, match="line 2: the row is short, it has no object"):
        rows_of(save(tmp_path, parquet(HEADER[:2], [("pi", 3.14), ("e", float("nan"))])), False)


def test_what_was_read_is_logged_once(tmp_path, caplog):
    caplog.set_level(logging.INFO, "spherere")
    files = [
        save(tmp_path, tsv([("word2", "word1", "label"), *USUAL]), name)[0] for name in ("a.tsv", "b.tsv")
    ]
    for file in files:
        check_head(Location.of(file), Input(), labelled=True)
    rows_of(files)
    assert caplog.messages == [
        f"{files[0]}: subject in column 2, object in column 1, relation in column 3; "
        "header ['word2', 'word1', 'label']; first pair ('tree', 'oak', 'hyper')"
    ]
