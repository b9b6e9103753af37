"""Brings an earlier release's `model.json` to today's format, in memory, so that it keeps its behaviour.

A change that adds, retires or redefines a saved setting raises FORMAT and adds a step here.
"""

from collections.abc import Callable
from importlib import resources
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import yaml

from spherere.storage.location import Location
from spherere.storage.terms import unpack
from spherere.storage.uris import are_uris
from spherere.terms.sources.hub import COMMIT

Manifest = dict[str, Any]

FORMAT = 7
_SAMPLES = 16


def _from_1(manifest: Manifest, folder: Location) -> Manifest:
    defaults = yaml.safe_load(resources.files(__package__).joinpath("format_1.yaml").read_bytes())
    saved = defaults | manifest["config"]
    config = {name: saved[name] for name in ("seed", "relations")} | {
        section: {key: saved[section].get(key, value) for key, value in values.items()}
        for section, values in defaults.items()
        if section not in ("seed", "relations")
    }
    # Format 1 looked a URI up whole, so a model that was trained on URIs knows them that way.
    terms = unpack("texts", (folder / manifest["parts"]["pairs"]["file"]).read_arrays())
    config["input"]["uris"] = "text" if pc.any(are_uris(terms)).as_py() else "words"
    # It took the mean of any encoder's token states, and knew a folder by too little of its content.
    sources = [source | {"pooling": "mean", "prefix": ""} for source in manifest["sources"]]
    for number, source in enumerate(sources):
        if not COMMIT.fullmatch(source["identity"]):
            source["samples"] = _samples(manifest, folder, terms, number)
    # Its screen read the same groups of features, whichever the prior read.
    prior = [name for name, is_on in config.pop("features").items() if is_on]
    groups = {"prior": prior, "screen": ["interactions", "spelling", "evidence"]}
    return manifest | {"config": config | {"unrelated": None}, "sources": sources, "groups": groups}


def _samples(manifest: Manifest, folder: Location, terms: pa.Array, source: int) -> dict[str, Any]:
    space, shard = (
        (folder / manifest["parts"][name]["file"]).read_arrays() for name in ("space", "terms00000")
    )
    columns = slice(*space["bounds"][source : source + 2])
    vectors = shard["sources"][:, columns]
    rows = np.flatnonzero(vectors.any(axis=1))[:_SAMPLES]
    return {
        "terms": terms.take(rows).to_pylist(),
        "centre": space["centre"][columns].tolist(),
        "vectors": vectors[rows].tolist(),
        "log_lengths": shard["log_lengths"][rows, source].tolist(),
    }


def _from_2(manifest: Manifest, folder: Location) -> Manifest:
    """It took each collection to be like the training pairs, and judged each pair afresh and alone."""
    config = manifest["config"]
    mixture = {"learn": False, "hidden": 0, "epochs": 1, "min_steps": 1, "max_steps": 1, "rate": 1}
    decision = config["decision"] | {"trust_listed": False, "consistent": False}
    shapes = ["free"] * len(manifest["relations"])
    return manifest | {"shapes": shapes, "config": config | {"mixture": mixture, "decision": decision}}


def _from_3(manifest: Manifest, folder: Location) -> Manifest:
    """It asked no masked model, so the prompt is never read."""
    config = manifest["config"]
    terms = config["terms"] | {"masked_model": None, "prompt": "{term} {mask}"}
    return manifest | {"config": config | {"terms": terms}}


def _from_4(manifest: Manifest, folder: Location) -> Manifest:
    """Only its screen dismissed pairs, by the same thresholds in any collection."""
    config = manifest["config"]
    return manifest | {"config": config | {"decision": config["decision"] | {"dismiss_below": 0}}}


def _from_5(manifest: Manifest, folder: Location) -> Manifest:
    """Its mixture had to be as sure as its screen."""
    config = manifest["config"]
    decision = config["decision"] | {"mixture_below": config["decision"]["dismiss_below"]}
    return manifest | {"config": config | {"decision": decision}}


def _from_6(manifest: Manifest, folder: Location) -> Manifest:
    """Its encoder read on, however far a label led, and no small collection was like the training pairs."""
    config = manifest["config"]
    encoder, decision = config["encoder"] | {"lead": None}, config["decision"] | {"least_sample": 50}
    return manifest | {"config": config | {"encoder": encoder, "decision": decision}}


_STEPS: dict[int, Callable[[Manifest, Location], Manifest]] = {
    1: _from_1,
    2: _from_2,
    3: _from_3,
    4: _from_4,
    5: _from_5,
    6: _from_6,
}


def migrated(manifest: Manifest, folder: Location) -> Manifest:
    for number in range(manifest["format"], FORMAT):
        manifest = _STEPS[number](manifest, folder) | {"format": number + 1}
    return manifest
