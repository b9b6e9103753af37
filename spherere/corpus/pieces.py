"""The corpus as pieces of checked passages, each of a size for one task. A file is read only once."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from spherere.corpus import Corpus
from spherere.corpus.reading import Passage, read_passages
from spherere.errors import InputError, counted
from spherere.method.arrays import Array
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.location import Location, digest
from spherere.storage.pairs import PairFile, list_files
from spherere.storage.settings import Input

PIECE_CHARACTERS, _BATCH_CHARACTERS = 2**24, 2**19
_HEADS_CHECKED = 20
_BUNDLE_BYTES, _BUNDLE_FILES = 2**23, 1000
_SCHEMA = pa.schema({"source": pa.string(), "line": pa.int64(), "text": pa.string()})

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Text:
    """The files of a corpus, and how to read them."""

    files: Sequence[PairFile]
    fields: Sequence[str] = ()
    encoding: str | None = None
    language: str = "en"
    names: Sequence[str] = ()  # as the user gave them

    @classmethod
    def named(cls, corpus: Corpus, settings: Input, outside: Location | None = None) -> Text:
        language = (settings.language or "en").lower().partition("-")[0]
        names = [str(Location.of(name)) for name in corpus.files]
        return cls(list_files(corpus.files, outside), corpus.fields, settings.encoding, language, names)

    def check_heads(self) -> None:
        """Before Spark starts."""
        for file in self.files[:_HEADS_CHECKED]:
            with closing(read_passages(file.location, self.fields, self.encoding)) as passages:
                next(passages, None)

    @property
    def identity(self) -> str:
        return digest([[[str(file), file.stamp] for file in self.files], self.fields, self.encoding])


@dataclass(frozen=True)
class Batch:
    passages: pa.RecordBatch

    def joined(self) -> str:
        return "\n".join(self.passages["text"].to_pylist()) + "\n"

    def starts(self) -> Array:
        """Of each passage in the joined text."""
        lengths = pc.utf8_length(self.passages["text"]).to_numpy() + 1
        return lengths.cumsum() - lengths


@dataclass(frozen=True)
class Piece:
    file: Location
    characters: int

    def batches(self) -> Iterator[Batch]:
        with self.file.open() as stream:
            yield from map(Batch, pa.ipc.open_stream(stream))


def text_pieces(runner: Runner, text: Text) -> list[Piece]:
    read = runner.each(read_text, _bundles(runner, text.files), text.fields, text.encoding)
    if empty := [*own for _, own, _ in read]:
        log.warning(
            "%s, first in %s", counted(sum(count for *_, count in read), "empty file or record"), empty[0]
        )
    pieces = [*own for own, *_ in read]
    if not pieces:
        raise InputError(f"{text.files[0]}: holds no text{', nor do the others' * (len(text.files) > 1)}.")
    return pieces


def _bundles(runner: Runner, files: Sequence[PairFile]) -> list[list[PairFile]]:
    """Small files share a task. Those that did in an earlier run do again, so that its work holds."""
    ledger, waiting = (
        runner.output.work / "text-bundles.json",
        {f"{file} {file.stamp}": file for file in files},
    )
    bundles: list[list[PairFile]] = []
    with suppress(FileNotFoundError, ValueError):
        bundles = [
            list(map(waiting.pop, names)) for names in ledger.read_json() if waiting.keys() >= set(names)
        ]
    size = _BUNDLE_BYTES
    for file in waiting.values():
        if size + file.size >= _BUNDLE_BYTES or len(bundles[-1]) == _BUNDLE_FILES:
            bundles.append([])
            size = 0
        bundles[-1].append(file)
        size += file.size
    ledger.write_json([[f"{file} {file.stamp}" for file in bundle] for bundle in bundles])
    return bundles


def batches_of(passages: Iterator[Passage]) -> Iterator[Batch]:
    waiting, size = list[Passage](), 0
    for passage in itertools.chain(passages, [None]):
        if waiting and (passage is None or size >= _BATCH_CHARACTERS):
            yield Batch(pa.record_batch(list(zip(*waiting, strict=True)), _SCHEMA))
            waiting, size = [], 0
        if passage:
            waiting.append(passage)
            size += len(passage.text) + 1


@stage("Reading the text")
def read_text(
    task: Task, files: Sequence[PairFile], fields: Sequence[str], encoding: str | None
) -> tuple[list[Piece], list[str], int]:
    """With where the first empty file or record is, and how many there are."""
    empty, count, pieces = list[str](), 0, list[Piece]()

    def filled() -> Iterator[Passage]:
        nonlocal count
        for file in files:
            passages = read_passages(file.location, fields, encoding)
            for passage in itertools.chain([next(passages, Passage(str(file), 1, ""))], passages):
                if passage.text:
                    yield passage
                elif (count := count + 1) == 1:
                    empty.append(f"{passage.source}, line {passage.line}")

    batches, options = batches_of(filled()), pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    for first in batches:
        file, characters = task.file(f"{len(pieces):05}.arrow"), 0
        with file.create() as stream, pa.ipc.new_stream(stream, _SCHEMA, options=options) as writer:
            for batch in itertools.chain([first], batches):
                writer.write_batch(batch.passages)
                characters += pc.sum(pc.utf8_length(batch.passages["text"])).as_py()
                if characters >= PIECE_CHARACTERS:
                    break
        pieces.append(Piece(file, characters))
    return pieces, empty, count
