import pytest

from spherere.errors import InputError
from spherere.storage.pairs import list_files
from spherere.storage.pairs.memory import as_table
from spherere.storage.pairs.term_lists import read_terms
from spherere.storage.settings import Input
from spherere.storage.terms import normalise
from tests.storage.pair_files import rows_of, save, tsv, tuples


@pytest.mark.parametrize(
    ("uri", "words"),
    [
        ("/c/en/hot_dog/n/wn/food", "hot dog"),
        ("<http://dbpedia.org/resource/Cr%C3%A8me_br%C3%BBl%C3%A9e>", "Crème brûlée"),
        ("https://en.wikipedia.org/wiki/AC/DC", "AC/DC"),
        ("dbr:1984", "1984"),
        ("http://example.org/onto#SportsCar", "sports car"),
        ("http://example.org/terms/oak/", "oak"),
        ("and/or", "and/or"),
        ("ratio 3:1", "ratio 3:1"),
    ],
)
def test_a_uri_is_looked_up_as_its_words_and_keeps_its_spelling(tmp_path, uri, words):
    assert normalise(uri, Input()) == words
    assert normalise(uri, Input(uris="text")) == uri.replace("_", " ")
    assert rows_of(save(tmp_path, tsv([(uri, "thing", "hyper")]))) == [(uri, "thing", "hyper")]


@pytest.mark.parametrize(
    "uri",
    [
        "http://www.wikidata.org/entity/Q144",
        "http://purl.obolibrary.org/obo/GO_0008150",
        "http://example.org/uat/1001",
        "urn:uuid:6e8bc430-9c3a-11d9-9669-0800200c9a66",
        "DOID:0050117",
    ],
)
@pytest.mark.parametrize("form", ["file", "memory", "list of terms"])
def test_a_uri_without_words_is_refused_unless_it_is_read_as_text(tmp_path, uri, form):
    rows = [("dog", "animal", "hyper"), ("cat", uri, "hyper")]

    def last_term(**settings):
        if form == "file":
            return rows_of(save(tmp_path, tsv(rows)), **settings)[-1][1]
        if form == "memory":
            return tuples(as_table(rows, Input(**settings), labelled=True))[-1][1]
        return [*read_terms(list_files(save(tmp_path, f"dog\n{uri}\n")), Input(**settings))][-1]

    remedy = '"input.uris": "text"' if form == "memory" else "--uris text"
    with pytest.raises(InputError, match=f"line 2: .*{uri}.*{remedy}"):
        last_term()
    assert last_term(uris="text") == uri
