import bz2
import errno
import gzip
import io
import lzma
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model

from spherere.config import Config
from spherere.errors import InputError
from spherere.storage.location import Location
from spherere.terms import TermSettings
from spherere.terms.sources import (
    conversion,
    model_sources,
    resolve_source,
)
from spherere.terms.sources.coverage import Coverage, checked_coverage
from spherere.vocabulary.prepare import prepare
from tests.terms.lookup import term_vectors

BODY = "dog 1 2 3\nnull 0.5 -1e-2 4\n78 7 8 9\nёж 1 1 2\nice_cream 2 4 6\n"
WORDS = ["dog", "null", "78", "ёж", "ice cream"]
VALUES = [[1, 2, 3], [0.5, -0.01, 4], [7, 8, 9], [1, 1, 2], [2, 4, 6]]


@pytest.fixture
def lookup(tmp_path):
    def look(content, terms=WORDS, name="words.txt", **settings):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        source = resolve_source(str(tmp_path / name), TermSettings(**settings), tmp_path / "cache")
        return term_vectors(source, terms, tmp_path / "cache")

    return look


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def binary(vectors):
    rows = [word.encode() + b" " + np.float32(vector).tobytes() for word, vector in vectors.items()]
    return b"%d 3\n" % len(rows) + b"\n".join(rows)


def found_again(saved, cache):
    return model_sources([saved], {}, TermSettings(vectors=saved.name), cache)[0]


FORMS = {
    "folder.zip": zipped({"d/": "", "d/README.txt": "Hello", "__MACOSX/d/._v.txt": "x", "d/v.txt": BODY}),
    "nested.zip": zipped({"v.txt.gz": gzip.compress(BODY.encode())}),
    "blank-word.vec": "7 3\n  4 5 6\n" + BODY + "\t 1 1 1\n",
    "blank-word.bin": binary(
        {"": [4, 5, 6]} | {word.replace(" ", "_"): row for word, row in zip(WORDS, VALUES, strict=True)}
    ),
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
        (BODY + "cat 1 nan 2\n", "line 6: holds a number that is not finite, in the vector of 'cat'"),
        (binary({"dog": [1, 2, 3], "cat": [1, np.inf, 2]}), "vector of 'cat' .* not finite"),
        (BODY + "cat 1 1e30 2\n", "vector of 'cat' .* huge"),
        (BODY + " cat 1 2\n", "line 6: has 2 numbers where 3"),
        (zipped({"v.txt": BODY}), "is a zip archive"),
        ("dog\tanimal\thyper\n", "is not a word and its vector"),
        (b"\x00" * 64, "not a whole word2vec or fastText file"),
    ],
)
def test_bad_vector_files(lookup, content, message):
    with pytest.raises(InputError, match=message):
        lookup(content)


def test_a_gensim_pickle_is_named_as_one(lookup, tmp_path):
    KeyedVectors(3).save(str(tmp_path / "words.kv"))
    with pytest.raises(InputError, match=r"is a pickle.*save_word2vec_format"):
        lookup(None, name="words.kv")


def test_a_zip_of_several_files_is_refused_but_serves_a_model_trained_on_its_first(lookup, tmp_path):
    (tmp_path / "v.txt").write_text(BODY)
    saved = resolve_source(str(tmp_path / "v.txt"), TermSettings(), tmp_path / "other").saved()
    (tmp_path / "v.zip").write_bytes(zipped({"v.3d.txt": BODY, "v.2d.txt": "dog 1 2\n"}))
    source = found_again(saved.model_copy(update={"name": str(tmp_path / "v.zip")}), tmp_path / "cache")
    assert term_vectors(source, ["dog"], tmp_path).tolist() == [[1, 2, 3]]
    with pytest.raises(InputError, match=r"several files: v\.3d\.txt, v\.2d\.txt"):
        lookup(None, name="v.zip")


