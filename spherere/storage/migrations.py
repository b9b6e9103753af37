"""Brings an earlier release's `model.json` to today's format, in memory, so that it keeps its behaviour.

A change that adds, retires or redefines a saved setting raises FORMAT and adds a step here.
"""

from collections.abc import Callable
from importlib import resources
from typing import Any

import pyarrow.compute as pc
import yaml

from spherere.storage.location import Location
from spherere.storage.terms import unpack
from spherere.storage.uris import are_uris

Manifest = dict[str, Any]

FORMAT = 2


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
    return manifest | {"config": config | {"unrelated": None}}


_STEPS: dict[int, Callable[[Manifest, Location], Manifest]] = {1: _from_1}


def migrated(manifest: Manifest, folder: Location) -> Manifest:
    for number in range(manifest["format"], FORMAT):
        manifest = _STEPS[number](manifest, folder) | {"format": number + 1}
    return manifest
