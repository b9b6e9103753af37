"""Whole jobs with a masked model."""

import shutil

import numpy as np
import pytest

from spherere import InputError, Model
from tests.masked_model import PROMPT, make_facts, save_masked_model
from tests.tiny_encoder import change_weights
from tests.world import answers, metrics, predictions, write_rows


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return make_facts(tmp_path_factory.mktemp("facts"))


def run(world, name, masked, **changes):
    world.run(world.folder / name, terms__masked_model=str(masked), terms__prompt=PROMPT, **changes)
    return world.folder / name


@pytest.fixture(scope="module")
def probed(spark, planted):
    world, facts = planted
    return run(world, "probed", save_masked_model(world.folder / "masked", facts))


def test_probes_tell_of_terms_that_training_never_saw(planted, probed):
    found = metrics(probed)
    assert found["fit"]["probes"]["used"]
    assert found["scores"]["f1"] > 0.9
    model = Model.load(probed, settings={"job.cache": str(probed.parent / "another cache")})
    assert model.predict(planted[0].test_rows) == predictions(probed)["relation"].to_pylist()


def test_probes_that_know_nothing_change_nothing_and_are_not_asked_again(spark, planted):
    world, facts = planted
    wrong = dict(zip(facts, np.random.default_rng(1).permutation(list(facts.values())).tolist(), strict=True))
    masked = save_masked_model(world.folder / "mistaken", wrong)
    tried = run(world, "tried", masked, mixture__learn=False)
    without = run(world, "without", masked, mixture__learn=False, features__probes=False)
    assert not metrics(tried)["fit"]["probes"]["used"]
    assert metrics(without)["scores"]["f1"] < 0.7
    assert answers(tried) == answers(without)
    shutil.rmtree(masked)
    assert Model.load(tried).predict(world.test_rows) == predictions(tried)["relation"].to_pylist()


def test_a_saved_model_needs_the_same_masked_model_wherever_it_is(planted, probed, tmp_path):
    def predict(masked):
        return Model.load(probed, settings={"terms.masked_model": str(masked)}).predict(planted[0].test_rows)

    copy = shutil.copytree(probed.parent / "masked", tmp_path / "copy")
    assert predict(copy) == predictions(probed)["relation"].to_pylist()
    change_weights(copy, lambda weights: {name: 1.01 * each for name, each in weights.items()})
    with pytest.raises(InputError, match="not the masked model that the model was trained with"):
        predict(copy)


@pytest.mark.parametrize(("pairs", "used"), [(3, False), (150, True)])
def test_a_sheet_of_one_relation_is_tried_against_swapped_objects(planted, probed, tmp_path, pairs, used):
    world, _ = planted
    sheet = write_rows(tmp_path / "kinds.tsv", world.train_rows[: 2 * pairs : 2])
    output = run(world, f"kinds{pairs}", probed.parent / "masked", train=sheet)
    assert metrics(output)["fit"]["probes"]["used"] == used
