"""`spherere.train`: the `run` job, from files or from pairs in memory."""

import hashlib
import io
import os
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from spherere import pipeline
from spherere.config import Config
from spherere.model import Model
from spherere.settings import load_config
from spherere.storage.location import Location
from spherere.storage.output import OutputFolder
from spherere.storage.pairs import check_head, list_files
from spherere.storage.pairs.memory import PairsLike, as_table, is_paths
from spherere.storage.pairs.reader import no_pairs


def train(
    labelled: "pipeline.Paths | PairsLike",
    output: "str | os.PathLike[str]",
    *,
    pairs: "pipeline.Paths | PairsLike | None" = None,
    validation: "pipeline.Paths | PairsLike | None" = None,
    preset: str = "default",
    settings: Mapping[str, Any] | None = None,
    master: str | None = None,
) -> Model:
    """Fit a model into the folder `output`, classify any `pairs` there, and return the model.

    Pairs are files, lists of tuples, or pandas, Arrow or Spark tables. `settings` has dotted keys,
    such as {"terms.vectors": "words.vec"}. A running Spark session is used, and left running.
    """
    config, folder = load_config(preset, settings=settings), OutputFolder(Location.of(output))

    def files(source: Any, *, labels: bool) -> list[str]:
        return (
            pipeline.as_urls(source)
            if source is None or is_paths(source)
            else [_saved(source, folder.work / "inputs", config, labels).url]
        )

    training = files(labelled, labels=True)
    if pairs is None:  # the job classifies something, so give it one pair
        first = list_files(training)
        heads = (check_head(file.location, config.input, labelled=True) for file in first)
        if (head := next(filter(None, heads), None)) is None:
            raise no_pairs(first)
        pairs = head.select(["subject", "object"]).slice(0, 1)
    pipeline.run(
        training,
        files(pairs, labels=False),
        output,
        config,
        validation=files(validation, labels=True),
        master=master,
    )
    return Model.load(output, settings={"job": config.job.model_dump()})


def _saved(source: Any, folder: Location, config: Config, labelled: bool) -> Location:
    """Pairs as Parquet that tasks can read. The same pairs keep their file, so a rerun resumes."""
    if hasattr(source, "mapInArrow"):
        from spherere.spark.frames import save_frame

        return save_frame(source, folder, config.input, labelled)
    table: pa.Table = as_table(source, config.input, labelled=labelled).drop_columns("line")
    pq.write_table(table, content := io.BytesIO())
    file = folder / f"{hashlib.sha256(content.getbuffer()).hexdigest()[:16]}.parquet"
    if not file.exists():
        file.write_bytes(content.getvalue())
    return file
