import shutil

import numpy as np
import pytest

import spherere
from spherere.method.arrays import unit
from spherere.settings import load_config
from spherere.storage.pairs import list_files, read_table
from spherere.storage.pairs.term_lists import read_definitions, read_terms
from spherere.terms.sources import resolve_source
from tests.world import ROOT, read_rows, write_rows

TEXT = ROOT / "examples/data/instruments"


@pytest.fixture(scope="module")
def mined(spark, tmp_path_factory):
    spherere.mine(TEXT, folder := tmp_path_factory.mktemp("mined"), settings={"mining.dimension": 8})
    return folder


def test_terms_come_with_their_definitions_in_files_that_discover_reads(mined):
    settings = load_config().input
    terms = read_terms(list_files([str(mined / "terms.tsv")]), settings)
    assert {"violin", "brass instrument", "snare drum", "woodwind"} <= terms.keys()
    assert not {"violins", "brass instruments", "large", "the violin", "people"} & terms.keys()
    assert terms["piccolo"] == "A piccolo is a small flute that sounds an octave higher."
    definitions = read_definitions(list_files([str(mined / "definitions.tsv")]), settings)
    assert definitions["piccolo"] == terms["piccolo"]
    _, sentence, file, line = next(row for row in read_rows(mined / "definitions.tsv") if row[0] == "piccolo")
    assert sentence in (ROOT / file).read_text().splitlines()[int(line) - 1]


def test_pairs_are_in_a_file_that_predict_reads(mined):
    table = read_table([str(mined / "pairs.tsv")], load_config().input, labelled=False)
    pairs = list(zip(table["subject"].to_pylist(), table["object"].to_pylist(), strict=True))
    assert {("piccolo", "flute"), ("tenor saxophone", "saxophone")} <= set(pairs)
    assert len(set(pairs)) == len(pairs)
    assert table["relation"].null_count == len(table)


def test_each_term_has_a_vector_and_a_phrase_has_its_own(mined, tmp_path):
    source = resolve_source(str(mined / "vectors.vec"), load_config().terms, tmp_path)
    terms = [row[0] for row in read_rows(mined / "terms.tsv")[1:]]
    vectors, found = source.vectors(["snare drum", "drum snare", *terms], tmp_path, "cpu")
    assert found[2:].all()
    assert vectors.shape[1] == 8
    assert (vectors[0] != vectors[1]).any()  # the mean of its words would be the same


def test_two_ranks_learn_vectors_that_tell_topics_apart(spark, tmp_path):
    rng = np.random.default_rng(0)
    words = np.array(["".join(rng.choice(list("bdgkmptaiou"), 7)) + "k" for _ in range(400)])
    passages = [" of ".join(rng.choice(words[at % 8 :: 8], 60)) + "." for at in range(800)]
    text = write_rows(tmp_path / "text.txt", [(each,) for each in passages])
    spherere.mine(text, tmp_path / "out", settings={"workers": 2, "mining.dimension": 16})
    source = resolve_source(str(tmp_path / "out/vectors.vec"), load_config().terms, tmp_path)
    vectors = unit(source.vectors(words.tolist(), tmp_path, "cpu")[0])
    nearest = (vectors @ vectors.T - 2 * np.eye(400)).argmax(axis=1)
    assert np.mean(nearest % 8 == np.arange(400) % 8) > 0.95


def test_an_edited_list_is_not_replaced(mined, command, tmp_path):
    copy = shutil.copytree(mined, tmp_path / "copy")
    (copy / "terms.tsv").write_text("term\nviolin\n")
    assert "has been edited" in command("mine", "--corpus", TEXT, "--output", copy, code=2)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("小提琴是一种弦乐器。" * 9, [], "a script without spaces"),
        ("It is so.", [], "stands out as a term"),
        ("It is so.", ["--language", "xx"], "`mine` reads ar,"),
    ],
)
def test_text_that_it_cannot_mine_is_refused(spark, command, tmp_path, text, options, message):
    (file := tmp_path / "a.txt").write_text(text, "utf-8")
    assert message in command("mine", "--corpus", file, "--output", tmp_path / "out", *options, code=2)
