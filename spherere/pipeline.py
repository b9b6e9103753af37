"""The jobs as functions. What can be checked without Spark is checked here, before it starts."""

import importlib.util
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from spherere.config import Config
from spherere.errors import InputError
from spherere.inference.files import ModelFiles
from spherere.inference.pinning import copied_to
from spherere.stages.fingerprint import code_version
from spherere.storage.cache import cache_folder
from spherere.storage.labelled import find_labels, require_two_classes
from spherere.storage.location import Location, digest
from spherere.storage.output import (
    DISCOVERY_FILES,
    MINED_SHEETS,
    MINED_VECTORS,
    MODEL_MANIFEST,
    SUMMARY_FILES,
    OutputFolder,
)
from spherere.storage.pairs import PairFile, check_head, list_files
from spherere.storage.pairs.reader import HEAD_PAIRS, no_pairs, read_files
from spherere.storage.predictions import export_tsv
from spherere.storage.reviews import settled
from spherere.storage.targets import checked_target
from spherere.terms.sources import Source, probe_sources, resolve_source
from spherere.terms.sources.encoder_source import EncoderSource
lazy from spherere.corpus.pieces import Text
lazy from spherere.inference.text import check_corpus
lazy from spherere.mining.phrases import check_language
lazy from spherere.spark import jobs
lazy from spherere.spark.cluster import cluster_of
lazy from spherere.spark.discover import discover as discover_job
lazy from spherere.spark.mine import mine as mine_job
lazy from spherere.spark.session import running_spark
lazy from spherere.stages.runner import Runner
lazy from spherere.vocabulary.discovery.inputs import checked_files

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_HEADS_CHECKED = 20


def input_files(paths: Paths | Sequence[PairFile] | None, output: OutputFolder) -> list[PairFile]:
    given = [paths] if isinstance(paths, str | os.PathLike) else paths or []
    listed = [file for file in given if isinstance(file, PairFile)]
    return listed or list_files(
        [os.fspath(path) for path in given if not isinstance(path, PairFile)], output.root
    )


@contextmanager
def spark_runner(
    output: OutputFolder, config: Config, master: str | None, preload: str = "spherere.spark.jobs"
) -> Iterator[Runner]:
    with running_spark(config, master, preload) as spark:
        yield Runner(cluster_of(spark), output, config.job)


def _sources_and(config: Config, encoder: str | None) -> tuple[list[Source], Source | None]:
    """An encoder that is to be fine-tuned is a bare one, and needs no modules."""
    cache = cache_folder(config.job.cache)
    sources = [resolve_source(name, config.terms, cache) for name in config.terms.vectors]
    return sources, EncoderSource.named(encoder, cache, "mean") if encoder else None


def find_sources(config: Config) -> tuple[list[Source], Source | None]:
    """The sources of the term vectors and then of the probes, and the pair encoder's."""
    sources, encoder = _sources_and(config, config.encoder.model)
    if config.features.probes:
        sources += probe_sources(config.terms, cache_folder(config.job.cache))
    return sources, encoder


def discovery_sources(config: Config) -> tuple[list[Source], Source | None]:
    """The term vectors' sources, and the reranker's."""
    return _sources_and(config, config.discovery.reranker)


def _with_whole_names(config: Config, sources: Sequence[Source]) -> Config:
    """So that a saved model finds its sources from any working folder."""
    names: dict[str, Any] = {"vectors": tuple(source.name for source in sources if not source.IS_PROBED)}
    if config.terms.masked_model and config.features.probes:
        names["masked_model"] = sources[-1].name
    return config.model_copy(update={"terms": config.terms.model_copy(update=names)})


def _check_heads(
    files: Sequence[PairFile], config: Config, *, labelled: bool, may_be_empty: bool = False
) -> int:
    """How many pairs the first files' heads hold."""
    heads = [check_head(file.location, config.input, labelled=labelled) for file in files[:_HEADS_CHECKED]]
    count = sum(len(head) for head in heads if head is not None)
    if files and not count and len(files) <= _HEADS_CHECKED and not may_be_empty:
        raise no_pairs(files)
    return count


