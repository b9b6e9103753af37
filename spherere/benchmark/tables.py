"""Each table as rows of text: the mean over seeds, ± their standard deviation."""

import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import getitem, or_
from typing import Any

from spherere.benchmark.experiments import COGALEX, Experiment, Metrics
from spherere.benchmark.systems import SYSTEMS
from spherere.config import Config
from spherere.evaluation import published
from spherere.evaluation.baselines import BASELINES
from spherere.settings import load_config

Table = tuple[str, list[list[str]]]

_NO_EVIDENCE = {"features.evidence": False, "features.votes": False}
# Each of `paper`'s departures from the text, with the settings that undo it.
DEPARTURES: dict[str, dict[str, Any]] = {
    "stratified sampling": {"walks.sampler": "minibatch"},
    "more walks, at a higher rate": {"walks.count": 500, "skipgram.rate": 0.025},
    "training pairs placed as new ones": {"prior.folds": 1, "placement.keep_joint": True},
    "cosines in the prior": {"features.interactions": False},
    "vectors scaled down": {"classifier.vector_scale": 1},
}


@dataclass(frozen=True)
class Tables:
    result: Callable[[Experiment], Metrics]
    config: Config
    name: str
    sets: Sequence[str]
    seeds: int
    rivals: Sequence[str] = tuple(SYSTEMS)

    def cell(
        self, set_: str, path: Sequence[str], changes: Mapping[str, Any] | None = None, **kind: Any
    ) -> str:
        seeds = range(self.config.seed, self.config.seed + self.seeds)
        configs = [
            load_config(settings={**(changes or {}), "seed": seed}, base=self.config) for seed in seeds
        ]
        values: list[Any] = [
            reduce(getitem, path, self.result(Experiment(set_, config, **kind))) for config in configs
        ]
        return f"{statistics.mean(values):.4f}" + (
            f" ±{statistics.stdev(values):.4f}" if len(values) > 1 else ""
        )

    @property
    def _f1_columns(self) -> list[tuple[str, str, str, int]]:
        """Each column's heading, set, measure and place among the published figures."""
        columns = [(name, name, "f1", published.SETS.index(name)) for name in self.sets if name != COGALEX]
        subtasks = [
            ("CogALex-V 2", COGALEX, "f1_without_unrelated", 4),
            ("CogALex-V 1", COGALEX, "related_f1", 5),
        ]
        return columns + subtasks * (COGALEX in self.sets)

    def _f1_table(
        self, title: str, ours: Mapping[str, dict[str, Any]], cited: Mapping[str, Sequence[float | None]]
    ) -> Table:
        columns = self._f1_columns
        rows = [["", *(heading for heading, *_ in columns)]]
        rows += _cited({name: [figures[place] for *_, place in columns] for name, figures in cited.items()})
        rows += [
            [name, *(self.cell(set_, ("scores", measure), **kind) for _, set_, measure, _ in columns)]
            for name, kind in ours.items()
        ]
        return title, rows

    def scores(self) -> Iterator[Table]:
        yield self._f1_table("Weighted F1 († needs a parsed corpus)", {self.name: {}}, published.F1)
        measures = {
            "precision": "precision",
            "recall": "recall",
            "calibration_error": "expected calibration error",
        }
        yield (
            f"More on {self.name}",
            [
                ["", *self.sets],
                *(
                    [title, *(self.cell(set_, ("scores", key)) for set_ in self.sets)]
                    for key, title in measures.items()
                ),
            ],
        )
        if COGALEX in self.sets:
            ours = [
                self.cell(COGALEX, ("scores", "relations", relation, "f1"))
                for relation in published.COGALEX_RELATIONS
            ]
            yield (
                "CogALex-V, F1 per relation",
                [["", *published.COGALEX_RELATIONS], *_cited(published.COGALEX_F1), [self.name, *ours]],
            )

    def retrieval(self) -> Iterator[Table]:
        rows = [
            ["", *self.sets],
            ["chance", *(self.cell(set_, ("retrieval", "chance")) for set_ in self.sets)],
        ]
        for rank, figures in published.RETRIEVAL.items():
            rows += _cited({f"{rank} SphereRE": [figures[published.SETS.index(set_)] for set_ in self.sets]})
            rows.append(
                [
                    f"{rank} the prior alone",
                    *(self.cell(set_, ("retrieval", "prior", rank)) for set_ in self.sets),
                ]
            )
            rows.append(
                [f"{rank} {self.name}", *(self.cell(set_, ("retrieval", rank)) for set_ in self.sets)]
            )
        yield "Retrieval among the scored pairs", rows

    def ablation(self) -> Iterator[Table]:
        ours = {
            f"{self.name}, without vectors": {"changes": {"classifier.vector_scale": 0}},
            f"{self.name}, with vectors": {},
        }
        yield self._f1_table("Ablation of the SphereRE vectors", ours, published.ABLATION)

    def ladder(self) -> Iterator[Table]:
        """From the paper read literally to the preset, one departure after another."""
        undone = list(DEPARTURES.values())
        rungs: dict[str, dict[str, Any]] = {
            title: {"changes": reduce(or_, undone[at:], {})}
            for at, title in enumerate(["read literally", *(f"+ {name}" for name in DEPARTURES)])
        }
        yield self._f1_table("The ladder, weighted F1", rungs, {"SphereRE": published.F1["SphereRE"]})
        rows = [
            [title, *(self.cell(set_, ("retrieval", "ap@10"), **kind) for set_ in self.sets)]
            for title, kind in rungs.items()
        ]
        yield "The ladder, AP@10", [["", *self.sets], *rows]

    def baselines(self) -> Iterator[Table]:
        yield self._f1_table(
            "Baselines on our term vectors", {name: {"baseline": name} for name in BASELINES}, {}
        )

    def systems(self) -> Iterator[Table]:
        """Each on the sets for which a figure is published."""
        columns, run_on = self._f1_columns, dict[str, str]()
        rows = [["", *(heading for heading, *_ in columns)]]
        for name in self.rivals:
            figures = [published.F1[SYSTEMS[name].cited_as][place] for *_, place in columns]
            sets = {set_ for (_, set_, *_), figure in zip(columns, figures, strict=True) if figure}
            ours = [
                self.cell(set_, ("scores", measure), baseline=name) if set_ in sets else ""
                for _, set_, measure, _ in columns
            ]
            rows += [*_cited({name: figures}), [f"{name} (ours)", *ours]] if sets else []
            run_on = dict.fromkeys(sets, name) | run_on
        yield "The papers' systems, weighted F1", rows
        rows = [["", "words", "pairs in one sentence", "pairs with a path"]]
        for set_ in filter(run_on.__contains__, self.sets):
            found = self.result(Experiment(set_, self.config, baseline=run_on[set_]))["corpus"]
            rows.append([set_, f"{found['words']:,}", f"{found['met']:.0%}", f"{found['with_paths']:.0%}"])
        yield "The corpus. The cited systems read 2 to 840 billion words", rows

    def lexical(self) -> Iterator[Table]:
        sets = [set_ for set_ in self.sets if set_ != COGALEX]
        systems: dict[str, dict[str, Any]] = {
            "Concat, hidden layer": {"baseline": "Concat, hidden layer"},
            f"{self.name}, without evidence": {"changes": _NO_EVIDENCE},
            self.name: {},
            f"{self.name}, terms first met in predict": {"later": True},
        }
        rows = [
            [name, *(self.cell(set_, ("scores", "f1"), lexical=True, **kind) for set_ in sets)]
            for name, kind in systems.items()
        ]
        errors = [
            "expected calibration error",
            *(self.cell(set_, ("scores", "calibration_error"), lexical=True) for set_ in sets),
        ]
        yield "Weighted F1 on lexical splits", [["", *sets], *rows, errors]

    def sweep(self, key: str, values: Sequence[Any]) -> Table:
        return self._f1_table(
            f"Weighted F1 by {key}", {f"{key}={value}": {"changes": {key: value}} for value in values}, {}
        )


def _cited(figures: Mapping[str, Sequence[float | None]]) -> list[list[str]]:
    return [
        [f"{name} (cited)", *("" if figure is None else f"{figure:.3f}" for figure in row)]
        for name, row in figures.items()
        if any(row)
    ]
