import pytest

from spherere.errors import InputError
from spherere.storage.pairs import list_files
from spherere.storage.pairs.term_lists import read_terms
from spherere.storage.settings import Input
from tests.storage.pair_files import json_lines, parquet, save, workbook, zipped

TERMS = ["Paris, Texas", "1,2-dichloroethane", "hot_dog", "cat", "oak"]
LINES = "".join(f"{term}\n" for term in TERMS)
FORMS = {
    "plain.txt": LINES.replace("\n", "\r\n\r\n") + "hot dog",
    "headed.txt": "Terms\n" + LINES,
    "plain.csv": LINES,
    "unquoted.csv": "term\n" + LINES,
    "table.csv": "Our terms,\nid,Term\n" + "".join(f'{at},"{term}"\n' for at, term in enumerate(TERMS)),
    "german.tsv": "Nr\tBegriff\n" + "".join(f"{at}\t{term}\n" for at, term in enumerate(TERMS)),
    "terms.xlsx": workbook([("term",), ("#N/A",), *((term,) for term in TERMS)]),
    "terms.parquet": parquet(["name"], [(term,) for term in [*TERMS, None]]),
    "indexed.parquet": parquet(["name", "__index_level_0__"], [(term, 7) for term in TERMS]),
    "terms.jsonl": json_lines(["label"], [(term,) for term in TERMS]),
    "terms.zip": zipped({"a.txt": "\n".join(TERMS[:2]), "b.txt": "\n".join(TERMS[2:])}),
}


def terms_of(urls, **settings):
    return list(read_terms(list_files(urls), Input(**settings)))


@pytest.mark.parametrize("name", FORMS)
def test_terms_are_read_whole(tmp_path, name):
    assert terms_of(save(tmp_path, FORMS[name], name)) == TERMS


@pytest.mark.parametrize("first", ["concept", "word", "Keyword", "Begriff", "name"])
def test_a_first_term_that_may_be_a_header_is_refused(tmp_path, first):
    file = save(tmp_path, f"{first}\n{LINES}")
    with pytest.raises(InputError, match=rf"line 1: '{first}' may be a header. Use --header yes"):
        terms_of(file)
    assert (terms_of(file, header=True), terms_of(file, header=False)) == (TERMS, [first, *TERMS])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,term\n1,dog\n2,Paris, Texas\n", "line 3: has 3 cells where 2 are expected"),
        ("1,dog\n2,cat\n", "has several columns"),
        ("dog\n" + "a" * 501, "line 2: the term is over 500 characters"),
    ],
)
def test_a_list_that_cannot_be_read_whole_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        terms_of(save(tmp_path, content, "terms.csv"))


def test_the_guard_of_a_formula_comes_off(tmp_path):
    file = save(tmp_path, "'=1+1\n'-ism\n'@home\n'+1\n'70s\n'tis\n")
    assert terms_of(file) == ["=1+1", "-ism", "@home", "+1", "'70s", "'tis"]
