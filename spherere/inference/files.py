"""A model without its arrays, and its folder: safetensors files, and `model.json` to name them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from spherere import __version__
from spherere.components.classifier import ClassifierWeights
from spherere.components.decision import DecisionRule
from spherere.components.encoder import EncoderWeights
from spherere.components.mixture import MixtureWeights
from spherere.components.prior import PriorWeights, Projections, TextlessWeights, TrainingPairs
from spherere.components.sphere import AnchorSet
from spherere.config import Config
from spherere.errors import InputError
from spherere.features import Features
from spherere.inference.migrations import FORMAT, migrated
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.cache import cache_folder
from spherere.storage.labelled import Labels
from spherere.storage.location import Location, digest
from spherere.storage.output import MODEL_MANIFEST
from spherere.storage.shards import Shards, shard_sizes
from spherere.terms import TERMS_PER_SHARD
from spherere.terms.artifacts import TermGraph, TermSpace
from spherere.terms.shapes import Shape
from spherere.terms.sources import SavedSource, Source, model_sources

# What every model holds, beside its table of terms.
_NEEDED = (
    TermSpace,
    TermGraph,
    Projections,
    PriorWeights,
    TrainingPairs,
    AnchorSet,
    ClassifierWeights,
    DecisionRule,
)


@dataclass(frozen=True)
class ModelFiles:
    """Small enough to send to every task."""

    relations: tuple[str, ...]
    unrelated: int | None
    shapes: tuple[Shape, ...]
    terms: int
    sources: tuple[SavedSource, ...]
    groups: tuple[str, ...]  # of features, in the order in which the prior reads them
    screen_groups: tuple[str, ...]
    config: Config
    parts: Mapping[str, Location]
    folder: Location | None = field(default=None, compare=False)  # once it is saved

    @property
    def labels(self) -> Labels:
        """What it may answer: the relations that it was taught, and unrelated if it learnt that itself."""
        taught = Labels(self.relations, self.unrelated, self.config.unrelated or ())
        return taught.with_unrelated() if self.has(MixtureWeights) else taught

    def part[A: Artifact](self, kind: type[A]) -> Stored[A]:
        return Stored(kind, self.parts[kind.PART])

    def has(self, kind: type[Artifact]) -> bool:
        return kind.PART in self.parts

    def known_terms(self) -> Shards:
        sizes = shard_sizes(self.terms, TERMS_PER_SHARD)
        return Shards(tuple(self.parts[terms_part(shard)] for shard in range(len(sizes))), sizes)

    def find_sources(self, config: Config) -> list[Source]:
        return model_sources(self.sources, self.parts, config.terms, cache_folder(config.job.cache))

    def with_settings(self, config: Config) -> ModelFiles:
        """The model under other settings, of those that training has not fixed."""
        own, other = self.config.fixed(), config.fixed()
        if fixed := [key for key in own if own[key] != other[key]]:
            raise InputError(
                f"{', '.join(fixed)}: fixed when the model was trained. Train again to change it."
            )
        return replace(self, config=config.portable())

    @property
    def identity(self) -> str:
        """Changes with anything that could change an answer. Saved parts are named by their content."""
        sources = [(source.identity, source.pooling, source.prefix) for source in self.sources]
        parts = [part.name for part in self.parts.values()]
        return digest(
            [
                self.labels.relations,
                self.unrelated,
                self.shapes,
                parts,
                sources,
                self.screen_groups,
                self.config.saved(),
            ]
        )


def terms_part(shard: int) -> str:
    return f"terms{shard:05}"


def _saved_config(config: Config) -> dict[str, Any]:
    return {name: value for name, value in config.saved().items() if name != "features"}  # `groups` says that


def save_model(model: ModelFiles, folder: Location) -> list[Location]:
    """Copy the parts into `folder`, and return the files, the manifest last."""
    parts, files = {}, []
    for name, file in model.parts.items():
        checksum = file.checksum()
        files.append(folder / f"{name}-{checksum}.safetensors")
        parts[name] = {"file": files[-1].name, "bytes": file.size(), "crc32": checksum}
        file.copy_to(files[-1])
    (folder / MODEL_MANIFEST).write_json({
        "format": FORMAT,
        "written_by": f"spherere {__version__}",
        "relations": model.relations,
        "unrelated": None if model.unrelated is None else model.relations[model.unrelated],
        "shapes": model.shapes,
        "terms": model.terms,
        "sources": [source.model_dump(mode="json", exclude_none=True) for source in model.sources],
        "groups": {"prior": model.groups, "screen": model.screen_groups},
        "config": _saved_config(model.config),
        "parts": parts,
    })  # fmt: skip
    return [*files, folder / MODEL_MANIFEST]


def open_model(folder: Location, *, verify: bool = True) -> ModelFiles:
    """`folder` is a model's, or the output folder of the run that made it."""
    if not (folder / MODEL_MANIFEST).exists():
        if not (folder / "model" / MODEL_MANIFEST).exists():
            raise InputError(f"{folder}: is not a model folder, it has no {MODEL_MANIFEST}.")
        folder = folder / "model"
    try:
        manifest = (folder / MODEL_MANIFEST).read_json()
        if manifest["format"] > FORMAT:
            raise InputError(
                f"{folder}: the model has format {manifest['format']}, and this version of spherere "
                f"reads up to {FORMAT}. Upgrade spherere."
            )
        if verify:
            _verify(folder, manifest)
        return _model(migrated(manifest, folder), folder)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{folder}: the model is damaged, its {MODEL_MANIFEST} cannot be read ({error!r})."
        ) from None


