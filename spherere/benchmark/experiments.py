"""Runs one experiment through the job's own stages, and keeps its result."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from spherere.benchmark.baselines import run_baseline
from spherere.benchmark.data import find_split
from spherere.benchmark.systems import SYSTEMS
from spherere.benchmark.systems.running import gather, run_system
from spherere.config import Config
from spherere.pipeline import checked_text, find_sources
from spherere.settings import load_config
from spherere.spark import jobs
from spherere.spark.apply import apply
from spherere.spark.fit import fit_model
from spherere.stages.fingerprint import code_version
from spherere.stages.runner import Runner
from spherere.storage.location import Location, digest, redact
from spherere.storage.output import OutputFolder
from spherere.terms.blocks import read_blocks
from spherere.terms.fit import fit_terms
from spherere.terms.trial import tried_sources

COGALEX = "CogALexV"
Metrics = dict[str, Any]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Experiment:
    set: str
    config: Config
    lexical: bool = False
    baseline: str | None = None
    later: bool = False  # the model is fitted without the scored pairs, and meets them in `predict`


@dataclass
class Laboratory:
    """Experiments share one work folder, so an ablation redoes only the stages that it changes."""

    data: Location
    output: OutputFolder
    on_test: bool
    runner: Callable[[], Runner]

    def result(self, experiment: Experiment) -> Metrics:
        split = find_split(
            self.data,
            self.output.root / "splits",
            experiment.set,
            lexical=experiment.lexical,
            on_test=self.on_test,
        )
        config = experiment.config
        settings = config.model_dump(
            mode="json", include={"seed", "terms", "corpus"} if experiment.baseline else None, exclude={"job"}
        )
        stamps = [[file.stamp for file in files] for files in vars(split).values()]
        text = checked_text(config, self.output)
        inputs = jobs.RunInputs(split.train, split.validation, split.scored, *find_sources(config), text=text)
        models = [source.identity for source in (*inputs.sources, inputs.encoder) if source]
        key = digest(
            [
                code_version(__name__),
                stamps,
                models,
                settings,
                experiment.baseline,
                experiment.later,
                text and text.identity,
            ]
        )
        file = self.output.root / "results" / f"{experiment.set}-{key}.json"
        if not file.exists():
            log.info(
                "Benchmark: %s, %s%s, seed %d",
                experiment.baseline or "spherere",
                experiment.set,
                " (lexical)" * experiment.lexical,
                config.seed,
            )
            shown = json.loads(redact(json.dumps(settings)))
            file.write_json(
                {"experiment": {**vars(experiment), "config": shown}, **self._measure(experiment, inputs)}
            )
        return dict(file.read_json())

    def _measure(self, experiment: Experiment, inputs: jobs.RunInputs) -> Metrics:
        # The standard splits list up to 5% of their test pairs under another label.
        config = load_config(settings={"decision.trust_listed": False}, base=experiment.config)
        runner = self.runner()
        if experiment.baseline:
            return _rival(runner, experiment, inputs)
        ground, scored, _ = jobs.begin_run(runner, config, inputs)
        sampled = scored
        if experiment.later:
            _, sampled, _ = jobs.begin_run(runner, config, replace(inputs, pairs=inputs.validation))
        fitted = fit_model(
            runner, config, ground, sampled, inputs.encoder and jobs.shipped(runner, inputs.encoder)
        )
        joint = None if experiment.later else fitted.joint
        estimate = jobs.estimate_for(runner, config, fitted.model, scored)
        applied = apply(runner, fitted.model, scored, estimate, inputs.pairs, {}, joint, write_vectors=False)
        return applied.metrics | {"fit": fitted.metrics}


def _rival(runner: Runner, experiment: Experiment, inputs: jobs.RunInputs) -> Metrics:
    """A baseline or one of the papers' systems. They need the terms' vectors, and none of our networks."""
    config, name, sources = (
        experiment.config,
        str(experiment.baseline),
        [jobs.shipped(runner, each) for each in inputs.sources],
    )
    file = jobs.labelled_file(runner, config, inputs.train, inputs.validation)
    sources, _ = tried_sources(runner, file, sources)
    training, _ = fit_terms(runner, file, sources, config.terms)
    blocks = read_blocks(runner, inputs.pairs, config.input, lambda _: config.job.block_pairs)
    scored, _ = jobs.described_collection(
        runner, config, blocks, training.lexicon, training.table, lambda: sources
    )
    if name not in SYSTEMS:
        return {"scores": runner.one(run_baseline, name, training, scored.shares, config.seed)}
    assert inputs.text
    gathered = gather(
        runner, inputs.text, config.corpus.parser, training, scored.shares, experiment.set == COGALEX
    )
    return runner.one(run_system, name, training, scored.shares, gathered, config.seed)
