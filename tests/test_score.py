import json
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support

from spherere.evaluation.retrieval import average_precision
from spherere.method.scores import confusion_matrix, score_confusion
from tests.world import spherere, write_rows

NAMES = ["ANT", "HYPER", "RANDOM", "SYN"]
GOLD = [("null", "nan", "SYN"), ("78", "none", "RANDOM"), ("hot", "cold", "ANT"), ("a", "b", "RANDOM")]


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1),
    st.sets(st.sampled_from(NAMES), max_size=1),
)
def test_scores_equal_scikit_learns(rows, ignore):
    gold, predicted = np.array([*rows, (0, 1), (1, 1)]).T
    scores = score_confusion(confusion_matrix(gold, predicted, 4), NAMES, ignore)
    kept = [at for at, name in enumerate(NAMES) if name not in ignore]
    weighted = precision_recall_fscore_support(
        gold, predicted, labels=kept, average="weighted", zero_division=0
    )
    assert [scores[name] for name in ("precision", "recall", "f1")] == pytest.approx(weighted[:3])
    each = precision_recall_fscore_support(gold, predicted, labels=range(4), average=None, zero_division=0)
    np.testing.assert_allclose(
        [list(scores["relations"][name].values()) for name in NAMES], np.transpose(each)
    )


@pytest.fixture
def score(command, tmp_path):
    def run(predicted, *options, gold=GOLD, code=0):
        files = (write_rows(tmp_path / "gold.tsv", gold), write_rows(tmp_path / "mine.tsv", predicted))
        printed = command("score", *files, "--json", *options, code=code)
        return printed if code else json.loads(printed)

    return run


def labelled(*labels):
    return [(*row[:2], label) for row, label in zip(GOLD, labels, strict=True)]


def test_an_ignored_pair_that_is_given_a_relation_lowers_precision(score):
    scores = score(labelled("SYN", "SYN", "ANT", "RANDOM"), "--ignore", "RANDOM")
    assert (scores["precision"], scores["recall"], scores["support"]) == (0.75, 1, 2)


def test_true_and_false_files_give_the_f1_of_true(score):
    scores = score(labelled("TRUE", "TRUE", "TRUE", "FALSE"), gold=labelled("TRUE", "FALSE", "TRUE", "FALSE"))
    assert scores["f1"] == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ([GOLD[0], GOLD[2], GOLD[1], GOLD[3]], "mine.tsv, line 2: has (hot, cold)"),
        ([*GOLD[:3], ("b", "a", "RANDOM")], "mine.tsv, line 4: has (b, a)"),
        (GOLD[:3], "gold.tsv, line 4: (a, b) is not in"),
        ([*GOLD, GOLD[0]], "mine.tsv, line 5: (null, nan) is not in"),
        ([*labelled("SYN", "COORD", "ANT", "SYN")[:3], GOLD[0]], "mine.tsv, line 2: the label 'COORD'"),
    ],
)
def test_the_first_wrong_line_is_named(score, predicted, message):
    assert message in score(predicted, code=2)


def test_an_unknown_label_cannot_be_ignored(score):
    assert "no such label" in score(GOLD, "--ignore", "RANDM", code=2)


def test_average_precision_counts_other_pairs_only():
    vectors = np.array([[1, 0], [1, 0.1], [1, 0.3], [0, 1]])
    assert average_precision(vectors, np.array([0, 0, 1, 1]), (1, 2)) == {"ap@1": 0.75, "ap@2": 0.375}


def test_labels_are_printed_under_an_ascii_locale(tmp_path):
    gold = write_rows(tmp_path / "gold.tsv", [("dog", "animal", "hyperonyme"), ("hot", "cold", "opposé")])
    assert "opposé" in spherere("score", gold, gold, env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout
