import json

import pytest
import yaml

from spherere.benchmark.tables import Tables
from spherere.config import Config
from spherere.errors import InputError
from spherere.settings import dump_config, load_config, parse_assignments
from tests.world import ROOT


def test_the_literal_reading_has_the_defaults_of_section_4_1():
    paper = load_config(file=str(ROOT / "conf/paper-literal.yaml"))
    assert (
        paper.projection.ridge,
        paper.terms.dimension,
        paper.skipgram.dimension,
        paper.skipgram.window,
    ) == (0.001, 300, 300, 3)
    assert (paper.walks.minibatch, paper.walks.length, paper.walks.gamma, paper.walks.count) == (
        20,
        100,
        2,
        500,
    )


@pytest.mark.parametrize(
    ("name", "model"), [("large", "roberta-large"), ("multilingual", "xlm-roberta-base")]
)
def test_a_shipped_config_changes_accurates_encoder(name, model):
    config = load_config(file=str(ROOT / f"conf/{name}.yaml"))
    assert config.encoder.model == f"FacebookAI/{model}"
    assert config.discovery.reranker


def test_the_ladder_leads_from_the_literal_reading_to_the_preset():
    paper, tried = load_config("paper"), []

    def result(experiment):
        tried.append(experiment.config)
        return {"scores": {"f1": 0}, "retrieval": {"ap@10": experiment.config.walks.count}}

    _, (_, rows) = Tables(result, paper, "paper", ["BLESS"], seeds=1).ladder()
    assert (tried[0], tried[-1]) == (load_config(file=str(ROOT / "conf/paper-literal.yaml")), paper)
    assert [float(row[1]) for row in rows[1:]] == [500, 500, 15000, 15000, 15000, 15000]


def test_set_overrides_the_file_which_overrides_its_preset(tmp_path):
    (tmp_path / "job.yaml").write_text(
        "preset: paper\nunrelated: no\nwalks:\n  gamma: 3\n  length: 7\nprior:\n"
    )
    settings = parse_assignments(
        ["walks.gamma=4", "walks.count=null", "terms.vectors=[a, b]", "features.votes=yes"]
    )
    config = load_config(None, str(tmp_path / "job.yaml"), settings)
    assert (config.walks.gamma, config.walks.length, config.walks.count, config.walks.minibatch) == (
        4,
        7,
        None,
        20,
    )
    assert (config.unrelated, config.terms.vectors, config.features.votes, config.prior.epochs) == (
        ("no",),
        ("a", "b"),
        True,
        20,
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_resolved_config_reads_back(tmp_path, encoding):
    config = load_config("paper", settings={"unrelated": "false", "relations.часть.direction": "broad_first"})
    (tmp_path / "config.yaml").write_text(dump_config(config), encoding, newline="\r\n")
    assert load_config(file=str(tmp_path / "config.yaml")) == config


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("walks: {gama: 3}", "Unknown setting walks.gama. Did you mean walks.gamma"),
        ("walks: {gamma: -1}", "walks.gamma=-1: Input should be greater than 0"),
        ("seed: 1\nseed: 2", "seed is set twice"),
        ("- 1", "must hold settings"),
        ("a: [", "not valid YAML"),
        ("preset: best", "no preset 'best'"),
        ("prior: {folds: 1}", "needs out-of-fold priors"),
        ("input: {encoding: klingon}", "no encoding 'klingon'"),
    ],
)
def test_wrong_settings_are_named(tmp_path, text, message):
    (tmp_path / "job.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_config(file=str(tmp_path / "job.yaml"))


@pytest.mark.parametrize("file", sorted((ROOT / "conf").glob("*.yaml")), ids=lambda file: file.name)
def test_the_example_configs_load(file):
    assert load_config(file=str(file)) != Config()


def test_a_released_runs_config_reads_back_unless_it_changed_a_retired_setting(tmp_path):
    released = json.loads((ROOT / "tests/fixtures/format-1-encoder/model/model.json").read_text())["config"]
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(released))
    assert load_config(file=str(tmp_path / "config.yaml")).prior.hidden == 8
    released["prior"]["dropout"] = 0.2
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(released))
    with pytest.raises(InputError, match=r"prior\.dropout is no longer a setting"):
        load_config(file=str(tmp_path / "config.yaml"))
