"""Runs one experiment through the job's own stages, and keeps its result."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from spherere.benchmark.data import find_split
from spherere.config import Config
from spherere.spark import jobs
from spherere.spark.apply import apply
from spherere.spark.fit import fit_rest
from spherere.spark.runner import Runner
from spherere.spark.stages.baselines import run_baseline
from spherere.storage.location import Location, digest, redact
from spherere.storage.output import OutputFolder
from spherere.storage.vectors import resolve_sources
from spherere.versions import code_version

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
        inputs = jobs.RunInputs(split.train, split.validation, split.scored, *resolve_sources(config))
        models = [source.identity for source in (*inputs.sources, inputs.encoder) if source]
        key = digest([code_version(), stamps, models, settings, experiment.baseline, experiment.later])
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
        config, runner = experiment.config, self.runner()
        first, scored, _ = jobs.prepare(runner, config, inputs)
        if experiment.baseline:
            stage = runner.map(
                run_baseline,
                name=experiment.baseline,
                labelled=first.pairs,
                collection=scored,
                model=first.model,
                seed=config.seed,
            )
            return {"scores": stage.stats[0]}
        sampled = (
            jobs.prepare(runner, config, replace(inputs, pairs=inputs.validation))[1]
            if experiment.later
            else scored
        )
        fitted = fit_rest(runner, config, first, sampled, inputs.encoder)
        applied = apply(
            runner,
            self.output,
            fitted.model,
            scored,
            inputs.pairs,
            {},
            None if experiment.later else fitted.joint,
            write_vectors=False,
        )
        return applied.metrics | {"fit": fitted.metrics}
