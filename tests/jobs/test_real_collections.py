"""Collections that are unlike the training pairs."""

import csv
import shutil

import numpy as np
import pytest

from spherere import InputError, Model, pipeline, starter
from spherere.components.mixture import MixtureWeights
from spherere.features.pairs import PairFeatures
from spherere.inference.answers import Answerer
from spherere.inference.files import open_model
from spherere.settings import load_config
from spherere.storage.location import Location
from tests.world import ROOT, answers, metrics, predictions, read_rows, write_rows


def truth(world):
    return {row[:2]: row[2] for row in world.train_rows + world.test_rows + world.new_rows}


def cross_product(world, relations):
    """Each new member with each known term: mostly random pairs, and some siblings."""
    new = sorted({row[0] for row in world.new_rows if row[0].startswith(("m14x", "m15x"))})
    known, labels = sorted({term for row in world.train_rows for term in row[:2]}), truth(world)
    rows = [(x, y, labels.get((x, y))) for x in new for y in known]
    return [(x, y, label if label in relations else "unrelated") for x, y, label in rows]


@pytest.fixture(scope="module")
def hierarchy(spark, world, tmp_path_factory):
    """A run on a sheet of one relation, with no unrelated pair."""
    folder = tmp_path_factory.mktemp("hierarchy")
    sheet = write_rows(folder / "sheet.tsv", [row for row in world.train_rows[:-1] if row[2] == "hyper"])
    pairs = write_rows(folder / "pairs.tsv", cross_product(world, ["hyper"]))
    world.run(folder / "out", pairs, sheet)
    return folder / "out"


def predict(model, pairs, output, **settings):
    files = open_model(Location.of(model))
    return pipeline.predict(files, pairs, output, load_config(settings=settings, base=files.config))


def test_a_sheet_of_one_relation_gives_a_model_that_says_no(hierarchy):
    found = metrics(hierarchy)
    assert found["collection"]["unrelated_share"] == pytest.approx(0.995, abs=0.004)
    assert found["scores"]["relations"]["hyper"]["f1"] > 0.85
    assert found["scores"]["calibration_error"] < 0.01
    assert found["collection"]["kind"] in (hierarchy / "report.html").read_text()


def test_the_mixture_reads_how_crowded_each_term_is(hierarchy, world):
    """It tells a parent from a near miss. Without it, a small taxonomy loses over .05 of F1."""
    model = Model.load(hierarchy)
    pairs = next(model.blocks(world.test_rows[:1])).pairs(slice(None))
    columns = PairFeatures(model.predictor.lexicon.knowledge, pairs, model.files.groups).columns(slice(None))
    crowding = np.flatnonzero(["crowding" in each.name for each in columns for _ in each.values.T])
    assert len(crowding) == 10
    assert model.files.part(MixtureWeights).load().network["dense"][crowding].any(axis=1).all()


def test_python_finds_the_same_kind_of_collection_as_the_job(hierarchy, world):
    model, pairs = Model.load(hierarchy), [row[:2] for row in cross_product(world, [])]
    assert model.relations == ("hyper", "unrelated")
    assert model.estimate(pairs) == pytest.approx(metrics(hierarchy)["collection"]["estimate"], abs=1e-4)
    assert model.predict(pairs) == predictions(hierarchy)["relation"].to_pylist()


def test_random_pairs_are_dismissed_early_and_next_to_no_label_changes(hierarchy, trained, world):
    pairs = [row[:2] for row in cross_product(world, [])]
    pairs += [pair[::-1] for pair in pairs]
    for output in (hierarchy, trained):
        (quick,), (full,) = (
            Model.load(output, settings=settings).answers(pairs)
            for settings in ({}, {"decision.screen_tolerance": 0})
        )
        assert np.mean(quick.answered_by == Answerer.SCREEN) > 0.5
        assert not np.any(full.answered_by == Answerer.SCREEN)
        related = np.sum(full.relations != np.bincount(full.relations).argmax())
        assert np.sum(quick.relations != full.relations) <= 0.01 * related
        assert np.abs(quick.probabilities - full.probabilities).mean() < 0.005


def test_the_users_own_share_overrules_the_estimate(hierarchy, world):
    pairs = [row[:2] for row in cross_product(world, [])]
    own = Model.load(hierarchy, settings={"decision.unrelated_share": 0.5})
    assert own.estimate(pairs)[0] + own.estimate(pairs)[-1] == pytest.approx(0.5, abs=1e-3)
    assert own.predict_proba(pairs)[:, 0].sum() > 1.2 * Model.load(hierarchy).predict_proba(pairs)[:, 0].sum()


def test_another_models_estimate_is_refused(hierarchy):
    with pytest.raises(InputError, match="is not this model's"):
        Model.load(hierarchy, settings={"mixture.estimate": [0.5, 0.5]}).predict([("m1x1", "kind1")])


