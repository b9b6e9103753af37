import numpy as np
import pytest

from spherere.components.encoder import Encoder
from spherere.components.encoder.training import pretrained_encoder
from spherere.method.arrays import log_softmax
from tests.tiny_encoder import save_tiny_encoder

PAIRS = [("dog", "animal"), ("a", "bc"), ("finger", "hand"), ("hot", "cold"), ("up", "down"), ("x", "y")]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return pretrained_encoder(save_tiny_encoder(tmp_path_factory.mktemp("encoder")), Encoder(), 3, 0).eval()


def opinions(encoder, pairs=PAIRS):
    """(views, pairs, relations), each read alone."""
    return np.array(
        [
            [encoder([encoder.prompter(pair, view)])[0, view].log_softmax(0).tolist() for pair in pairs]
            for view in range(4)
        ]
    )


def first_readings(each):
    return np.array([each[int(x > y), row] for row, (x, y) in enumerate(PAIRS)])


def test_the_views_are_each_template_in_each_order(encoder):
    prompts = [encoder.prompter(("x", "y"), view) for view in range(encoder.prompter.views)]
    texts = [encoder.prompter.tokenizer.decode([token for token, _ in prompt]) for prompt in prompts]
    assert texts == ["x y", "y x", "the word x is the of y", "the word y is the of x"]


def test_a_pair_is_read_again_only_while_it_is_in_doubt(encoder):
    each = opinions(encoder)
    assert abs(each[0] - each.mean(axis=0)).max(axis=1).min() > 0.05
    np.testing.assert_allclose(encoder.log_probabilities(PAIRS, 1), each.mean(axis=0), atol=0.01)

    confidence = np.exp(log_softmax(each[0])).max(axis=1)
    threshold = np.median(confidence)
    settled = abs(encoder.log_probabilities(PAIRS, threshold) - each[0]).max(axis=1) < 0.01
    assert settled.tolist() == (confidence > threshold).tolist()


def test_a_pair_is_read_again_only_while_it_is_close(encoder):
    each = opinions(encoder)
    found = encoder.log_probabilities(PAIRS, 1, lambda rows, means, reading: rows > reading)
    expected = [first_readings(each)[0], each[:2, 1].mean(axis=0), *each[:, 3:].mean(axis=0)]
    np.testing.assert_allclose(found[[0, 1, 3, 4, 5]], expected, atol=0.01)


@pytest.mark.parametrize("is_close", [None, lambda rows, means, reading: rows < 0])
def test_a_pairs_reverse_needs_no_further_reading(encoder, monkeypatch, is_close):
    turned = [pair[::-1] for pair in PAIRS]
    encoder._remembered.clear()
    encoder.log_probabilities(PAIRS, 1, is_close)
    with monkeypatch.context() as patch:
        patch.setattr(encoder.backbone, "forward", None)
        found = encoder.log_probabilities(turned, 1, is_close)
    each = opinions(encoder, turned)
    expected = first_readings(each[[1, 0]]) if is_close else each.mean(axis=0)
    np.testing.assert_allclose(found, expected, atol=0.01)
