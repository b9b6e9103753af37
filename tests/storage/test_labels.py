import pytest

from spherere.errors import InputError
from spherere.storage.labelled import find_labels
from spherere.storage.pairs import read_table
from spherere.storage.settings import Input
from tests.storage.pair_files import HEADER, save, tsv


def classes(folder, labels, unrelated=None):
    """Each row's class, and the class that means unrelated."""
    rows = [(f"x{at}", f"y{at}", label) for at, label in enumerate(labels)]
    table = read_table(save(folder, tsv([HEADER, *rows])), Input(), labelled=True)
    found = find_labels(table, unrelated)
    return [found.relations[number] for number in found.numbers(table["relation"])], found.relations[
        found.unrelated
    ]


def test_labels_that_differ_in_case_or_form_are_one(tmp_path):
    labels = ["Hyper.", "ｈｙｐｅｒ", "hyper", "hyper", "RANDOM"]
    assert classes(tmp_path, labels) == (["hyper"] * 4 + ["RANDOM"], "RANDOM")


def test_spellings_of_unrelated_by_part_of_speech_are_one_class(tmp_path):
    labels = ["hyper", "random-n", "random-v", "random-j"]
    assert classes(tmp_path, labels) == (["hyper", "random", "random", "random"], "random")


def test_several_named_labels_are_one_class_under_the_first_name(tmp_path):
    labels = ["hyper", "noise", "other", "none"]
    assert classes(tmp_path, labels, ["other", "noise"]) == (["hyper", "other", "other", "none"], "other")


@pytest.mark.parametrize(
    ("labels", "unrelated", "message"),
    [
        (["none", "random"], None, "Choose with --unrelated"),
        (["hyper", "random"], ["random", "noise"], "--unrelated noise: .* has no such label"),
        ([f"r{at}" for at in range(201)], None, "the limit is 200"),
    ],
)
def test_doubtful_labels_are_refused(tmp_path, labels, unrelated, message):
    with pytest.raises(InputError, match=message):
        classes(tmp_path, labels, unrelated)


def test_only_accepted_suggestions_are_scored_when_a_review_sheet_is_classified(tmp_path):
    marks = ["accept", "", "reject", "x?"]
    rows = [(f"x{at}", f"y{at}", "broader", "0.9", mark) for at, mark in enumerate(marks)]
    sheet = save(tmp_path, tsv([(*HEADER, "confidence", "decision"), *rows]))
    assert read_table(sheet, Input(), labelled=False)["relation"].to_pylist() == ["broader", None, None, None]
