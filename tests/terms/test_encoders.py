import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from tokenizers import Tokenizer, models, pre_tokenizers

from spherere.components.encoder import Encoder
from spherere.components.encoder.training import pretrained_encoder
from spherere.config import Config
from spherere.errors import InputError
from spherere.storage.location import Location
from spherere.terms import TermSettings
from spherere.terms.sources import (
    encoders,
    fingerprints,
    model_sources,
    resolve_source,
    vectors_by_source,
)
from spherere.terms.sources.encoder_source import EncoderSource
from spherere.terms.sources.readable import is_readable
from tests.terms.lookup import term_vectors
from tests.tiny_encoder import change_weights, prescribe_pooling, save_tiny_encoder, tuned
from tests.world import ROOT

TERMS = ["dog", "cat", "pet animal"]
OTHERS = ROOT / "tests/fixtures/other-encoders"


@pytest.fixture
def folder(tmp_path):
    return save_tiny_encoder(tmp_path / "model")


@pytest.fixture
def cache(tmp_path):
    encoders._loaded.cache_clear()
    return tmp_path / "cache"


def vectors(folder, cache, terms=TERMS, pooling="own"):
    return term_vectors(EncoderSource.named(str(folder), cache, pooling), terms, cache)


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-4)


def edit_json(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def states(folder, text):
    tokens = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    return transformers.AutoModel.from_pretrained(folder)(**tokens).last_hidden_state[0].detach()


def with_dense_layer(folder):
    layers = [modules.Pooling(32, "max"), modules.Dense(32, 5), modules.Normalize()]
    model = SentenceTransformer(modules=[modules.Transformer(str(folder)), *layers], device="cpu")
    model.save(str(folder.with_name("dense")), create_model_card=False)
    return folder.with_name("dense")


def test_pooling_is_the_models_own_or_else_the_mean(folder, cache):
    means = [states(folder, term).mean(dim=0) for term in TERMS]
    assert_close(vectors(folder, cache), means)
    prescribe_pooling(folder, "cls_token", prompt="a ")
    assert_close(vectors(folder, cache), [states(folder, f"a {term}")[0] for term in TERMS])
    assert_close(vectors(folder, cache, pooling="mean"), means)


def test_a_dense_layer_is_applied_in_a_remote_copy_too(folder, cache, tmp_path):
    dense = with_dense_layer(folder)
    expected = SentenceTransformer(str(dense)).encode(TERMS)
    copy = EncoderSource.named(str(dense), cache).ship(Location.of(f"memory://{tmp_path.name}"))
    shutil.rmtree(dense)
    assert_close(term_vectors(copy, TERMS, cache), expected)


def test_large_batches_long_terms_and_special_tokens(folder, cache):
    terms = [*(f"dog{number}" for number in range(300)), "a " * 100]
    expected = SentenceTransformer(str(folder)).encode([*terms[:-1], "a " * 62])
    assert_close(vectors(folder, cache, terms), expected)
    assert_close(vectors(folder, cache, ["[SEP]"]), [states(folder, "[ sep ]").mean(dim=0)])


def test_t5_and_static_models(cache):
    encoder = transformers.T5EncoderModel.from_pretrained(OTHERS / "t5")
    expected = encoder(torch.tensor([[4, 3]])).last_hidden_state[0].mean(dim=0).detach()
    assert_close(vectors(OTHERS / "t5", cache, ["pet animal", "ox"]), [expected, np.zeros(8)])
    mean = Location.of(OTHERS / "model2vec/model.safetensors").read_arrays()["embeddings"][3:5].mean(axis=0)
    expected = mean / np.linalg.norm(mean)
    assert_close(vectors(OTHERS / "model2vec", cache, ["pet animal", "ox"]), [expected, np.zeros(4)])


@pytest.mark.parametrize(
    ("name", "card", "prompt", "prefix"),
    [
        ("multilingual-e5-large", "", None, "query: "),
        ("mine", '- Use "query: " prefix for symmetric tasks such as', None, "query: "),
        ("e5-small-v2", "", "a ", "a "),
        ("multilingual-e5-large-instruct", "", None, ""),
    ],
)
def test_e5_gets_the_prefix_of_its_card(folder, cache, name, card, prompt, prefix):
    folder = prescribe_pooling(folder.rename(folder.with_name(name)), "mean_tokens", prompt)
    (folder / "README.md").write_text(card)
    expected = [states(folder, f"{prefix}dog").mean(dim=0), np.zeros(32)]
    assert_close(vectors(folder, cache, ["dog", "锚"]), expected)
    saved = EncoderSource.named(str(folder), cache).saved()
    (folder / "README.md").unlink()
    moved = Config(
        terms={"vectors": str(folder.rename(folder.with_name("moved")))}, job={"cache": str(cache)}
    )
    assert_close(
        term_vectors(model_sources([saved], {}, moved.terms, cache)[0], ["dog", "锚"], cache / "new"),
        expected,
    )


CHANGES = {
    "weights": lambda folder: change_weights(folder, tuned),
    "config": lambda folder: edit_json(folder / "config.json", layer_norm_eps=0.1),
    "tokenizer": lambda folder: edit_json(folder / "tokenizer_config.json", do_lower_case=False),
    "pooling": lambda folder: prescribe_pooling(folder, "max_tokens"),
    "prompt": lambda folder: prescribe_pooling(folder, "mean_tokens", "a "),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_whatever_shapes_the_vectors_is_in_the_identity(folder, cache, change):
    saved = EncoderSource.named(str(prescribe_pooling(folder, "mean_tokens")), cache).saved()
    before = vectors(folder, cache, ["Dog", "cat"])
    change(folder)
    assert not np.array_equal(vectors(folder, cache, ["Dog", "cat"]), before)
    with pytest.raises(InputError, match="not the term vectors that the model was trained with"):
        model_sources([saved], {}, TermSettings(vectors=str(folder)), cache)


def test_nothing_else_is_and_unchanged_files_are_read_once(folder, cache, monkeypatch):
    monkeypatch.setattr(fingerprints, "_REMEMBERED_FROM_BYTES", 0)
    identity = EncoderSource.named(str(folder), cache).identity
    save_tiny_encoder(folder / "checkpoint-500")
    (folder / "trainer_state.json").write_text("{}")
    monkeypatch.delattr(fingerprints, "_sha256")
    assert EncoderSource.named(str(folder), cache).identity == identity


def test_a_folder_that_changes_in_use_does_not_spoil_the_cache(folder, cache):
    source = EncoderSource.named(str(folder), cache)
    change_weights(folder, tuned)
    with pytest.raises(InputError, match="has changed while it was in use"):
        term_vectors(source, TERMS, cache)


FAULTS = {
    "has no tokenizer": lambda folder: [file.unlink() for file in folder.glob("tokenizer*")],
    "tokenizer has no vocabulary": lambda folder: (folder / "tokenizer.json").unlink(),
    "under other names": lambda folder: change_weights(
        folder, lambda weights: {f"wrapper.{name}": value for name, value in weights.items()}
    ),
    "16 of its weights are missing": lambda folder: edit_json(folder / "config.json", num_hidden_layers=3),
    "not of the sizes": lambda folder: edit_json(folder / "config.json", intermediate_size=8),
    "pickled weights": lambda folder: (folder / "model.safetensors").rename(folder / "pytorch_model.bin"),
    "is damaged": lambda folder: (folder / "model.safetensors").write_bytes(b"cut"),
    "code of its own": lambda folder: edit_json(
        folder / "config.json", model_type="own", auto_map={"AutoConfig": "own.A", "AutoModel": "own.B"}
    ),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_model_that_is_not_whole_is_refused(folder, cache, message):
    FAULTS[message](folder)
    for pooling in ("own", "mean"):
        with pytest.raises(InputError, match=message):
            vectors(folder, cache, pooling=pooling)


def test_so_is_a_pair_encoder_and_a_pickled_dense_layer(folder, cache):
    dense = with_dense_layer(folder)
    (dense / "2_Dense/model.safetensors").rename(dense / "2_Dense/pytorch_model.bin")
    with pytest.raises(InputError, match="pickled weights"):
        vectors(dense, cache)
    FAULTS["under other names"](folder)
    with pytest.raises(InputError, match="under other names"):
        pretrained_encoder(folder, Encoder(model="mine"), 2, 0)


def test_a_module_from_elsewhere_is_not_run(folder, cache):
    (folder / "modules.json").write_text(json.dumps([{"name": "0", "path": "", "type": "own.Encoder"}]))
    with pytest.raises(InputError, match="code of its own"):
        vectors(folder, cache)


def test_the_unused_pooler_may_be_missing(folder, cache):
    before = vectors(folder, cache)
    change_weights(
        folder, lambda weights: {name: one for name, one in weights.items() if "pooler" not in name}
    )
    np.testing.assert_array_equal(vectors(folder, cache), before)


def test_no_load_asks_for_the_hubs_kernels(folder, cache, monkeypatch):
    asked = []
    monkeypatch.setattr(
        transformers.PreTrainedModel, "set_use_kernels", lambda self, use, *_: asked.append(use)
    )
    vectors(folder, cache)
    vectors(folder, cache, pooling="mean")
    pretrained_encoder(folder, Encoder(), 2, 0)
    assert set(asked) == {False}


def test_known_word_marks_punctuation_and_digits_do_not_make_a_term_readable():
    backend = Tokenizer(models.Unigram([(piece, -1) for piece in ["<unk>", *"▁狗-(2)dog"]], 0))
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, unk_token="<unk>")
    readable = ["狗", "狗犬", "狗 (2)", "dog ᏩᏯ", "-", "2"]
    terms = [*readable, "ᏩᏯ", "ᱥᱮ-ᱛᱟ", "ᏩᏯ (2222)", "ⴰⵢⴷⵉ 狗", "🐕"]
    assert [term for term in terms if is_readable(term, tokenizer(term)["input_ids"], tokenizer)] == readable


def test_mean_pooling_keeps_its_vector_for_a_term_that_another_source_reads(folder, cache):
    (file := cache.with_name("v.txt")).write_text("狗狗_2 1 2\n", "utf-8")
    sources = [
        EncoderSource.named(str(folder), cache, "mean"),
        resolve_source(str(file), Config().terms, cache),
    ]
    found, _ = vectors_by_source(sources, ["狗狗 2", "ᏩᏯ 2"], cache)
    assert_close(found, [states(folder, "狗狗 2").mean(dim=0), np.zeros(32)])


def test_a_damaged_store_of_vectors_is_made_again(folder, cache, monkeypatch):
    expected = vectors(folder, cache)
    (file,) = cache.glob("models/*")
    whole, first = file.read_bytes(), expected[0].astype(np.float16).tobytes()
    for damaged in (b"", whole[:100], whole[:5000], b"x" * 9000, whole.replace(first, first[::-1])):
        file.write_bytes(damaged)
        assert_close(vectors(folder, cache), expected)
        with monkeypatch.context() as patch:
            patch.delattr(encoders, "encode")
            assert_close(vectors(folder, cache), expected)


def test_cached_terms_load_no_library_of_models(folder, cache):
    vectors(folder, cache)
    script = f"""
import pathlib, sys
from spherere.terms.sources.encoder_source import EncoderSource
from tests.terms.lookup import term_vectors
cache = pathlib.Path({str(cache)!r})
assert term_vectors(EncoderSource.named({str(folder)!r}, cache), ["cat"], cache).any()
assert not {{"sentence_transformers", "transformers"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT)
