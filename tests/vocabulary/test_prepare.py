import json

import numpy as np
import pytest

from spherere.config import Relation
from spherere.errors import InputError
from spherere.storage.labelled import Labels
from spherere.vocabulary.directions import find_directions
from tests.vocabulary.reviews import row, write_sheet
from tests.world import read_rows, write_rows


@pytest.fixture
def prepare(command, tmp_path):
    def run(rows, *options):
        sheet = write_rows(tmp_path / "sheet.tsv", rows)
        return json.loads(command("prepare", sheet, "--output", tmp_path / "out", "--json", *options))

    return run


def test_duplicates_conflicts_and_class_sizes_are_reported(prepare, tmp_path):
    summary = prepare(
        [
            ("hot_dog", "food", "hyper"),
            ("hot dog", "food", "Hyper"),
            ("hot dog", "food", "syn"),
            ("a", "b", "hyper"),
        ]
    )
    assert (summary["duplicates"], summary["conflicts"], summary["relations"]) == (
        1,
        1,
        {"hyper": 2, "syn": 1},
    )
    assert [pair["line"] for pair in summary["conflict_examples"][0]] == [1, 3]
    assert read_rows(tmp_path / "out/train.tsv")[1] == ("hot_dog", "food", "hyper")


@pytest.mark.parametrize(("purpose", "ratio"), [("classify", 1), ("discover", 4)])
def test_unrelated_pairs_are_added_and_none_is_a_known_relation(prepare, world, tmp_path, purpose, ratio):
    related = sorted({pair for pair in world.train_rows if pair[2] != "false"})
    summary = prepare(related, "--for", purpose, *world.options())
    added = {pair[:2] for pair in read_rows(tmp_path / "out/train.tsv") if pair[2] == "unrelated"}
    assert len(added) == summary["added"] == pytest.approx(ratio * len(related), rel=0.15)
    assert not added & {pair[:2] for pair in related}
    assert not added & {pair[1::-1] for pair in related if pair[2] == "coord"}
    assert added & {pair[1::-1] for pair in related if pair[2] == "hyper"}


def test_an_ancestor_is_not_called_unrelated(prepare, tmp_path):
    chain = [(f"leaf{at}", f"middle{at % 3}", "isa") for at in range(12)] + [
        (f"middle{at}", "top", "isa") for at in range(3)
    ]
    prepare(chain, "--for=classify", "--ratio=5")
    assert not [pair for pair in read_rows(tmp_path / "out/train.tsv") if pair[1:] == ("top", "unrelated")]


def test_a_lexical_split_shares_no_term(prepare, world, tmp_path):
    prepare(world.train_rows, "--split=lexical")
    train, test = (
        {term for pair in read_rows(tmp_path / f"out/{part}.tsv")[1:] for term in pair[:2]}
        for part in ("train", "test")
    )
    assert test
    assert not train & test


def test_a_hierarchys_direction_comes_from_its_pairs_or_its_declaration():
    labels, upward = Labels(("hypernym",), None), np.array([(1, 0, 0), (2, 0, 0)])
    assert find_directions(labels, upward, {}).directions == ("narrow_first",)
    assert find_directions(labels, upward[:, [1, 0, 2]], {}).directions == ("broad_first",)
    with pytest.raises(InputError, match=r"relations\.hypernym\.direction"):
        find_directions(labels, upward[:1], {})
    assert find_directions(
        labels, upward[:1], {"Hypernym": Relation(direction="broad_first")}
    ).directions == ("broad_first",)


@pytest.fixture
def reviewed(command, tmp_path):
    """The pairs that some review sheets add to a sheet, or the refusal."""
    known = [("animal", each, "hyper") for each in ("dog", "cat", "bird")] + [("dog", "paw", "owns")]

    def run(*sheets, options=(), code=0):
        files = [write_sheet(tmp_path / f"{at}.csv", rows) for at, rows in enumerate(sheets)]
        sheet = write_rows(tmp_path / "sheet.tsv", known)
        printed = command("prepare", sheet, *files, "--output", tmp_path / "out", *options, code=code)
        return printed if code else set(read_rows(tmp_path / "out/train.tsv")[1:]) - set(known)

    return run


@pytest.mark.parametrize("mark", ["acept", "maybe", "wrong", "?"])
def test_a_slip_is_no_relation(reviewed, command, tmp_path, mark):
    message = f"0.csv, line 3: the decision {mark!r}"
    assert message in reviewed([row("a", "hyper", "b", "✓"), row("c", "hyper", "d", mark)], code=2)
    sheets = tmp_path / "sheet.tsv", tmp_path / "0.csv"
    assert message in command(
        "run", "--train", *sheets, "--pairs", sheets[0], "--output", tmp_path / "run", code=2
    )


def test_the_right_relation_is_known_declared_or_usual(reviewed):
    rows = [
        row("a", "hyper", other, mark) for other, mark in (("b", "Owns"), ("c", "eats"), ("d", "antonym."))
    ]
    pairs = reviewed(rows, options=["--set=relations.eats.skos=related"])
    assert {(other, relation) for _, other, relation in pairs} == {
        ("b", "owns"),
        ("c", "eats"),
        ("d", "antonym"),
    }


def test_a_rejection_is_of_one_relation(reviewed):
    yes, no, other = row("a", "owns", "b"), row("a", "hyper", "b", "reject"), row("a", "hyper", "c", "reject")
    expected = {("a", "b", "owns"), ("a", "c", "unrelated")}
    assert reviewed([yes, no, other]) == reviewed([no, other], [yes]) == expected
    assert not reviewed([row("dog", "hyper", "paw", "reject")])
    assert "both accepted and rejected" in reviewed([yes, row("a", "owns", "b", "no")], code=2)


def test_a_right_parent_is_trained_in_the_sheets_own_wording(reviewed):
    rows = [
        row("cat", "hyper", "pug", parent="animal > Dog", new_term="pug"),
        row("fawn pug", "synonym", "bird", "", parent="pug"),
        row("kitty", "synonym", "bird", "synonym", parent="cat"),
    ]
    assert reviewed(rows) == {
        ("dog", "pug", "hyper"),
        ("pug", "fawn pug", "hyper"),
        ("kitty", "cat", "synonym"),
    }
    assert "line 2: 'dgo' is neither" in reviewed([row("pug", "synonym", "cat", "", parent="dgo")], code=2)
