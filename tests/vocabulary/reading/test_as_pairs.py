"""Whatever reads labelled pairs takes a vocabulary, and no sheet of pairs is taken for one."""

import json
import subprocess
import sys
from urllib.parse import quote

import pytest

from spherere.storage.location import Location
from spherere.storage.pairs import pieces, read_table
from spherere.storage.settings import Input
from tests.storage.pair_files import save
from tests.vocabulary.reading.test_obo import OBO
from tests.vocabulary.reading.test_rdf import PREFIXES, SKOS, written
from tests.vocabulary.reading.test_tables import TREE, WITH_IDS
from tests.world import predictions


def pairs(folder, content, **settings):
    table = read_table(save(folder, content), Input(**settings), labelled=True)
    return [(row["subject"], row["object"], row["relation"]) for row in table.to_pylist()]


def test_a_vocabulary_is_read_as_pairs_of_labels(tmp_path):
    assert pairs(tmp_path, SKOS) == [
        ("Mercury", "planet", "broader"),
        ("Venus", "planet", "broader"),
        ("Mercury", "metal", "broader"),
        ("Mercury", "Venus", "related"),
        ("Hermes", "Mercury", "synonym"),
        ("Mercurey", "Mercury", "synonym"),
        ("morning star", "Venus", "synonym"),
    ]
    assert pairs(tmp_path, SKOS, language="DE-at") == [("Merkur", "Planet", "broader")]
    assert ("valve", "heart", "related") in pairs(tmp_path, OBO)
    assert sorted(f"{x} < {y}" for x, y, _ in pairs(tmp_path, WITH_IDS["google"])) == TREE


@pytest.mark.parametrize(
    ("content", "settings", "first"),
    [
        ("A > B,B,is_a\nA > C,C,is_a\n", {}, ("A > B", "B", "is_a")),
        ("A > B\tA > C\tlike\n", {}, ("A > B", "A > C", "like")),
        (
            "dog > animal\ncat > animal\n",
            {"columns": "subject,_,object", "relation": "r"},
            ("dog", "animal", "r"),
        ),
        ("subject,object,relation,path\na,b,r,c > b\n", {}, ("a", "b", "r")),
        ("id,term,parent\n1,dog,animal\n2,cat,animal\n", {"relation": "r"}, ("dog", "animal", "r")),
        ("k1\tk2\tcovers\nk2\tk3\tcovers\nk3\tk1\tfears\n", {}, ("k1", "k2", "covers")),
        ("category,subcategory\na,b\n", {"relation": "r", "header": True}, ("a", "b", "r")),
        ("<u:a> <u:r> <u:b> .\n", {"columns": "subject,relation,object,_"}, ("<u:a>", "<u:b>", "<u:r>")),
        ("<u:a> <u:b> <u:r>\n", {}, ("<u:a>", "<u:b>", "<u:r>")),
        ("prefix\tsuffix\tantonym\n", {}, ("prefix", "suffix", "antonym")),
        ('{"@id": 1, "subject": "a", "object": "b", "relation": "r"}\n' * 2, {}, ("a", "b", "r")),
    ],
)
def test_a_sheet_that_looks_like_a_vocabulary_is_still_a_sheet(tmp_path, content, settings, first):
    assert pairs(tmp_path, content, **settings)[0] == first


@pytest.mark.parametrize("content", [SKOS, written(SKOS, "nt"), OBO], ids=["turtle", "triples", "obo"])
def test_a_vocabulary_is_not_cut_into_ranges(tmp_path, content):
    assert pieces.cut(Location.of(*save(tmp_path, content)), 10 * pieces.PIECE_BYTES, Input()) == []


def test_reading_pairs_imports_no_parser(tmp_path):
    [file] = save(tmp_path, "dog\tanimal\thypernym\n")
    script = (
        "import sys; from spherere.storage import pairs, settings;"
        f"pairs.read_table([{file!r}], settings.Input(), labelled=True);"
        "assert not {'rdflib', 'fastobo'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_job_trains_on_a_vocabulary(spark, world, tmp_path):
    properties = {"hyper": "broader", "mero": "related"}
    links = [(x, y, properties[relation]) for x, y, relation in world.train_rows if relation in properties]
    triples = [f"<x:{quote(x)}> skos:{name} <x:{quote(y)}> ." for x, y, name in links]
    triples += [
        f"<x:{quote(term)}> skos:prefLabel {json.dumps(term, ensure_ascii=False)} ."
        for link in links
        for term in link[:2]
    ]
    [file] = save(tmp_path, PREFIXES + "\n".join(triples), "world.ttl")
    world.run(tmp_path / "out", pairs=file, train=file)
    assert set(predictions(tmp_path / "out")["relation"].to_pylist()) == {"broader", "related"}
