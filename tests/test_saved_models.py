import json
import shutil

import numpy as np
import pytest

import spherere
from spherere.errors import InputError
from spherere.inference.files import open_model
from spherere.inference.loaded import LoadedModel
from spherere.storage.location import Location
from spherere.storage.terms import Texts, pack
from spherere.terms.sources.recognition import format_1_identity
from tests.tiny_encoder import change_weights, tuned
from tests.world import ROOT, read_rows

FIXTURES = ROOT / "tests/fixtures"


def load(name, cache, encoder=FIXTURES / "encoder"):
    settings = {"terms.vectors": str(encoder), "job.cache": str(cache)}
    return spherere.Model.load(FIXTURES / name / "model", settings=settings)


def edited(name, tmp_path, edit):
    folder = shutil.copytree(FIXTURES / name / "model", tmp_path / "model")
    edit(manifest := json.loads((folder / "model.json").read_text()))
    (folder / "model.json").write_text(json.dumps(manifest))
    return Location.of(folder)


@pytest.mark.parametrize(
    ("name", "tolerance"), [("format-1-encoder", 0.02), ("format-2", 1e-3), ("format-3", 2e-3)]
)
def test_a_model_on_an_encoder_folder_still_gives_its_answers(name, tolerance, tmp_path):
    """A pair encoder works in bfloat16 on some processors only, hence its wider tolerance."""
    rows = read_rows(FIXTURES / name / "answers.tsv")
    model = load(name, tmp_path)
    columns = [model.relations.index(row[2]) for row in rows]
    probabilities = model.predict_proba([row[:2] for row in rows])[np.arange(len(rows)), columns]
    np.testing.assert_allclose(probabilities, [float(row[3]) for row in rows], atol=tolerance)


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("format-4", {"terms.masked_model": "masked"}),
        ("format-4-corpus", {"corpus.files": "text.txt"}),
        ("format-5", {"corpus.files": "text.txt"}),
        ("format-6", {}),
        ("format-7", {}),
    ],
)
def test_a_model_on_a_vector_file_still_gives_its_answers(name, files, tmp_path):
    folder, rows = FIXTURES / name, read_rows(FIXTURES / name / "answers.tsv")
    places = {"terms.vectors": folder / "words.vec", "job.cache": tmp_path}
    places |= {key: folder / file for key, file in files.items()}
    model = spherere.Model.load(folder / "model", settings={key: str(at) for key, at in places.items()})
    columns = [model.relations.index(row[2]) for row in rows]
    probabilities = model.predict_proba([row[:2] for row in rows])[np.arange(len(rows)), columns]
    tolerance = 0.02 if model.config.encoder.model else 5e-3  # as above
    np.testing.assert_allclose(probabilities, [float(row[3]) for row in rows], atol=tolerance)


@pytest.mark.parametrize("name", ["format-1-encoder", "format-2"])
def test_its_workers_can_share_new_terms(name, tmp_path):
    model, pairs = load(name, tmp_path), [("dog", "cat"), ("m0x0", "cat")]
    worker = LoadedModel(model.files, model.config, shared=tmp_path / "terms")
    np.testing.assert_allclose(*(each.classify(pairs)["confidence"] for each in (worker, model)), atol=1e-4)


@pytest.mark.parametrize("name", ["format-1-encoder", "format-2"])
def test_it_refuses_a_tuned_copy(name, tmp_path):
    copy = change_weights(shutil.copytree(FIXTURES / "encoder", tmp_path / "copy"), tuned)
    assert format_1_identity(Location.of(copy)) == format_1_identity(Location.of(FIXTURES / "encoder"))
    with pytest.raises(InputError, match="not the term vectors that the model was trained with"):
        load(name, tmp_path, copy).predict([("dog", "cat")])


@pytest.mark.parametrize("name", ["format-1-encoder", "format-2"])
def test_terms_that_its_encoder_cannot_read_are_undecided(name, tmp_path):
    answers = load(name, tmp_path).classify([("ᏩᏯ 1", "ᎠᎹ 1"), ("dog", "cat")])
    assert answers["missing_vector"].to_pylist() == [True, False]
    assert answers["undecided"][0].as_py()


def test_a_model_of_an_earlier_format_judges_each_pair_afresh_and_alone(tmp_path):
    model = load("format-2", tmp_path)
    assert "unrelated" not in model.relations
    pairs = [(x, y) for x in ("m0x0", "m1x0", "m2x0", "kind0") for y in ("m0x0", "m1x0", "p0x0", "kind0")]
    together = model.classify(pairs)
    assert not any(together["listed"].to_pylist())
    alone = [model.classify([pair])["confidence"][0].as_py() for pair in pairs]
    np.testing.assert_allclose(together["confidence"], alone, atol=1e-4)


def test_format_1_keeps_its_behaviour_where_it_lacks_a_setting_or_holds_a_retired_one(tmp_path):
    def edit(manifest):
        del manifest["config"]["decision"]["screen_tolerance"], manifest["config"]["discovery"]
        manifest["config"]["prior"]["retired"] = manifest["config"]["retired"] = 1

    model = open_model(edited("format-1", tmp_path, edit))
    assert model.config.prior == open_model(Location.of(FIXTURES / "format-1")).config.prior
    assert (model.config.decision.screen_tolerance, model.config.discovery.candidates) == (0.01, 50)
    assert model.config.input.uris == "words"


def test_format_1_trained_on_uris_still_looks_them_up_whole(tmp_path):
    folder = edited("format-1", tmp_path, lambda manifest: None)
    pairs = open_model(folder).parts["pairs"]
    arrays = pairs.read_arrays()
    pairs.write_arrays(
        arrays | pack("texts", [f"http://example.org/{term}" for term in Texts.unpacked(arrays, "texts")[:]])
    )
    assert open_model(folder, verify=False).config.input.uris == "text"


@pytest.mark.parametrize(
    "edit",
    [
        lambda manifest: manifest["config"]["prior"].pop("hidden"),
        lambda manifest: manifest["config"].pop("seed"),
        lambda manifest: manifest["sources"][0].pop("pooling"),
        lambda manifest: manifest["parts"].pop("terms00000"),
    ],
)
def test_no_default_stands_in_for_what_format_2_lacks(tmp_path, edit):
    with pytest.raises(InputError, match="the model is damaged"):
        open_model(edited("format-2", tmp_path, edit))


def test_a_model_that_has_lost_its_encoder_is_refused(tmp_path):
    with pytest.raises(InputError, match="it lacks its encoder"):
        open_model(edited("format-1-encoder", tmp_path, lambda manifest: manifest["parts"].pop("encoder")))