def check_training(files: Sequence[PairFile], config: Config) -> None:
    if _check_heads(files, config, labelled=True) < HEAD_PAIRS and len(files) <= _HEADS_CHECKED:
        table = read_files(files, config.input, labelled=True)  # the head is all there is
        table = settled(table, config.relations, config.unrelated)
        require_two_classes(table, find_labels(table, config.unrelated), config.mixture.learn)


def check_pairs(pairs: Paths, output: str | os.PathLike[str], config: Config) -> None:
    _check_heads(input_files(pairs, OutputFolder(Location.of(output))), config, labelled=False)


def checked_text(config: Config, output: OutputFolder, pairs: Sequence[PairFile] = ()) -> Text | None:
    if not config.corpus.files:
        return None
    text = Text.named(config.corpus, config.input, output.root)
    if both := {file.location.real for file in pairs} & {file.location.real for file in text.files}:
        raise InputError(f"{min(map(str, both))}: holds pairs, not text. Keep it out of --corpus.")
    text.check_heads()
    return text


def _locations(files: Sequence[PairFile], config: Config, text: Text | None) -> list[Location]:
    """All that a job reads."""
    others = [config.terms.masked_model, config.encoder.model, config.discovery.reranker]
    models = [*config.terms.vectors, *filter(None, others)]
    return [*(file.location for file in (*files, *(text.files if text else ()))), *map(Location.of, models)]


def _own_copy(model: ModelFiles, output: OutputFolder) -> ModelFiles:
    """The job finishes on the model that it opened, even if that is trained again meanwhile."""
    folder = output.work / "model"
    for name in set(folder.names()) - {part.name for part in model.parts.values()}:
        (folder / name).delete()
    return copied_to(model, folder)


def run(
    train: Paths | Sequence[PairFile],
    pairs: Paths | Sequence[PairFile] | None,
    output: str | os.PathLike[str],
    config: Config | None = None,
    *,
    validation: Paths | Sequence[PairFile] | None = None,
    tsv: str | os.PathLike[str] | None = None,
    master: str | None = None,
) -> dict[str, Any]:
    """Fit a model to `train` and apply it to `pairs`, or else to those. Returns what `metrics.json` holds."""
    config, folder = config or Config(), OutputFolder(Location.of(output))
    train_files, validation_files, pair_files = (
        input_files(paths, folder) for paths in (train, validation, pairs)
    )
    check_training(train_files, config)
    _check_heads(validation_files, config, labelled=True)
    _check_heads(pair_files, config, labelled=False)
    text = checked_text(config, folder, [*train_files, *validation_files, *pair_files])
    if text and not config.features.corpus:
        raise InputError("--corpus: would not be read, since features.corpus is off.")
    inputs = _locations([*train_files, *validation_files, *pair_files], config, text)
    target = checked_target("--tsv", tsv, inputs, folder) if tsv else None
    check_collective(config)
    sources, encoder = find_sources(config)
    config = _with_whole_names(config, sources)
    with folder.in_use([*SUMMARY_FILES, f"model/{MODEL_MANIFEST}"], "run", inputs):
        with spark_runner(folder, config, master) as runner:
            metrics = jobs.run(
                runner,
                config,
                jobs.RunInputs(train_files, validation_files, pair_files, sources, encoder, text=text),
            )
        if target:
            export_tsv(folder, target)
    return metrics


def predict(
    model: ModelFiles,
    pairs: Paths,
    output: str | os.PathLike[str],
    config: Config | None = None,
    *,
    tsv: str | os.PathLike[str] | None = None,
    master: str | None = None,
    write_vectors: bool = False,
) -> dict[str, Any]:
    """Apply a saved model to the files of `pairs` that it has not scored into `output` already."""
    config, folder = config or model.config, OutputFolder(Location.of(output))
    model = model.with_settings(config)
    check_corpus(model, config)
    files = input_files(pairs, folder)
    text = checked_text(config, folder, files)
    inputs = _locations(files, config, text)
    target = checked_target("--tsv", tsv, inputs, folder) if tsv else None
    record = {
        "job": "predict",
        "model": str(model.folder),
        "vectors": write_vectors,
        "settings": digest(
            [
                code_version("spherere.spark.jobs"),
                model.identity,
                config.input.model_dump(),
                config.mixture.estimate,
                write_vectors,
                text and [text.identity, config.corpus.quotes],
            ]
        ),
    }
    with folder.in_use(SUMMARY_FILES, "predict", inputs):
        model = _own_copy(model, folder)
        before = folder.manifest()
        kept = folder.unchanged_inputs(files) if before.get("settings") == record["settings"] else {}
        fresh = [file for file in files if str(file) not in kept]
        _check_heads(fresh, config, labelled=False, may_be_empty=bool(kept))
        with spark_runner(folder, config, master) as runner:
            metrics = jobs.predict(runner, config, model, files, record, kept, text)
        if target:
            export_tsv(folder, target)
    return metrics


