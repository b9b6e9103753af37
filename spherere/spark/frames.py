"""Spark DataFrames of the caller's own session, as input to the Python API."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import SparkFiles, TaskContext
from pyspark.sql import DataFrame, is_remote
from pyspark.sql.functions import xxhash64
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructField, StructType

from spherere.components.mixture.predictor import SAMPLE_PAIRS
from spherere.config import Config
from spherere.corpus.patterns import PatternSpace
from spherere.errors import InputError
from spherere.inference.answers import answer_fields
from spherere.inference.files import ModelFiles
from spherere.inference.loaded import LoadedModel
from spherere.inference.pinning import copied_to
from spherere.spark.cluster import assigned_gpus
from spherere.spark.session import is_local
from spherere.stages.device import choose_device
from spherere.storage.given import save_table, saved_file
from spherere.storage.location import Location, digest, scratch_folder
from spherere.storage.pairs import PairFile
from spherere.storage.pairs.grids import HEAD_ROWS
from spherere.storage.pairs.memory import as_table
from spherere.storage.settings import Input
from spherere.terms.sources import Source

Batches = Iterator[pa.RecordBatch]

_SAVED = pa.schema({"name": pa.string(), "refusal": pa.string()})
_MOST_JOINED_BYTES = 2**26
_loaded: dict[str, LoadedModel] = {}  # per Python worker


def transform(
    model: LoadedModel, frame: DataFrame, subject: str, object_: str, scratch: str | None
) -> DataFrame:
    if model.files.has(PatternSpace):
        raise InputError(
            "The model reads a corpus, which `transform` would scan for each batch. "
            "Save the pairs, and use `spherere predict --corpus`."
        )
    if absent := [name for name in (subject, object_) if name not in frame.columns]:
        raise InputError(f"The DataFrame has no column {absent[0]!r}, only {frame.columns}.")
    taken = {name.casefold() for name in frame.columns}
    added = pa.schema(
        [
            field.with_name(f"predicted_{field.name}") if field.name.casefold() in taken else field
            for field in answer_fields(model.relations)
        ]
    )
    sources = None
    if scratch:
        sources = [source.ship(Location.of(scratch) / source.identity) for source in model.sources]
    # The frame is computed later, perhaps after the model's folder has been trained again.
    files = copied_to(model.files, Location.of(scratch or scratch_folder()) / "model")
    if not scratch:
        for part in files.parts.values():
            frame.sparkSession.addArtifacts(part.url, file=True)
    columns = (frame.columns.index(subject), frame.columns.index(object_))
    local = not is_remote() and is_local(frame.sparkSession.sparkContext.master)
    answer = partial(
        _answer_batches, files, not scratch, local, _estimated(model, frame, columns), sources, columns
    )
    return _mapped(frame, answer, [*frame.schema, *from_arrow_schema(added)])


def _estimated(model: LoadedModel, frame: DataFrame, columns: tuple[int, int]) -> Config:
    """The model's settings, with the kind of collection fixed, so that all batches are judged alike."""
    config = model.config
    if config.mixture.estimate is not None or not model.predictor.mixture:
        return config
    numbered = _numbered(frame)
    terms = numbered.select(*(numbered[at].cast("string") for at in columns)).toDF("subject", "object")
    whole = terms.where(r"subject rlike '\\S' and object rlike '\\S'")
    sample = (
        [] if frame.isStreaming else whole.orderBy(xxhash64(*terms.columns)).limit(SAMPLE_PAIRS).toArrow()
    )
    mixture = config.mixture.model_copy(update={"estimate": model.estimate(sample)})
    return config.model_copy(update={"mixture": mixture})


def _numbered(frame: DataFrame) -> DataFrame:
    return frame.toDF(*(f"_{at}" for at in range(len(frame.columns))))