def _model(manifest: Mapping[str, Any], folder: Location) -> ModelFiles:
    relations, groups, saved = tuple(manifest["relations"]), manifest["groups"], manifest["config"]
    if strange := {*groups["prior"], *groups["screen"]} - Features.model_fields.keys():
        raise InputError(
            f"{folder}: the model reads the features `{min(strange)}`, which this spherere lacks."
        )
    config = Config.model_validate(
        saved | {"features": {name: name in groups["prior"] for name in Features.model_fields}}
    )
    # Today's default never stands in for a saved setting: that is a migration's work.
    for name, value in _saved_config(config).items():
        if lacking := value.keys() - saved[name].keys() if isinstance(value, dict) else {name} - saved.keys():
            raise KeyError(min(lacking))
    return ModelFiles(
        relations,
        None if manifest["unrelated"] is None else relations.index(manifest["unrelated"]),
        tuple(Shape(shape) for shape, _ in zip(manifest["shapes"], relations, strict=True)),
        int(manifest["terms"]),
        tuple(map(SavedSource.model_validate, manifest["sources"])),
        tuple(groups["prior"]),
        tuple(groups["screen"]),
        config,
        {name: folder / part["file"] for name, part in manifest["parts"].items()},
        folder,
    )


def _verify(folder: Location, manifest: Mapping[str, Any]) -> None:
    parts, shards = manifest["parts"], len(shard_sizes(manifest["terms"], TERMS_PER_SHARD))
    needed = {kind.PART for kind in _NEEDED} | set(map(terms_part, range(shards)))
    if manifest["config"].get("mixture", {}).get("learn"):
        needed.add(MixtureWeights.PART)
    if "patterns" in parts and manifest["format"] >= 5:  # the part's class would load the scanner
        needed.add(TextlessWeights.PART)
    if lacking := needed - parts.keys():
        raise InputError(f"{folder}: the model is damaged, it lacks its {min(lacking)}.")
    for part in parts.values():
        file = folder / part["file"]
        if "/" in part["file"] or not file.exists():
            raise InputError(f"{folder}: the model is damaged, {part['file']} is missing.")
        if file.checksum() != part["crc32"]:
            raise InputError(f"{folder}: the model is damaged, {part['file']} is not as it was saved.")
    if manifest["config"].get("encoder", {}).get("model") and EncoderWeights.PART not in parts:
        rule = Stored(DecisionRule, folder / parts[DecisionRule.PART]["file"]).load()
        if rule.fusion is not None:  # else the encoder added nothing, and was left out
            raise InputError(f"{folder}: the model is damaged, it lacks its {EncoderWeights.PART}.")
