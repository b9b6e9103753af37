"""Runs one experiment through the job's own stages, and keeps its result."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from spherere.benchmark.baselines import run_baseline
from spherere.benchmark.data import find_split
from spherere.config import Config
from spherere.pipeline import find_sources
from spherere.settings import load_config
from spherere.spark import jobs
from spherere.spark.apply import apply
from spherere.spark.fit import fit_model
from spherere.stages.fingerprint import code_version
from spherere.stages.runner import Runner
from spherere.storage.location import Location, digest, redact
from spherere.storage.output import OutputFolder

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
            mode="json", include={"seed", "terms"} if experiment.baseline else None, exclude={"job"}
        )
        stamps = [[file.stamp for file in files] for files in vars(split).values()]
        inputs = jobs.RunInputs(split.train, split.validation, split.scored, *find_sources(config))
        models = [source.identity for source in (*inputs.sources, inputs.encoder) if source]
        key = digest(
            [code_version(__name__), stamps, models, settings, experiment.baseline, experiment.later]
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
        ground, scored, _ = jobs.begin_run(runner, config, inputs)
        if experiment.baseline:
            return {
                "scores": runner.one(
                    run_baseline, experiment.baseline, ground.training, scored.shares, config.seed
                )
            }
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
