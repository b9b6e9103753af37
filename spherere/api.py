"""`spherere.train`, `discover` and `mine`: the jobs, from files or from what is in memory."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, NamedTuple, cast

import pyarrow as pa

from spherere import pipeline, starter
from spherere.errors import InputError
from spherere.model import Model
from spherere.settings import load_config
from spherere.storage.claim import claimed
from spherere.storage.given import TermsLike, save_columns, save_table, term_table
from spherere.storage.location import Location
from spherere.storage.output import OutputFolder
from spherere.storage.pairs import PairFile
from spherere.storage.pairs.memory import PairsLike, as_table, is_paths, naming_settings
from spherere.storage.predictions import read_parquet
from spherere.vocabulary.results import SUGGESTIONS_FILE, TERMS_FILE
lazy from spherere.spark.frames import save_frame


@naming_settings()
def train(
    labelled: pipeline.Paths | PairsLike,
    output: str | os.PathLike[str],
    *,
    pairs: pipeline.Paths | PairsLike | None = None,
    validation: pipeline.Paths | PairsLike | None = None,
    preset: str = "default",
    settings: Mapping[str, Any] | None = None,
    master: str | None = None,
) -> Model:
    """Fit a model into the folder `output`, classify any `pairs` there, and return the model.

    Pairs are files, lists of tuples, or pandas, Arrow or Spark tables. `settings` has dotted keys,
    such as {"terms.vectors": "words.vec"}. A running Spark session is used, and left running.
    """
    config, folder = load_config(preset, settings=settings), OutputFolder(Location.of(output))
    with ExitStack() as stack:
        copies = cache(lambda: stack.enter_context(_folder_for_copies(folder)))

        def files(source: Any, *, labels: bool) -> list[PairFile]:
            if source is None or is_paths(source):
                return pipeline.input_files(source, folder)
            if hasattr(source, "mapInArrow"):
                return save_frame(source, copies(), config.input, labels)
            return [save_table(as_table(source, config.input, labelled=labels), copies())]

        training = files(labelled, labels=True)
        scored = None if pairs is None else files(pairs, labels=False)
        pipeline.run(
            training, scored, output, config, validation=files(validation, labels=True), master=master
        )
    return Model.load(
        output, settings=config.model_dump(include={"job": True, "corpus": True, "input": {"encoding"}})
    )


class Discovered(NamedTuple):
    """What `discover` has written to its output folder."""

    suggestions: pa.Table
    terms: pa.Table
    metrics: dict[str, Any]


@naming_settings()
def discover(
    vocabulary: pipeline.Paths | PairsLike | None,
    terms: TermsLike,
    output: str | os.PathLike[str],
    *,
    definitions: TermsLike | None = None,
    review: pipeline.Paths | None = None,
    preset: str = "default",
    settings: Mapping[str, Any] | None = None,
    master: str | None = None,
) -> Discovered:
    """Place new terms in a vocabulary, and write the suggestions and their page into the folder `output`.

    `vocabulary` is files, labelled pairs in memory, or None to draft one with the starter model.
    `terms` is a file, a list of terms, a mapping from each to its definition, or a pandas or Arrow table;
    `definitions` is any of these but a list.
    """
    if vocabulary is None and preset != "default":
        raise InputError("preset: the starter model has its own settings. A preset needs a vocabulary.")
    base = starter.SETTINGS if vocabulary is None else None
    config, folder = load_config(preset, settings=settings, base=base), OutputFolder(Location.of(output))
    with ExitStack() as stack:
        copies = cache(lambda: stack.enter_context(_folder_for_copies(folder)))

        def files(source: Any) -> list[PairFile]:
            if source is None or isinstance(source, str | os.PathLike):
                return pipeline.input_files(source, folder)
            return [save_columns(term_table(source), copies())]

        listed = files(terms)
        given: dict[str, Any] = {"definitions": files(definitions), "reviews": review, "master": master}
        if vocabulary is None:
            metrics = starter.draft(listed, output, config, **given)
        else:
            if is_paths(vocabulary):
                known = pipeline.input_files(cast(pipeline.Paths, vocabulary), folder)
            else:
                known = [save_table(as_table(vocabulary, config.input, labelled=True), copies())]
            metrics = pipeline.discover(known, listed, output, config, **given)
    return Discovered(
        read_parquet(folder.root / SUGGESTIONS_FILE), read_parquet(folder.root / TERMS_FILE), metrics
    )


@naming_settings()
def mine(
    corpus: pipeline.Paths,
    output: str | os.PathLike[str],
    *,
    settings: Mapping[str, Any] | None = None,
    master: str | None = None,
) -> dict[str, Any]:
    """Write a corpus's terms, definitions, pairs and vectors into `output`. Returns their counts."""
    config = load_config(settings={**(settings or {}), "corpus.files": corpus})
    return pipeline.mine(output, config, master=master)


@contextmanager
def _folder_for_copies(output: OutputFolder) -> Iterator[Location]:
    """Claimed, since a second call into the same output would delete it."""
    folder = output.work / "inputs"
    with claimed(output.work / "input-claims", output.root):
        try:
            yield folder
        finally:
            folder.delete()