@pytest.mark.parametrize(("suffix", "packer"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zip", gzip)])
def test_damaged_compression(lookup, suffix, packer):
    content = packer.compress(BODY.encode())
    for damaged in (content[:-20], content[:15] + bytes(20) + content[35:]):
        with pytest.raises(InputError, match="damaged or cut short"):
            lookup(damaged, name=f"words.{suffix}")


@pytest.mark.parametrize("name", ["word2vec.txt", "words.vec.gz", "folder.zip"])
def test_a_storage_fault_is_not_blamed_on_the_file(lookup, monkeypatch, name):
    class Busy(io.BytesIO):
        def read(self, size=-1):
            raise OSError(errno.EBUSY, "Please reduce your request rate")  # s3fs's 503

    def busy(self, compression=None):
        return gzip.open(Busy()) if name.endswith("gz") else Busy(bytes(100))

    monkeypatch.setattr(Location, "open", busy)
    with pytest.raises(OSError, match="request rate"):
        lookup(FORMS[name], name=name)


DAMAGE = {
    "emptied": lambda content: b"",
    "halved": lambda content: content[: len(content) // 2],
    "altered": lambda content: content[:-3] + b"???",
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_any_damaged_file_of_a_conversion_is_made_again(lookup, tmp_path, damage, monkeypatch):
    monkeypatch.setattr("spherere.terms.sources.fingerprints._REMEMBERED_FROM_BYTES", 0)
    lookup(BODY)
    for file in [file for file in (tmp_path / "cache").rglob("*") if file.is_file()]:
        file.write_bytes(damage(file.read_bytes()))
        np.testing.assert_allclose(lookup(None), VALUES, rtol=1e-6)
    monkeypatch.delattr(conversion, "_convert")
    lookup(None)


@pytest.mark.parametrize("sealed", [True, False])
def test_a_whole_conversion_outlives_its_file(tmp_path, sealed):
    (tmp_path / "v.txt").write_text(BODY)
    source = resolve_source(str(tmp_path / "v.txt"), TermSettings(), tmp_path)
    (tmp_path / "v.txt").unlink()
    if not sealed:
        (source.folder / "fingerprints.txt").delete()
    assert term_vectors(found_again(source.saved(), tmp_path), ["dog"], tmp_path).tolist() == [[1, 2, 3]]
    (source.folder / "vectors.f32").write_bytes(bytes(12))
    with pytest.raises(InputError, match="no such vector file"):
        found_again(source.saved(), tmp_path)


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_copy_is_made_again_and_spares_the_original(tmp_path, damage):
    (tmp_path / "v.txt").write_text(BODY)
    source, work = resolve_source(str(tmp_path / "v.txt"), TermSettings(), tmp_path), tmp_path / "work"
    assert source.ship(Location.of(work)).stamp == source.ship(Location.of(work)).stamp
    for file in list(work.iterdir()):
        file.write_bytes(damage(file.read_bytes()))
        copy = source.ship(Location.of(work))
        np.testing.assert_allclose(term_vectors(copy, WORDS, tmp_path), VALUES, rtol=1e-6)


@pytest.mark.parametrize("tag", ["_NOUN", "|NOUN", "/NN", "-n", ".n.01"])
def test_tagged_words_are_named_as_the_cause_of_low_coverage(tmp_path, tag):
    (tmp_path / "v.txt").write_text(f"dog{tag} 1 2\ncat{tag} 3 4\n")
    source = resolve_source(str(tmp_path / "v.txt"), TermSettings(), tmp_path)
    with pytest.raises(InputError, match=f"tagged with a part of speech, as in 'dog.{tag[1:]}'"):
        checked_coverage([Coverage(2, 2, ["dog", "cat"])], [source], "labelled", 0.3)


def test_preparing_for_discovery_refuses_vectors_that_lack_the_terms(tmp_path):
    (tmp_path / "v.txt").write_text("uno 1 2 3\ndos 2 1 0\n")
    columns = {"subject": ["oak", "elm", "rose"], "object": ["tree", "tree", "shrub"]}
    table = pa.table(columns | {"relation": ["hypernym"] * 3, "file": ["a.tsv"] * 3, "line": [1, 2, 3]})
    config = Config(terms={"vectors": str(tmp_path / "v.txt")}, job={"cache": str(tmp_path)})
    with pytest.raises(InputError, match=r"5 of 5 labelled terms have no vector.*another language"):
        prepare(table, config, "discover", None, None)
