"""What CONTRIBUTING.md promises of a new feature group and a new source."""

import json
import shutil
from dataclasses import dataclass

import numpy as np
import pytest

import spherere
from spherere.features import Features
from spherere.features.pairs import PairFeatures
from spherere.inference.files import open_model
from spherere.storage.location import Location
from spherere.storage.terms import find, term_keys
from spherere.terms.sources import Source, finding
from tests.world import ROOT, predictions


@dataclass(frozen=True)
class ListedSource(Source):
    """Vectors for a fixed list of terms, in one file that the model holds."""

    @classmethod
    def open(cls, name, settings, cache):
        file = Location.of(name)
        return (
            cls(name, file.checksum(), file.parent, ((file.name, ""),)) if name.endswith(".listed") else None
        )

    @classmethod
    def reopen(cls, name, saved, held, settings, cache):
        file = held.get("listed")
        return cls(name, saved.identity, file.parent, ((file.name, ""),)) if file else None

    def held(self):
        return {"listed": self.folder / self.files[0][0]}

    def vectors(self, terms, cache, device):
        arrays = self.held()["listed"].read_arrays()
        rows = find(arrays["keys"], term_keys(terms))
        return arrays["vectors"][rows], rows >= 0


def test_a_model_may_hold_a_source_of_its_own(trained, world, tmp_path, monkeypatch):
    words, *numbers = zip(
        *(line.split() for line in world.vectors.read_text("utf-8").splitlines()[1:]), strict=True
    )
    keys, vectors = term_keys(list(words)), np.array(numbers, np.float32).T
    Location.of(tmp_path / "own.listed").write_arrays(
        {"keys": np.sort(keys), "vectors": vectors[np.argsort(keys)]}
    )
    monkeypatch.setattr(finding, "KINDS", [ListedSource, *finding.KINDS])
    world.run(tmp_path / "out", terms__vectors=str(tmp_path / "own.listed"))
    (tmp_path / "own.listed").unlink()
    assert predictions(tmp_path / "out") == predictions(trained)
    assert spherere.Model.load(tmp_path / "out").predict(world.new_rows) == spherere.Model.load(
        trained
    ).predict(world.new_rows)


def test_every_column_has_a_name_of_its_own(trained):
    model = spherere.Model.load(trained)
    pairs = next(model.blocks([("m0x1", "kind1")])).pairs(slice(None))
    columns = list(
        PairFeatures(model.predictor.lexicon.knowledge, pairs, Features().groups).columns(slice(None))
    )
    assert len({each.name for each in columns}) == len(columns)
    assert sum(each.values.shape[1] for each in columns) == len(model.predictor.prior.networks.needs)


@pytest.mark.parametrize("groups", [["spelling"], ["spelling", "rhyme"]])
def test_a_model_reads_the_groups_that_it_names_and_no_others(tmp_path, groups):
    folder = shutil.copytree(ROOT / "tests/fixtures/format-2/model", tmp_path / "model")
    manifest = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(manifest | {"groups": {"prior": groups, "screen": []}}))
    if "rhyme" in groups:
        with pytest.raises(spherere.InputError, match="the features `rhyme`"):
            open_model(Location.of(folder))
    else:
        assert open_model(Location.of(folder)).config.features.groups == ("spelling",)
