"""Vectors of a corpus's words and mined phrases, by the skip-gram with subwords (Bojanowski et al., 2017)."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spherere.components.sphere import SkipGram
from spherere.components.sphere.skipgram import train_skipgram
from spherere.corpus.matching import Forms, Matcher
from spherere.corpus.pieces import Piece
from spherere.corpus.tokens import NUMBER, Tokens, tokenise
from spherere.method.arrays import Array, keyed_rng
from spherere.method.skipgram import CHUNK
from spherere.mining.phrases import Phrases
from spherere.mining.ranking import Candidates
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.location import Location
from spherere.storage.terms import Texts
from spherere.storage.word2vec import write_vectors

_MOST_CHARACTERS = 600_000_000  # about 100M words; of a larger corpus, evenly spread pieces are read
_WORDS_READ, _MOST_PASSES = 10_000_000, 30  # a small corpus is passed over several times
_MOST_WORDS, _BUCKETS, _PARTS, _LENGTHS = 200_000, 100_000, 8, (3, 4, 5)
_COMMON, _WINDOW, _RATE = 1e-4, 5, 0.05


@dataclass(frozen=True)
class Words(Artifact):
    """A piece, as places among its distinct words."""

    distinct: Texts
    places: Array

    def counted(self) -> Phrases:
        return Phrases(self.distinct, np.bincount(self.places, minlength=len(self.distinct)))


def learn_vectors(
    runner: Runner,
    pieces: Sequence[Piece],
    terms: Stored[Candidates],
    language: str,
    dimension: int,
    workers: int,
    seed: int,
) -> Location:
    sampled = pieces[:: math.ceil(sum(piece.characters for piece in pieces) / _MOST_CHARACTERS)]
    words = runner.map(list_words, sampled, terms, language)
    (file,) = filter(None, runner.train(train_vectors, workers, words, terms, dimension, seed))
    return file


@stage("Listing the words")
def list_words(task: Task, piece: Piece, terms: Stored[Candidates], language: str) -> Stored[Words]:
    phrases = [term for term in terms.load().terms[:] if " " in term or "-" in term]
    matcher = Matcher(Forms.of(phrases, language))
    texts = (batch.joined() for batch in piece.batches())
    plain = pa.array(
        [_plain_words(text, tokenise(text), matcher).strip() for text in texts], pa.large_string()
    )
    coded = pc.ascii_split_whitespace(plain).flatten().dictionary_encode()
    return task.save(Words(Texts(coded.dictionary), coded.indices.to_numpy()))


@stage("Training the term vectors")
def train_vectors(
    task: Task, stored: Sequence[Stored[Words]], terms: Stored[Candidates], dimension: int, seed: int
) -> Location | None:
    """The first rank writes them."""
    pieces, rank, ranks = [each.load() for each in stored], task.collective.rank, task.collective.size
    every = Phrases.summed([piece.counted() for piece in pieces])
    total = int(every.counts.sum())
    passes, least = schedule(total)
    words = every.take(np.flatnonzero(every.counts >= least)[:_MOST_WORDS])
    rarity = _COMMON * total / words.counts
    kept = np.append(np.minimum(np.sqrt(rarity) + rarity, 1), 0)  # word2vec's share of each word's uses
    rng, stream = keyed_rng(seed, "words", rank), []
    for piece in pieces:
        numbers = pc.index_in(piece.distinct.strings, words.spellings.strings).fill_null(-1).to_numpy()
        own = numbers[np.array_split(piece.places, ranks)[rank]]
        stream += [own[rng.random(len(own)) < kept[own]] for _ in range(passes)]
    joined = np.concatenate(stream)
    walks = np.resize(joined, (-(-len(joined) // CHUNK), CHUNK))
    settings = SkipGram(dimension=dimension, window=_WINDOW, epochs=1, rate=_RATE)
    # A mined term that the text has only inflected, or rarely, gets the vector of its subwords.
    spelled = [*dict.fromkeys([*words.spellings[:], *map(_as_word, terms.load().terms[:])])]
    visits = np.pad(passes * words.counts * kept[:-1], (0, len(spelled) - len(words.counts)))
    trained = train_skipgram(walks, visits, settings, seed, task.training(), subwords=subwords(spelled))
    if rank:
        return None
    write_vectors(task.file("vectors.vec"), spelled, trained.vectors)
    return task.file("vectors.vec")


def schedule(words: int) -> tuple[int, int]:
    """How many passes to make, and how often a word must occur."""
    return int(np.clip(_WORDS_READ // words, 1, _MOST_PASSES)), int(np.clip(words // 500_000, 1, 5))


def _as_word(term: str) -> str:
    return term.lower().replace(" ", "_").replace("-", "_")


def subwords(words: Sequence[str]) -> Array:
    """(words, _PARTS): each one's own row, and those of its runs of letters with the lowest hashes.

    A few of them train several times faster than all, and similar words still choose the same.
    """
    parts = np.empty((len(words), _PARTS), np.int64)
    for row, word in enumerate(words):
        marked = f"<{word}>"
        runs = (marked[at : at + length] for length in _LENGTHS for at in range(len(marked) - length + 1))
        hashes = sorted({zlib.crc32(run.encode()) for run in runs})[: _PARTS - 1]
        parts[row] = [row] * (_PARTS - len(hashes)) + [len(words) + each % _BUCKETS for each in hashes]
    return parts


def _covered(starts: Array, ends: Array, size: int) -> Array:
    return (np.bincount(starts, minlength=size + 1) - np.bincount(ends, minlength=size + 1)).cumsum()[
        :size
    ] > 0


def _plain_words(text: str, tokens: Tokens, matcher: Matcher) -> str:
    """In lower case and without signs. The longest phrases' words are joined by underscores."""
    codes = np.frombuffer(text.encode("utf-32-le"), "<u4")
    _, starts, ends = matcher(tokens)
    order = np.lexsort((-ends, starts))
    starts, ends = starts[order], ends[order]
    is_free = starts >= np.maximum.accumulate(np.concatenate([[0], ends]))[:-1]
    in_phrase = _covered(tokens.starts[starts[is_free]], tokens.ends[ends[is_free] - 1], len(codes))
    is_word = tokens.shapes >= NUMBER
    is_kept = _covered(tokens.starts[is_word], tokens.ends[is_word], len(codes)) | (codes == ord("\n"))
    plain = np.where(is_kept, codes, np.where(in_phrase, ord("_"), ord(" ")))
    return plain.astype("<u4").tobytes().decode("utf-32-le").lower()
