"""Spark DataFrames of the caller's own session, as input to the Python API."""

import uuid
from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from spherere.config import Config, Input
from spherere.errors import InputError
from spherere.model import Model
from spherere.storage.location import Location, digest
from spherere.storage.model import ModelFiles
from spherere.storage.pairs.memory import as_table
from spherere.storage.predictions import answer_fields, write_parquet
from spherere.storage.vectors import Source, copy_source

_loaded: dict[str, Model] = {}  # per Python worker


def transform(model: Model, frame: DataFrame, subject: str, object_: str, scratch: str | None) -> DataFrame:
    if absent := [name for name in (subject, object_) if name not in frame.columns]:
        raise InputError(f"The DataFrame has no column {absent[0]!r}, only {frame.columns}.")
    taken = {name.casefold() for name in frame.columns}
    added = pa.schema(
        [
            field.with_name(f"predicted_{field.name}") if field.name.casefold() in taken else field
            for field in answer_fields(model.relations)
        ]
    )
    sources = (
        [copy_source(source, Location.of(scratch) / source.identity) for source in model.sources]
        if scratch
        else None
    )
    answer = partial(_answer_batches, model.files, model.config, sources, (subject, object_), added)
    return frame.mapInArrow(answer, StructType([*frame.schema, *from_arrow_schema(added)]))


def _answer_batches(
    files: ModelFiles,
    config: Config,
    sources: Sequence[Source] | None,
    columns: tuple[str, str],
    added: pa.Schema,
    batches: Iterator[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    key = digest([files.identity, config.model_dump(mode="json")])
    if key not in _loaded:
        _loaded.clear()
        _loaded[key] = Model(files, config, sources)
    for batch in batches:
        terms = [batch[name].cast(pa.string()).fill_null("") for name in columns]
        whole = pc.and_(*(pc.not_equal(pc.utf8_trim_whitespace(term), "") for term in terms))
        answers = _loaded[key].classify(pa.table(terms, ["subject", "object"]).filter(whole))
        # A row that lacks a term keeps its place, with nulls for an answer.
        rows = pc.if_else(whole, pc.subtract(pc.cumulative_sum(whole.cast(pa.int64())), 1), None)
        extra = [column.combine_chunks() for column in answers.take(rows).columns[2:]]
        yield pa.RecordBatch.from_arrays([*batch.columns, *extra], schema=pa.schema([*batch.schema, *added]))


def save_frame(frame: DataFrame, folder: Location, settings: Input, labelled: bool) -> Location:
    """Write through fsspec, as every stage does, so that Spark needs no connector of its own."""
    folder /= uuid.uuid4().hex
    frame.mapInArrow(partial(_save_batches, folder, settings, labelled), "done boolean").collect()
    return folder


def _save_batches(
    folder: Location, settings: Input, labelled: bool, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    context = TaskContext.get()
    assert context is not None
    if tables := [as_table(batch, settings, labelled=labelled).drop_columns("line") for batch in batches]:
        write_parquet(pa.concat_tables(tables), folder / f"{context.partitionId():05}.parquet")
    yield pa.record_batch({"done": [True]})
