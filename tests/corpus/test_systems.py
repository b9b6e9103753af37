"""Each system learns a signal that is planted where it looks, and nothing once that is shuffled."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spherere.benchmark.systems import SYSTEMS
from spherere.benchmark.systems.counting import count_features
from spherere.benchmark.systems.problem import Paths, TextProblem
from spherere.benchmark.systems.running import paths_of
from spherere.corpus.paths import Parsed, paths_between
from spherere.method.arrays import unit
from spherere.storage.terms import Texts

PAIRS, TAUGHT, WIDTH = 600, 450, 12
ON_PATHS = {"NPB", "NPB+Aug", "LexNET", "LexNET_h", "LexNET+Aug"}
ON_COUNTS = {"Mach5", "ROOT18"}


def planted(signal, shuffled):
    """Each pair has terms of its own. Relation 0 is unrelated. All but `signal` is noise."""
    rng = np.random.default_rng(0)
    gold = np.arange(PAIRS) % 3
    shown = {name: rng.permutation(gold) for name in ("paths", "vectors", "counts")}
    shown |= {} if shuffled else {signal: gold}

    x = rng.normal(size=(PAIRS, WIDTH))
    x[:, :2] = abs(x[:, :2]) + 1
    y = x * np.array([[-1] * WIDTH, [1] * WIDTH, [-1, -1] + [1] * (WIDTH - 2)])[shown["vectors"]]
    y[shown["vectors"] == 2, :2] *= 0.3

    def contexts(topics):
        return 5.0 * (np.arange(40) // 10 == topics[:, None]) + rng.poisson(0.1, (PAIRS, 40))

    # Unrelated terms share no contexts, synonyms all, and a hypernym has its term's and more.
    own, kind = rng.integers(3, size=PAIRS), shown["counts"][:, None]
    others = (
        np.where(kind == 0, contexts((own + 1) % 3), contexts(own))
        + (kind == 2) * contexts(np.full(PAIRS, 3)) / 3
    )
    counts = csr_array(np.vstack([contexts(own), others]))

    nodes = np.array([[[1, 1, 1, 1], [3 + path, 2, 2, 2], [2, 1, 3, 3]] for path in range(24)])
    paths = csr_array(
        (np.full(PAIRS, 9, np.float32), (np.arange(PAIRS), 8 * shown["paths"] + rng.integers(8, size=PAIRS)))
    )
    pairs = np.arange(2 * PAIRS).reshape(2, PAIRS).T
    problem = TextProblem(
        unit(np.vstack([x, y])), pairs[:TAUGHT], gold[:TAUGHT], pairs[TAUGHT:], 0, 0, False,
        Paths(paths, nodes, np.arange(24) ^ 1), np.ones(PAIRS), np.ones(2 * PAIRS), counts, counts, counts,
    )  # fmt: skip
    return problem, gold[TAUGHT:]


@pytest.fixture(autouse=True)
def one_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def accuracy(name, signal, shuffled=False, **changes):
    problem, gold = planted(signal, shuffled)
    return np.mean(SYSTEMS[name].predict(replace(problem, **changes)) == gold)


@pytest.mark.parametrize("name", SYSTEMS)
def test_a_system_learns_a_planted_signal_and_fails_when_that_is_shuffled(name):
    signal = "paths" if name in ON_PATHS else "counts" if name in ON_COUNTS else "vectors"
    assert accuracy(name, signal) > 0.85
    assert accuracy(name, signal, shuffled=True) < 0.5


def test_lexnet_gates_the_shared_task_by_the_vectors():
    assert accuracy("LexNET", "vectors", is_shared_task=True) > 0.85


def test_augmentation_gives_paths_to_pairs_that_have_none():
    problem, gold = planted("vectors", False)
    rows, shape = np.arange(TAUGHT), problem.paths.counts.shape
    own = csr_array((np.ones(TAUGHT, np.float32), (rows, 8 * problem.relations + rows // 3 % 8)), shape)
    problem = replace(problem, paths=replace(problem.paths, counts=own))
    assert np.mean(SYSTEMS["NPB"].predict(problem) == gold) < 0.5
    assert np.mean(SYSTEMS["NPB+Aug"].predict(problem) == gold) > 0.8


def test_root18_has_eighteen_features():
    assert count_features(planted("counts", False)[0]).shape == (PAIRS, 18)


def test_paths_run_through_the_common_head_and_rare_ones_are_dropped():
    words = ["a", "dog", "is", "an", "animal"]
    sentence = Doc(
        Vocab(), words, heads=[1, 2, 2, 4, 2], deps=["det", "nsubj", "ROOT", "det", "attr"],
        pos=["DET", "NOUN", "AUX", "DET", "NOUN"], lemmas=["a", "dog", "be", "an", "animal"],
    )  # fmt: skip
    forward, back = paths_between(sentence[1], sentence[4]), paths_between(sentence[4], sentence[1])
    plain = "X\tNOUN\tnsubj\tup\nbe\tAUX\tROOT\ttop\nY\tNOUN\tattr\tdown"
    assert forward == [plain, f"a\tDET\tdet\tbeside\n{plain}"]
    rows = [forward[0], back[0]] * 5 + [forward[1], back[1]]
    parsed = Parsed(np.array([7, 3] * 6), Texts(rows), np.zeros(0), Texts([]), Texts([]))
    paths = paths_of([parsed], np.array([7, 3, 7]), np.array([3, 7, 4]))
    assert paths.counts.toarray().tolist() == [[5, 0], [0, 5], [0, 0]]
    assert paths.turned.tolist() == [1, 0]
