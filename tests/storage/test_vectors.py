import gzip

import numpy as np
import pytest
import torch
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model

from spherere.config import Terms
from spherere.errors import InputError
from spherere.storage.vectors import hub, term_vectors
from spherere.storage.vectors.source import resolve_source
from tests.tiny_encoder import save_tiny_encoder

BODY = "dog 1 2 3\nnull 0.5 -1e-2 4\n78 7 8 9\nёж 1 1 2\nice_cream 2 4 6\n"
WORDS = ["dog", "null", "78", "ёж", "ice cream"]
VALUES = [[1, 2, 3], [0.5, -0.01, 4], [7, 8, 9], [1, 1, 2], [2, 4, 6]]


@pytest.fixture
def lookup(tmp_path):
    def look(content, terms=WORDS, name="words.txt", **settings):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        source = resolve_source(str(tmp_path / name), Terms(**settings), tmp_path / "cache")
        return term_vectors(source, terms, tmp_path / "cache")

    return look


FORMS = {
    "word2vec.txt": "5 3\n" + BODY,
    "fasttext.vec": "5 3\n" + BODY.replace("\n", " \n"),
    "windows.vec": ("5 3\n" + BODY + "\n").replace("\n", "\r\n").encode("utf-8-sig"),
    "glove.txt": BODY.replace("_", " ") + ". . . 0 0 1",
    "numberbatch.txt": "6 3\n/c/fr/dog 9 9 9\n" + "".join(f"/c/en/{line}\n" for line in BODY.splitlines()),
    "words.vec.gz": gzip.compress(BODY.encode()),
}


@pytest.mark.parametrize("name", FORMS)
def test_text_formats(lookup, name):
    np.testing.assert_allclose(lookup(FORMS[name], name=name), VALUES, rtol=1e-6)


def test_the_two_binary_formats_are_told_apart_and_subwords_cover_unknown_terms(lookup, tmp_path):
    plain = KeyedVectors(3)
    plain.add_vectors([word.replace(" ", "_") for word in WORDS], VALUES)
    plain.save_word2vec_format(str(tmp_path / "a.bin"), binary=True)
    np.testing.assert_allclose(lookup(None, name="a.bin"), VALUES, rtol=1e-6)
    model = FastText([["dog", "dogs", "ёж"]] * 5, vector_size=4, min_count=1, bucket=50, workers=1)
    save_facebook_model(model, str(tmp_path / "b.bin"))
    terms = ["dog", "ёж", "doggish"]
    np.testing.assert_allclose(lookup(None, terms, "b.bin"), model.wv[terms], atol=1e-6)


def test_a_term_falls_back_to_any_case_then_to_its_words(lookup):
    found = lookup(BODY + "Dog 5 5 5\n", ["Dog", "DOG", "dog 78", "dog unicorn"])
    np.testing.assert_allclose(found, [[5, 5, 5], [1, 2, 3], [4, 5, 6], [0, 0, 0]])


def test_words_in_another_encoding_need_its_name(lookup):
    content = "žena 1 2\nmuž 3 4\n".encode("cp852")
    with pytest.raises(InputError, match=r"terms\.encoding"):
        lookup(content)
    assert lookup(content, ["muž"], encoding="cp852").tolist() == [[3, 4]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such vector file"),
        ("", "holds no vectors"),
        ("9 3\n" + BODY, "promises 9 vectors"),
        (BODY + "cat 1 2\n", "line 6: has 2 numbers where 3"),
        (BODY + "cat 1 x 2\n", "line 6: holds something that is not a number"),
        (BODY + "cat 1 nan 2\n", "line 6: holds a number that is not finite"),
        ("dog\tanimal\thyper\n", "is not a word and its vector"),
        (b"\x00" * 64, "not a whole word2vec or fastText file"),
    ],
)
def test_bad_vector_files(lookup, content, message):
    with pytest.raises(InputError, match=message):
        lookup(content)


def test_a_model_gives_mean_token_states_once_per_term(lookup, tmp_path, monkeypatch):
    tokenizer, encoder = hub.load_pretrained(save_tiny_encoder(tmp_path / "model"))
    terms = ["dog", "ice cream", "锚"]
    found = lookup(None, terms, "model")
    with torch.inference_mode():
        for term, vector in zip(terms[:2], found, strict=False):
            states = encoder(**tokenizer(term, return_tensors="pt")).last_hidden_state
            np.testing.assert_allclose(vector, states[0].mean(dim=0), atol=2e-3)
    assert not found[2].any()  # a script that the model lacks
    monkeypatch.delattr(hub, "_computed")
    np.testing.assert_array_equal(lookup(None, terms[::-1], "model"), found[::-1])