def _mapped(frame: DataFrame, function: Callable[[Batches], Batches], fields: list[StructField]) -> DataFrame:
    """`mapInArrow` on numbered columns, since it would read a dot in a name as a struct's field."""
    schema = StructType(
        [
            StructField(f"_{at}", field.dataType, field.nullable, field.metadata)
            for at, field in enumerate(fields)
        ]
    )
    return _numbered(frame).mapInArrow(function, schema).toDF(*(field.name for field in fields))


def _answer_batches(
    files: ModelFiles,
    sent_by_spark: bool,
    local: bool,
    config: Config,
    sources: Sequence[Source] | None,
    columns: tuple[int, int],
    batches: Batches,
) -> Batches:
    key = digest([files.identity, config.model_dump(mode="json")])
    if key not in _loaded:
        _loaded.clear()
        if sent_by_spark:
            files = replace(
                files, parts={name: Location(SparkFiles.get(part.name)) for name, part in files.parts.items()}
            )
        context = TaskContext.get()
        turn = context.partitionId() if context else 0
        device = choose_device(config.job.device, list(assigned_gpus()), local, turn)
        shared = scratch_folder() / f"terms-{digest([files.identity, config.terms.model_dump(mode='json')])}"
        _loaded[key] = LoadedModel(files, config, sources, device, shared)
    for batch in _joined(batches, config.job.block_pairs):
        terms = [batch.column(at).cast(pa.string()).fill_null("") for at in columns]
        whole = pc.and_(*(pc.not_equal(pc.utf8_trim_whitespace(term), "") for term in terms))
        answers = _loaded[key].classify(pa.table(terms, ["subject", "object"]).filter(whole))
        # A row that lacks a term keeps its place, with nulls for an answer.
        rows = pc.if_else(whole, pc.subtract(pc.cumulative_sum(whole.cast(pa.int64())), 1), None)
        extra = [column.combine_chunks() for column in answers.take(rows).columns[2:]]
        yield pa.record_batch(
            [*batch.columns, *extra], [f"_{at}" for at in range(batch.num_columns + len(extra))]
        )


def _joined(batches: Batches, rows: int) -> Batches:
    """Spark's batches are small, and each would look up its own terms."""
    waiting: list[pa.RecordBatch] = []
    for batch in batches:
        if waiting and (
            sum(map(len, waiting)) + len(batch) > rows
            or sum(each.nbytes for each in waiting) + batch.nbytes > _MOST_JOINED_BYTES
        ):
            yield pa.concat_batches(waiting)
            waiting = []
        waiting.append(batch)
    if waiting:
        yield pa.concat_batches(waiting)


def save_frame(frame: DataFrame, folder: Location, settings: Input, labelled: bool) -> list[PairFile]:
    """Write through fsspec, as every stage does, so that Spark needs no connector of its own."""
    head = frame.limit(HEAD_ROWS).toArrow()
    if not len(head):
        raise InputError("The DataFrame is empty, it holds no pairs.")
    save = partial(_save_batches, head, folder, settings, labelled)
    saved = _mapped(frame, save, list(from_arrow_schema(_SAVED))).collect()
    if refusals := [row.refusal for row in saved if row.refusal]:
        raise InputError(refusals[0])
    return [saved_file(folder / name) for name in sorted(row.name for row in saved)]


def _save_batches(
    head: pa.Table, folder: Location, settings: Input, labelled: bool, batches: Batches
) -> Batches:
    context = TaskContext.get()
    assert context is not None
    named = (batch.rename_columns(head.column_names) for batch in batches)
    try:
        tables = [as_table(batch, settings, labelled=labelled, head=head) for batch in named]
    except InputError as error:  # raised here, it would reach the caller as one of Spark's
        yield pa.record_batch({"_0": [""], "_1": [str(error)]})
        return
    if tables:
        file = save_table(pa.concat_tables(tables), folder, context.partitionId())
        yield pa.record_batch({"_0": [file.location.name], "_1": [""]})