def discover(
    vocabulary: Paths | Sequence[PairFile] | ModelFiles,
    terms: Paths | Sequence[PairFile],
    output: str | os.PathLike[str],
    config: Config,
    *,
    definitions: Paths | Sequence[PairFile] | None = None,
    reviews: Paths | None = None,
    master: str | None = None,
) -> dict[str, Any]:
    """Place the terms of a list in a vocabulary, or among the pairs that a model was trained on."""
    folder = OutputFolder(Location.of(output))
    files = checked_files(
        vocabulary.with_settings(config)
        if isinstance(vocabulary, ModelFiles)
        else input_files(vocabulary, folder),
        *(input_files(paths, folder) for paths in (terms, definitions, reviews)),
        config=config,
    )
    check_collective(config)
    text = checked_text(config, folder)
    source, read = files.vocabulary, [*files.terms, *files.definitions, *files.reviews]
    if isinstance(source, ModelFiles):
        if config.discovery.reranker:
            raise InputError(
                "discovery.reranker: needs --vocabulary. Give it the pairs that the model learnt from."
            )
        sources, reranker = source.find_sources(config), None
        record = {"model": str(source.folder), "vocabulary": "the model's pairs"}
    else:
        (sources, reranker), read = discovery_sources(config), [*read, *source]
        record = {"vocabulary": ", ".join(file.location.name for file in source[:3])}
    with folder.in_use(DISCOVERY_FILES, "discover", _locations(read, config, text)):
        if isinstance(source, ModelFiles):
            files = replace(files, vocabulary=_own_copy(source, folder))
        with spark_runner(folder, config, master, "spherere.spark.discover") as runner:
            return discover_job(runner, config, files, sources, reranker, record, text)


def draft(
    model: ModelFiles,
    terms: Paths | Sequence[PairFile],
    output: str | os.PathLike[str],
    config: Config,
    *,
    definitions: Paths | Sequence[PairFile] | None = None,
    master: str | None = None,
) -> dict[str, Any]:
    """Arrange a flat list of terms into a draft hierarchy, by a model that knows kinds and synonyms."""
    folder = OutputFolder(Location.of(output))
    files = checked_files([], input_files(terms, folder), input_files(definitions, folder), [], config=config)
    model, text = model.with_settings(config), checked_text(config, folder)
    with folder.in_use(
        DISCOVERY_FILES, "discover", _locations([*files.terms, *files.definitions], config, text)
    ):
        model, sources = _own_copy(model, folder), model.find_sources(config)
        with spark_runner(folder, config, master, "spherere.spark.discover") as runner:
            return discover_job(
                runner, config, files, sources, None, {"vocabulary": "a flat list"}, text, model
            )


def mine(output: str | os.PathLike[str], config: Config, *, master: str | None = None) -> dict[str, Any]:
    """Find the terms of `config.corpus`, with their definitions, candidate pairs and vectors."""
    folder = OutputFolder(Location.of(output))
    if not (text := checked_text(config, folder)):
        raise InputError("There is no text to mine. Name it with --corpus.")
    check_language(text.language)
    check_collective(config)
    names, inputs = [*MINED_SHEETS, MINED_VECTORS, "metrics.json"], [file.location for file in text.files]
    with (
        folder.in_use(names, "mine", inputs),
        spark_runner(folder, config, master, "spherere.spark.mine") as runner,
    ):
        return mine_job(runner, text, config)


def check_collective(config: Config) -> None:
    if config.workers > 1 and config.job.collective == "horovod" and not importlib.util.find_spec("horovod"):
        raise InputError(
            "Several workers need Horovod, which is not installed. Build it with "
            "`spherere build-horovod`, or use --set job.collective=torch."
        )