def test_a_collection_like_the_training_pairs_is_left_to_the_other_components(trained):
    assert metrics(trained)["collection"] == {"kind": "like the training pairs", "estimate": []}


def test_a_short_list_like_the_training_pairs_gets_the_answers_of_a_long_one(trained, world):
    model, pairs = Model.load(trained), [row[:2] for row in world.test_rows]
    assert model.estimate(pairs[:30]) == ()
    assert model.predict(pairs[:30]) == model.predict(pairs)[:30]
    assert model.estimate(pairs[:9])
    assert Model.load(trained, settings={"decision.least_sample": 50}).estimate(pairs[:30])


def test_a_schedule_keeps_its_estimate_and_equals_a_full_run_with_it(hierarchy, world, tmp_path):
    rows, inbox = cross_product(world, ["hyper"]), tmp_path / "inbox"
    write_rows(inbox / "a.tsv", rows[:4000])
    first = predict(hierarchy, inbox, tmp_path / "out")["collection"]["estimate"]
    write_rows(inbox / "b.tsv", rows[4000:])
    second = predict(hierarchy, inbox, tmp_path / "out")
    assert (second["files"]["kept"], second["collection"]["estimate"]) == (1, first)
    predict(hierarchy, inbox, tmp_path / "full", **{"mixture.estimate": first})
    assert answers(tmp_path / "full") == answers(tmp_path / "out")


def test_a_schedule_that_began_on_a_few_other_pairs_starts_again(trained, world, tmp_path):
    inbox = tmp_path / "inbox"
    write_rows(inbox / "a.tsv", world.test_rows[:200])
    assert not predict(trained, inbox, tmp_path / "out")["collection"]["estimate"]
    write_rows(
        inbox / "b.tsv", [row[1::-1] for row in world.test_rows + world.new_rows if row[2] == "mero"] * 2
    )
    later = predict(trained, inbox, tmp_path / "out")
    assert later["files"]["kept"] == 0
    assert later["collection"]["unrelated"]["reversed"] > 0.5


@pytest.mark.parametrize(
    "settings", [{}, {"mixture.estimate": []}, {"mixture.estimate": [], "job.block_pairs": 100}]
)
def test_both_orders_of_a_pair_agree(trained, world, tmp_path, settings):
    pairs = sorted({row[:2] for row in world.new_rows + world.test_rows[:300]})
    both = pairs + [pair[::-1] for pair in pairs]
    predict(trained, write_rows(tmp_path / "both.tsv", both), tmp_path / "out", **settings)

    def contradictions(labels):
        forward, backward = np.split(np.array(labels), 2)
        twice = (forward == backward) & np.isin(forward, ["hyper", "mero"])
        return np.sum(twice | ((forward == "coord") != (backward == "coord")))

    labels = predictions(tmp_path / "out")["relation"].to_pylist()
    assert contradictions(labels) == 0
    assert Model.load(trained, settings=settings).predict(both) == labels
    alone = {"decision.consistent": False, "mixture.estimate": []}
    assert contradictions(Model.load(trained, settings=alone).predict(both)) > 0


def test_a_term_is_no_kind_or_sibling_of_itself(trained, world):
    pairs = [(row[0], other) for row in world.new_rows[:40] for other in (row[0], row[0].upper())]
    assert set(Model.load(trained).predict(pairs)) == {"false"}
    assert set(Model.load(trained, settings={"decision.consistent": False}).predict(pairs)) != {"false"}


def test_a_listed_pair_gets_its_label_unless_it_is_to_be_judged_afresh(trained, world):
    twice, *rows = [row[:2] for row in world.train_rows[:-1]]
    found = Model.load(trained).classify([twice, *rows, world.new_rows[0][:2]]).to_pydict()
    assert found["listed"] == [False, *[True] * len(rows), False]
    assert found["relation"][1:-1] == [row[2] for row in world.train_rows[1:-1]]
    afresh = Model.load(trained, settings={"decision.trust_listed": False}).classify(rows).to_pydict()
    assert not any(afresh["listed"])
    assert afresh["relation"] != found["relation"][1:-1]


def test_the_report_leads_with_held_out_figures_where_all_pairs_are_trainings_own(
    spark, world, tmp_path, command
):
    turned = write_rows(tmp_path / "turned.tsv", [row[::-1] for row in world.train_rows])
    places = f"--train={turned}", f"--output={tmp_path}", "--columns=relation,object,subject"
    printed = command("run", *places, *world.options())
    found, page = metrics(tmp_path), (tmp_path / "report.html").read_text()
    assert found["in_training"] == found["pairs"]
    assert "held out" in printed
    assert f"<b>{found['fit']['held_out']['f1']:.3f}</b>F1 on held-out pairs" in page
    assert "weighted F1" not in page


