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
from spherere.storage.pairs import PairFile
from spherere.storage.pairs.term_lists import check_term_list
lazy from spherere import pipeline
lazy from spherere.spark.session import running_spark

PAIRS = Path(__file__).with_name("pairs.tsv")
SETTINGS = Config()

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
    with running_spark(config, master, "spherere.spark.jobs"):
        try:
            pairs.copy_to(scratch / "pairs.tsv")
            (scratch / "pair.tsv").write_bytes(b"dog\tanimal\n")  # a run classifies something
            train, scored, run = ((scratch / name).url for name in ("pairs.tsv", "pair.tsv", "run"))
            pipeline.run(train, scored, run, config, master=master)
            save_model(open_model(scratch / "run"), folder)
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
    """Arrange a flat list into a draft hierarchy."""
    if reviews or config.discovery.reranker:
        raise InputError(
            f"{'A review' if reviews else 'A reranker'} needs --vocabulary. "
            "Make one of a reviewed draft with `spherere export skos --vocabulary review.csv`."
        )
    check_settings(config)
    check_term_list(pipeline.input_files(terms, OutputFolder(Location.of(output)))[0], config.input)
    with starter_model(config.job, master, Location.of(output)) as model:
        return pipeline.draft(model, terms, output, config, definitions=definitions, master=master)
