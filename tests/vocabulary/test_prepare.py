import json

import numpy as np
import pytest

from spherere.config import Relation
from spherere.errors import InputError
from spherere.storage.labelled import Labels
from spherere.vocabulary.directions import find_directions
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
    assert [row["line"] for row in summary["conflict_examples"][0]] == [1, 3]
    assert read_rows(tmp_path / "out/train.tsv")[1] == ("hot_dog", "food", "hyper")


@pytest.mark.parametrize(("purpose", "ratio"), [("classify", 1), ("discover", 4)])
def test_unrelated_pairs_are_added_and_none_is_a_known_relation(prepare, world, tmp_path, purpose, ratio):
    related = sorted({row for row in world.train_rows if row[2] != "false"})
    summary = prepare(related, "--for", purpose, *world.options())
    added = {row[:2] for row in read_rows(tmp_path / "out/train.tsv") if row[2] == "unrelated"}
    assert len(added) == summary["added"] == pytest.approx(ratio * len(related), rel=0.15)
    assert not added & {row[:2] for row in related}
    assert not added & {row[1::-1] for row in related if row[2] == "coord"}
    assert added & {row[1::-1] for row in related if row[2] == "hyper"}


def test_an_ancestor_is_not_called_unrelated(prepare, tmp_path):
    chain = [(f"leaf{at}", f"middle{at % 3}", "isa") for at in range(12)] + [
        (f"middle{at}", "top", "isa") for at in range(3)
    ]
    prepare(chain, "--for=classify", "--ratio=5")
    assert not [row for row in read_rows(tmp_path / "out/train.tsv") if row[1:] == ("top", "unrelated")]


def test_a_lexical_split_shares_no_term(prepare, world, tmp_path):
    prepare(world.train_rows, "--split=lexical")
    train, test = (
        {term for row in read_rows(tmp_path / f"out/{part}.tsv")[1:] for term in row[:2]}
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
