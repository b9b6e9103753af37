"""The model folder: safetensors files, and `model.json`, which names them and is written last."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import ValidationError

from spherere import __version__
from spherere.config import Config, flat_settings
from spherere.errors import InputError
from spherere.storage.labelled import Labels
from spherere.storage.location import Location, digest
from spherere.storage.migrations import FORMAT, migrated
from spherere.storage.shards import Shards
from spherere.storage.vectors.records import SavedSource

MANIFEST = "model.json"
TERMS_PER_SHARD = 2048
# What shapes the answers. The rest of a config, such as paths and workers, is the run's own.
_SAVED_SETTINGS = {
    "seed", "unrelated", "relations", "terms", "projection", "features", "prior", "walks", "skipgram",
    "placement", "classifier", "encoder", "decision", "discovery",
}  # fmt: skip
_FREE_SETTINGS = (
    "input.", "unrelated", "relations", "terms.vectors", "terms.min_coverage", "encoder.sure_above",
    "decision.min_confidence", "decision.unrelated_share", "decision.screen_tolerance", "discovery.",
)  # fmt: skip
_PRIOR_PARTS = ("space", "graph", "projections", "prior")
_PARTS = {*_PRIOR_PARTS, "anchors", "classifier", "decision", "pairs"}


@dataclass(frozen=True)
class ModelFiles:
    """A model without its arrays, small enough to send to every task."""

    relations: tuple[str, ...]
    unrelated: int | None
    terms: int
    sources: tuple[SavedSource, ...]
    config: Config
    parts: Mapping[str, Location]
    folder: Location | None = field(default=None, compare=False)  # once it is saved

    @property
    def labels(self) -> Labels:
        return Labels(self.relations, self.unrelated, self.config.unrelated or ())

    def prior_only(self) -> "ModelFiles":
        """No more than giving priors takes, so that those stages outlive other changes."""
        parts = {
            name: file
            for name, file in self.parts.items()
            if name in _PRIOR_PARTS or name.startswith("terms")
        }
        return replace(self, config=Config(features=self.config.features), parts=parts)

    def with_settings(self, config: Config) -> "ModelFiles":
        """The model under other settings, of those that training has not fixed."""
        own, other = flat_settings(self.config), flat_settings(portable_config(config))
        if fixed := [key for key in own if own[key] != other[key] and not key.startswith(_FREE_SETTINGS)]:
            raise InputError(
                f"{', '.join(fixed)}: fixed when the model was trained. Train again to change it."
            )
        return replace(self, config=portable_config(config))

    def known_terms(self) -> Shards:
        sizes = shard_sizes(self.terms)
        return Shards(tuple(self.parts[terms_part(shard)] for shard in range(len(sizes))), sizes)

    @property
    def identity(self) -> str:
        """Changes with anything that could change an answer. Saved parts are named by their content."""
        names = [part.name for part in self.parts.values()]
        return digest(
            [
                self.relations,
                self.unrelated,
                names,
                [(source.identity, source.pooling, source.prefix) for source in self.sources],
                self.config.model_dump(mode="json", include=_SAVED_SETTINGS),
            ]
        )


def shard_sizes(terms: int) -> tuple[int, ...]:
    return tuple(min(TERMS_PER_SHARD, terms - start) for start in range(0, terms, TERMS_PER_SHARD))


def terms_part(shard: int) -> str:
    return f"terms{shard:05}"


def portable_config(config: Config) -> Config:
    kept = config.model_dump(include=_SAVED_SETTINGS)
    return Config.model_validate({**kept, "input": config.input.of_terms})


def _saved_config(config: Config) -> dict[str, Any]:
    saved = config.model_dump(mode="json", include=_SAVED_SETTINGS)
    return saved | {"input": config.input.model_dump(include={"strip_suffix", "uris"})}


def _whole_config(saved: dict[str, Any]) -> Config:
    """Today's default never stands in for a saved setting: that is a migration's work."""
    config = Config.model_validate(saved)
    for name, value in _saved_config(config).items():
        if lacking := value.keys() - saved[name].keys() if isinstance(value, dict) else {name} - saved.keys():
            raise KeyError(min(lacking))
    return config


def save_model(model: ModelFiles, folder: Location) -> list[str]:
    """Copy the parts into `folder`, and return the files' names, the manifest last."""
    parts = {}
    for name, file in model.parts.items():
        checksum = file.checksum()
        parts[name] = {"file": f"{name}-{checksum}.safetensors", "bytes": file.size(), "crc32": checksum}
        file.copy_to(folder / f"{name}-{checksum}.safetensors")
    (folder / MANIFEST).write_json({
        "format": FORMAT,
        "written_by": f"spherere {__version__}",
        "relations": model.relations,
        "unrelated": None if model.unrelated is None else model.relations[model.unrelated],
        "terms": model.terms,
        "sources": [source.model_dump(mode="json", exclude_none=True) for source in model.sources],
        "config": _saved_config(model.config),
        "parts": parts,
    })  # fmt: skip
    return [*(str(part["file"]) for part in parts.values()), MANIFEST]


def open_model(folder: Location, *, verify: bool = True) -> ModelFiles:
    """`folder` is a model's, or the output folder of the run that made it."""
    if not (folder / MANIFEST).exists():
        if not (folder / "model" / MANIFEST).exists():
            raise InputError(f"{folder}: is not a model folder, it has no {MANIFEST}.")
        folder = folder / "model"
    try:
        manifest = (folder / MANIFEST).read_json()
        if manifest["format"] > FORMAT:
            raise InputError(
                f"{folder}: the model has format {manifest['format']}, and this version of spherere "
                f"reads up to {FORMAT}. Upgrade spherere."
            )
        if verify:
            _verify(folder, manifest)
        manifest = migrated(manifest, folder)
        relations = tuple(manifest["relations"])
        return ModelFiles(
            relations,
            None if manifest["unrelated"] is None else relations.index(manifest["unrelated"]),
            int(manifest["terms"]),
            tuple(map(SavedSource.model_validate, manifest["sources"])),
            _whole_config(manifest["config"]),
            {name: folder / part["file"] for name, part in manifest["parts"].items()},
            folder,
        )
    except (ValueError, KeyError, TypeError, AttributeError, ValidationError) as error:
        raise InputError(
            f"{folder}: the model is damaged, its {MANIFEST} cannot be read ({error!r})."
        ) from None


def _verify(folder: Location, manifest: Mapping[str, Any]) -> None:
    parts, shards = manifest["parts"], len(shard_sizes(manifest["terms"]))
    needed = _PARTS | set(map(terms_part, range(shards)))
    if manifest["config"].get("encoder", {}).get("model"):
        needed.add("encoder")
    if lacking := needed - parts.keys():
        raise InputError(f"{folder}: the model is damaged, it lacks its {min(lacking)}.")
    for part in parts.values():
        file = folder / part["file"]
        if "/" in part["file"] or not file.exists():
            raise InputError(f"{folder}: the model is damaged, {part['file']} is missing.")
        if file.checksum() != part["crc32"]:
            raise InputError(f"{folder}: the model is damaged, {part['file']} is not as it was saved.")
