"""From the files of `--pairs` to blocks of numbered pairs. A large file is read by many tasks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from spherere.method.arrays import Array
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.pairs import PairFile, pieces, read_batches
from spherere.storage.pairs.pieces import Span, Survey
from spherere.storage.settings import Input
from spherere.storage.terms import Texts, encode_terms


@dataclass(frozen=True)
class PairBlock(Artifact):
    lines: Array
    subjects: Array  # places among `keys` and `texts`
    objects: Array
    keys: Array  # sorted
    texts: Texts
    spelled_subjects: Texts
    spelled_objects: Texts
    labels: Texts
    label_places: Array  # -1 for a pair without a label

    def gold(self) -> pa.ChunkedArray:
        """The file's own labels, null where it has none. Only scoring reads them."""
        places = pa.array(self.label_places, mask=self.label_places < 0)
        return pa.chunked_array([self.labels.strings.take(places)])


@dataclass(frozen=True)
class BlockFile:
    source: str  # the input file
    block: Stored[PairBlock]
    pairs: int
    terms: int


@dataclass(frozen=True)
class Piece:
    file: PairFile
    span: Span | None  # or the whole file


def read_blocks(
    runner: Runner, files: Sequence[PairFile], settings: Input, block_pairs: Callable[[PairFile], int]
) -> list[BlockFile]:
    """In input order. `block_pairs` gives the size of a file's blocks."""
    large = [file for file in files if file.size > pieces.PIECE_BYTES]
    spans = dict(zip(large, runner.map(cut_files, large, settings), strict=True))
    unnumbered = [Piece(file, span) for file in large for span in spans[file] if span.is_text]
    surveys: dict[PairFile, list[Survey]] = {}
    for piece, survey in zip(unnumbered, runner.map(count_lines, unnumbered), strict=True):
        surveys.setdefault(piece.file, []).append(survey)
    spans |= {file: pieces.numbered(spans[file], found) for file, found in surveys.items()}
    every = [(piece, block_pairs(file)) for file in files for piece in _pieces_of(file, spans.get(file, []))]
    return [block for blocks in runner.map(read_pairs, every, settings) for block in blocks]


def _pieces_of(file: PairFile, spans: Sequence[Span]) -> list[Piece]:
    return [Piece(file, span) for span in spans] or [Piece(file, None)]


@stage("Cutting large files into pieces")
def cut_files(task: Task, file: PairFile, settings: Input) -> list[Span]:
    return pieces.cut(file.location, file.size, settings)


@stage("Counting the lines of large files")
def count_lines(task: Task, piece: Piece) -> Survey:
    assert piece.span is not None
    return pieces.survey(piece.file.location, piece.span)


@stage("Reading the pairs")
def read_pairs(task: Task, sized: tuple[Piece, int], settings: Input) -> list[BlockFile]:
    piece, block_pairs = sized
    blocks: list[BlockFile] = []
    for batch in read_batches(
        piece.file.location, settings, labelled=False, rows=block_pairs, span=piece.span
    ):
        texts, keys, subjects, objects = encode_terms(batch["subject"], batch["object"], settings)
        gold = batch["relation"].combine_chunks().dictionary_encode()
        block = PairBlock(
            lines=batch["line"].to_numpy(),
            subjects=subjects,
            objects=objects,
            keys=keys,
            texts=Texts(texts),
            spelled_subjects=Texts(batch["subject"].combine_chunks()),
            spelled_objects=Texts(batch["object"].combine_chunks()),
            labels=Texts(gold.dictionary),
            label_places=gold.indices.fill_null(-1).to_numpy(),
        )
        blocks.append(
            BlockFile(str(piece.file), task.save(block, f"-{len(blocks):05}"), len(batch), len(keys))
        )
    return blocks
