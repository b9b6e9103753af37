"""A small made-up language, whose relations can be learnt from its vectors in a second."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from spherere import pipeline
from spherere.settings import load_config

ROOT = Path(__file__).parents[1]
SCRIPT = "<script>alert(1)</script>"
AWKWARD = ["null", "nan", "none", "false", "78", "=1+1", '5"nail', "ёж", SCRIPT]
QUICK = {
    "prior.folds": 2,
    "prior.hidden": 32,
    "prior.min_steps": 100,
    "prior.rate": 0.01,
    "classifier.min_steps": 40,
    "mixture.max_steps": 150,
    "mixture.hidden": 32,
    "mixture.rate": 0.02,
    "skipgram.dimension": 16,
    "placement.anchors": 20,
}


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    return path


def read_rows(path):
    return [tuple(line.split("\t")) for line in path.read_text("utf-8").splitlines()]


def predictions(folder):
    return pq.read_table(folder / "predictions")


def answers(folder):
    """What a job decided, without the names of its input files."""
    return predictions(folder).drop_columns(["file", "line"])


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def spherere(*arguments, **options):
    command = [sys.executable, "-m", "spherere", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


@dataclass
class World:
    folder: Path
    train_rows: list
    test_rows: list
    new_rows: list  # of terms that are in neither

    def __getattr__(self, name):
        if name not in ("train", "test", "vectors"):
            raise AttributeError(name)
        return self.folder / {"vectors": "words.vec"}.get(name, f"{name}.tsv")

    def settings(self, **changes):
        own = {"terms.vectors": str(self.vectors), "job.cache": str(self.folder / "cache")}
        return QUICK | own | {key.replace("__", "."): value for key, value in changes.items()}

    def options(self, **changes):
        return [f"--set={key}={value}" for key, value in self.settings(**changes).items()]

    def arguments(self, output):
        """Of a whole `run` command."""
        return [f"--train={self.train}", f"--pairs={self.test}", f"--output={output}", *self.options()]

    def run(self, output, pairs=None, train=None, preset=None, tsv=None, **changes):
        config = load_config(preset, settings=self.settings(**changes))
        return pipeline.run(train or self.train, pairs or self.test, output, config, tsv=tsv)


def make_world(folder, kinds=14, members=16, dimension=24):
    rng = np.random.default_rng(0)
    roles = dict(zip(("kind", "member", "part"), rng.normal(size=(3, dimension)), strict=True))
    spare, vectors, rows = list(AWKWARD), {}, []

    def term(name, role, centre):
        name = spare.pop() if role == "member" and spare else name
        vectors[name] = centre + 0.7 * roles[role] + 0.45 * rng.normal(size=dimension)
        return name

    for number, centre in enumerate(rng.normal(size=(kinds, dimension))):
        kind = term(f"kind{number}", "kind", centre)
        own = [term(f"m{at}x{number}", "member", centre) for at in range(members)]
        parts = [term(f"p{at}x{number}", "part", centre) for at in range(3)]
        rows += [(member, kind, "hyper") for member in own]
        rows += [(member, part, "mero") for member in own for part in parts]
        rows += [(x, y, "coord") for x in own for y in own if x != y and rng.random() < 0.2]
    related = {row[:2] for row in rows}
    switched = [(rows[x][0], rows[y][1]) for x, y in rng.integers(len(rows), size=(1100, 2))]
    rows += [(*pair, "false") for pair in switched if pair not in related and len(set(pair)) == 2]
    rows = [rows[at] for at in rng.permutation(len(rows))]
    new = {name for name in vectors if name.startswith(("m14x", "m15x"))}
    old = [row for row in rows if not new & set(row[:2])]
    train, test = old[:1400], old[1400:]
    train.append((*train[0][:2], "hyper" if train[0][2] != "hyper" else "mero"))  # two labels
    test += [
        test[0],
        (*train[1][:2], "false"),
        *((name, "kind0", "false" if name == SCRIPT else "hyper") for name in AWKWARD),
    ]
    world = World(folder, train, test, [row for row in rows if new & set(row[:2])])
    write_rows(world.train, train)
    write_rows(world.test, test)
    lines = [" ".join([name, *(f"{value:.4f}" for value in vector)]) for name, vector in vectors.items()]
    world.vectors.write_text("\n".join([f"{len(lines)} {dimension}", *lines, ""]), "utf-8")
    return world
