import pytest

from spherere.errors import InputError
from spherere.storage.pairs import list_files
from spherere.storage.pairs.term_lists import read_definitions, read_terms
from spherere.storage.settings import Input
from tests.storage.pair_files import delimited, json_lines, parquet, save, tsv, workbook

PLAIN = {
    "word": "a unit",
    "jug wine": '"jug wine" is cheap, red, and sold in jugs; or so',
    "inch": '"about 1/12 of a foot, ' + "and so on, " * 500 + "for ever",
    "foot": 'twelve times 1"',
}
DEFINED = PLAIN | {"Paris, Texas": "A town.\nNot the city, though."}
HEADER = ("term", "definition")
FORMS = {
    "headed.csv": delimited([HEADER, *DEFINED.items()]),
    "headed.txt": delimited(
        [("Our glossary",), ("Definition", "Term"), *(row[::-1] for row in DEFINED.items())], delimiter=";"
    ),
    "quoted.tsv": delimited([HEADER, *DEFINED.items()], delimiter="\t"),
    "more.csv": delimited(
        [("id", "term", "source", "description"), *((7, x, "us", y) for x, y in DEFINED.items())]
    ),
    "book.xlsx": workbook([HEADER, *DEFINED.items()]),
    "table.parquet": parquet(HEADER, DEFINED.items()),
    "lines.jsonl": json_lines(HEADER, DEFINED.items()),
}


def definitions_of(folder, content, name="definitions.tsv"):
    return read_definitions(list_files(save(folder, content, name)), Input())


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("reader", [read_terms, read_definitions])
def test_definitions_are_read_whole(tmp_path, name, reader):
    assert reader(list_files(save(tmp_path, FORMS[name], name)), Input()) == DEFINED


def test_two_columns_need_no_header_and_a_stray_quote_is_text(tmp_path):
    assert definitions_of(tmp_path, tsv(PLAIN.items())) == PLAIN
    assert definitions_of(tmp_path, delimited(DEFINED.items()), "definitions.csv") == DEFINED


def test_a_key_may_be_a_term_or_an_id(tmp_path):
    found = definitions_of(
        tmp_path, "id\tdefinition\nhot_dog\ta sausage\nhttp://example.org/c_12\ta bun\ncat\t\n"
    )
    assert found["hot_dog"] == found["hot dog"] == "a sausage"
    assert (found["http://example.org/c_12"], found.get("cat")) == ("a bun", None)


def test_a_term_keeps_its_first_spelling_and_definition(tmp_path):
    file = save(
        tmp_path, tsv([HEADER, ("hot_dog", ""), ("hot dog", "a sausage"), ("hot dog", "a pet"), ("cat",)])
    )
    assert read_terms(list_files(file), Input()) == {"hot_dog": "a sausage", "cat": ""}


def test_a_file_without_definitions_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no definitions"):
        definitions_of(tmp_path, "dog\ncat\n")
