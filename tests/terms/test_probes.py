import numpy as np
import pytest
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer

from spherere.errors import InputError
from spherere.method import probes
from spherere.pipeline import find_sources
from spherere.settings import load_config
from spherere.terms import TermSettings
from spherere.terms.sources import probing
from spherere.terms.sources.probe_source import ProbeSource
from tests.masked_model import PROMPT, save_masked_model
from tests.tiny_encoder import save_tiny_encoder

FACTS = {"dog": "animal", "cat": "animal", "oak": "tree", "elm": "tree"}
TERMS = [*FACTS, "animal", "tree"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_masked_model(tmp_path_factory.mktemp("masked"), FACTS, steps=120)


def answers(folder, terms, cache, prompt=PROMPT):
    return ProbeSource.asked(str(folder), TermSettings(prompt=prompt), cache).answers(terms, cache, "cpu")


def own_logits(folder, term, answer):
    """At each mask, the mean logit of the answer's tokens, by transformers alone."""
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForMaskedLM.from_pretrained(folder)
    text = tokenizer(PROMPT.format(term=term, mask="[MASK]"), return_tensors="pt")
    with torch.no_grad():
        logits = model.eval()(**text).logits[text["input_ids"] == tokenizer.mask_token_id]
    return logits[:, tokenizer(answer, add_special_tokens=False)["input_ids"]].mean(1).numpy()


@pytest.mark.parametrize(("term", "answer"), [("dog", "animal"), ("oak tree", "dog"), ("elm", "oak tree")])
def test_a_dot_product_gives_the_models_own_logit(folder, tmp_path, term, answer):
    found = answers(folder, [term, answer], tmp_path)
    logits = found.vectors[0, :-1] @ found.vectors[1, -1] + found.biases[1]
    np.testing.assert_allclose(logits, own_logits(folder, term, answer), atol=0.02)


def test_the_lift_is_the_logit_less_its_means_over_terms(folder, tmp_path):
    found = answers(folder, TERMS, tmp_path)
    logits = np.array([[own_logits(folder, term, answer) for answer in TERMS] for term in TERMS])
    of_answer = logits - logits.mean(axis=1, keepdims=True)
    lifts = of_answer - of_answer.mean(axis=0)
    subjects, objects = np.indices((len(TERMS), len(TERMS))).reshape(2, -1)
    columns = dict(probes.pair_columns(probes.centred(found, probes.fit_centre(found)), subjects, objects))
    tolerance = 0.02 * np.abs(lifts).max()
    np.testing.assert_allclose(columns["lift of the object"], lifts[subjects, objects], atol=tolerance)
    np.testing.assert_allclose(columns["lift of the subject"], lifts[objects, subjects], atol=tolerance)


def test_a_term_stays_text_and_one_that_cannot_be_read_tells_nothing(folder, tmp_path):
    found = answers(folder, ["dog", "[MASK]", "{mask}", "狗", "dog " * 100], tmp_path)
    with pytest.raises(InputError, match="longer than"):
        answers(folder, ["dog " * 100], tmp_path, "{term} {term} {mask}")
    assert found.tokens.tolist() == [1, 3, 1 + 2, 0, 16]
    probed = probes.centred(found, probes.fit_centre(found))
    assert not any(column[3].any() for column in probed)


def test_a_term_is_asked_about_once_for_each_prompt(folder, tmp_path, monkeypatch):
    first, asked, ask = answers(folder, ["dog", "oak"], tmp_path), [], probing.ask
    monkeypatch.setattr(probing, "ask", lambda *given: asked.append(given[2]) or ask(*given))
    assert np.array_equal(answers(folder, ["oak", "elm", "dog"], tmp_path).vectors[[2, 0]], first.vectors)
    assert answers(folder, ["dog"], tmp_path, "{mask} or {term}").states.shape == (1, 1, 32)
    assert asked == [["elm"], ["dog"]]


def test_an_encoder_without_its_output_layer_is_refused(tmp_path):
    with pytest.raises(InputError, match="weights are missing"):
        answers(save_tiny_encoder(tmp_path / "bare"), ["dog"], tmp_path)


@pytest.mark.parametrize("prompt", ["{term} is", "a {mask}", "{term}" + " {mask}" * 17])
def test_a_prompt_needs_its_places(prompt):
    with pytest.raises(InputError, match=r"terms\.prompt.*must hold"):
        load_config(settings={"terms.prompt": prompt})


def test_own_vectors_bring_no_masked_model_unless_one_is_named(folder, world):
    def kinds(**changes):
        sources, _ = find_sources(load_config(settings=world.settings(**changes)))
        return [source.IS_PROBED for source in sources]

    assert kinds() == kinds(terms__masked_model=str(folder), features__probes=False) == [False]
    assert kinds(terms__masked_model=str(folder)) == [False, True]
