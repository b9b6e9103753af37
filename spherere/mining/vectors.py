"""fastText vectors of a corpus's words and mined phrases, trained by gensim."""

import math
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
lazy from gensim.models.fasttext import FastText, save_facebook_model

from spherere.corpus.matching import Forms, Matcher
from spherere.corpus.pieces import Piece
from spherere.corpus.tokens import NUMBER, Tokens, tokenise
from spherere.method.arrays import Array
from spherere.mining.ranking import Candidates
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Stored
from spherere.storage.location import Location, scratch_folder

_MOST_CHARACTERS = 300_000_000  # about 50M words; of a larger corpus, evenly spread pieces are read
_WORDS_READ, _MOST_PASSES = 5_000_000, 20  # a small corpus is passed over several times
_BUCKETS, _MOST_WORDS = 100_000, 200_000


def sampled(pieces: Sequence[Piece]) -> Sequence[Piece]:
    return pieces[:: math.ceil(sum(piece.characters for piece in pieces) / _MOST_CHARACTERS)]


@stage("Training the term vectors")
def train_vectors(
    task: Task, pieces: Sequence[Piece], terms: Stored[Candidates], language: str, dimension: int, seed: int
) -> Location:
    phrases = [term for term in terms.load().terms[:] if " " in term or "-" in term]
    matcher, words = Matcher(Forms.of(phrases, np.arange(len(phrases)), language)), 0
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
        with (file := Path(folder, "words.txt")).open("w", encoding="utf-8") as stream:
            for batch in (*piece.batches() for piece in pieces):
                tokens = tokenise(text := batch.joined())
                stream.write(_plain_words(text, tokens, matcher))
                words += int(np.sum(tokens.shapes >= NUMBER))
        model = FastText(
            corpus_file=str(file),
            sg=1,
            vector_size=dimension,
            epochs=int(np.clip(_WORDS_READ // max(words, 1), 1, _MOST_PASSES)),
            min_count=int(np.clip(words // 500_000, 1, 5)),
            max_final_vocab=_MOST_WORDS,
            sample=1e-4,
            alpha=0.05,
            bucket=_BUCKETS,
            workers=torch.get_num_threads(),
            seed=seed,
        )
    with task.file("vectors.bin").create() as binary:
        save_facebook_model(model, binary)
    return task.file("vectors.bin")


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