def test_terms_unlike_any_in_training_are_undecided(spark, world, tmp_path):
    rng, (_, *lines) = np.random.default_rng(0), world.vectors.read_text().splitlines()
    lines = [line + " 0" * 24 for line in lines]
    lines += [" ".join([f"alien{at}", *["0"] * 24, *map(str, rng.normal(size=24))]) for at in range(20)]
    (tmp_path / "wide.vec").write_text("\n".join([f"{len(lines)} 48", *lines, ""]))
    alien = [(f"alien{at}", "kind1") for at in range(20)]
    pairs = write_rows(tmp_path / "pairs.tsv", alien + [row[:2] for row in world.new_rows[:60]])
    found = world.run(tmp_path / "out", pairs, terms__vectors=str(tmp_path / "wide.vec"))
    assert found["strange"] == 20
    assert predictions(tmp_path / "out")["undecided"].to_pylist() == [True] * 20 + [False] * 60
    assert "25.0% of the pairs have a term unlike any" in (tmp_path / "out/report.html").read_text()


@pytest.fixture
def small_starter(spark, world, tmp_path, monkeypatch):
    """A starter of the made-up language. Returns the options that find it."""
    rows = [*world.train_rows, *((f"m1x{at}", f"m2x{at}", "synonym") for at in range(1, 14))]
    monkeypatch.setattr(starter, "PAIRS", write_rows(tmp_path / "starter.tsv", rows))
    monkeypatch.setattr(starter, "SETTINGS", load_config(settings=world.settings()))
    return world.options(job__cache=tmp_path / "cache")


def test_the_starter_is_trained_once_and_drafts_a_hierarchy(small_starter, world, tmp_path, command):
    command("predict", f"--pairs={world.test}", f"--output={tmp_path / 'out'}", *small_starter)
    assert metrics(tmp_path / "out")["scores"]["f1"] > 0.85
    assert not list((tmp_path / "out/_work").glob("starter*"))
    (manifest,) = (tmp_path / "cache/starter").glob("*/model.json")
    written, settings = manifest.stat().st_mtime_ns, {"job.cache": str(tmp_path / "cache")}
    assert Model.load(settings=settings).predict([("m14x3", "kind3")]) == ["hyper"]

    links = {row[:2] for row in world.new_rows if row[2] == "hyper"}
    terms = write_rows(tmp_path / "flat.txt", sorted({(term,) for pair in links for term in pair}))
    assert "starter model" in command(
        "discover", f"--terms={terms}", f"--output={tmp_path / 'draft'}", *small_starter
    )
    assert manifest.stat().st_mtime_ns == written
    best = [row[:2] for row in read_rows(tmp_path / "draft/suggestions.tsv")[1:] if row[2] == "broader"]
    assert len(links & set(best[: len(links)])) > 0.85 * len(links)

    shutil.rmtree(tmp_path / "out")
    refusal = command(
        "predict", f"--pairs={world.test}", f"--output={tmp_path / 'out'}", "--set=seed=3", code=2
    )
    assert "fixed in the starter model" in refusal


def test_the_obvious_pairs_are_kept_out_of_the_starters_training():
    def pairs(file):
        with file.open() as stream:
            return {
                frozenset(map(str.lower, row[:2])) for row in list(csv.reader(stream, delimiter="\t"))[1:]
            }

    assert not pairs(ROOT / "benchmarks/obvious.tsv") & pairs(starter.PAIRS)


def test_a_shift_that_validation_has_taught_is_not_made_again(spark, world, tmp_path):
    fewer_unrelated = [row for at, row in enumerate(world.test_rows) if row[2] != "false" or at % 3 == 0]
    pairs = write_rows(tmp_path / "pairs.tsv", fewer_unrelated)
    config = load_config(settings=world.settings(decision__trust_listed=False))
    unaided, validated = (
        pipeline.run(world.train, pairs, tmp_path / "out", config, validation=given)
        for given in (None, pairs)
    )
    assert unaided["collection"]["estimate"]
    assert not validated["collection"]["estimate"]


def test_the_mixture_answers_alone_for_pairs_that_are_not_quite_surely_random(hierarchy, world):
    pairs = [row[:2] for row in cross_product(world, [])]
    (usual,), (strict,) = (
        Model.load(hierarchy, settings=settings).answers(pairs)
        for settings in ({}, {"decision.mixture_below": 0.02})
    )
    alone = (usual.answered_by == Answerer.SCREEN) & (strict.answered_by != Answerer.SCREEN)
    assert alone.sum() > 20
    np.testing.assert_array_equal(usual.relations[alone], strict.relations[alone])
