"""The starter model: a general English one, trained on first use and then cached.

Its pairs are derived from WordNet 3.0 by examples/make_starter.py.
"""

import logging
import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from spherere import __version__
from spherere.config import Config
from spherere.errors import InputError
from spherere.inference.files import ModelFiles, open_model, save_model
from spherere.inference.migrations import FORMAT
from spherere.stages.settings import Job
from spherere.storage.cache import cache_folder
from spherere.storage.location import Location, digest
from spherere.storage.output import OutputFolder
from spherere.storage.pairs import PairFile, list_files
from spherere.storage.pairs.term_lists import check_term_list
from spherere.terms import TermSettings
lazy from spherere import pipeline
lazy from spherere.spark import jobs

PAIRS = Path(__file__).with_name("pairs.tsv")
# English needs no multilingual encoder, which would take a quarter of the time.
SETTINGS = Config(
    terms=TermSettings(vectors=("sentence-transformers/all-mpnet-base-v2", "intfloat/e5-small-v2"))
)

log = logging.getLogger(__name__)


def check_settings(config: Config) -> None:
    """Before minutes are spent on training it."""
    own, given = SETTINGS.fixed(), config.fixed()
    if fixed := [key for key in own if own[key] != given[key]]:
        raise InputError(
            f"{', '.join(fixed)}: fixed in the starter model. Train a model of your own with `run`."
        )


@contextmanager
def starter_model(
    job: Job, master: str | None = None, output: Location | None = None
) -> Iterator[ModelFiles]:
    """If it has to be trained, Spark runs on until the caller is done.

    A job's `output` lends its work folder for that, since executors cannot reach the cache.
    """
    pairs, config = Location.of(PAIRS), SETTINGS.model_copy(update={"job": job})
    name = digest([__version__, FORMAT, pairs.checksum(), config.saved()])
    folder, cached = Location.of(cache_folder(job.cache)) / "starter" / name, None
    with suppress(InputError):  # a damaged one is trained again
        cached = open_model(folder)
    if cached:
        yield cached
        return
    log.info("Training the starter model, which takes a minute or two, once")
    scratch = (OutputFolder(output).work if output else folder.parent) / f"starter-{uuid.uuid4().hex}"
    sources, _ = pipeline.find_sources(config)
    with pipeline.spark_runner(OutputFolder(scratch), config, master) as runner:
        try:
            pairs.copy_to(train := scratch / "pairs.tsv")
            save_model(jobs.fit(runner, config, list_files([train.url]), sources), folder)
        finally:
            scratch.delete()
        yield open_model(folder)


def draft(
    terms: pipeline.Paths | Sequence[PairFile],
    output: str | os.PathLike[str],
    config: Config,
    *,
    definitions: pipeline.Paths | Sequence[PairFile] | None = None,
    reviews: pipeline.Paths | None = None,
    master: str | None = None,
) -> dict[str, Any]:
    """Arrange a flat list into a draft hierarchy. `config` starts from SETTINGS."""
    if reviews or config.discovery.reranker:
        raise InputError(
            f"{'A review' if reviews else 'A reranker'} needs --vocabulary. "
            "Make one of a reviewed draft with `spherere export skos --vocabulary review.csv`."
        )
    check_settings(config)
    check_term_list(pipeline.input_files(terms, OutputFolder(Location.of(output)))[0], config.input)
    with starter_model(config.job, master, Location.of(output)) as model:
        return pipeline.draft(model, terms, output, config, definitions=definitions, master=master)
