"""Counts a corpus's noun phrases: runs of content words between an article or a preposition and any other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import wordfreq

from spherere.corpus.counts import shards_of
from spherere.corpus.grammar import CONTENT, FUNCTION_WORDS, symbol_of, symbols
from spherere.corpus.pieces import Piece
from spherere.corpus.tokens import CHARACTER, NUMBER, WORD, tokenise
from spherere.errors import InputError
from spherere.method.arrays import Array
from spherere.stages.cluster import Shuffle
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.terms import Texts, term_keys

_OPENERS = """a an the any of in as including other its their this these each every
    by with from for on at into between through"""
_LONGEST, _LONGEST_SPELLING = 4, 60
_NOT_IN_A_TERM = r'["“”„«»*`_\t]| -|- |--|  '
_COMMONEST_WORDS = 150  # of a language, which stand in for its function words
_PIECES_PER_TASK, _MOST_KEPT = 8, 300_000


@dataclass(frozen=True)
class Phrases(Artifact):
    spellings: Texts
    counts: Array

    def take(self, rows: Array) -> Phrases:
        return Phrases(Texts(self.spellings.strings.take(rows)), self.counts[rows])

    @classmethod
    def summed(cls, parts: Sequence[Phrases]) -> Phrases:
        """The commonest first."""
        tables = [pa.table({"spelling": part.spellings.strings, "count": part.counts}) for part in parts]
        sums = pa.concat_tables(tables).group_by("spelling", use_threads=False).aggregate([("count", "sum")])
        sums = sums.sort_by([("count_sum", "descending"), ("spelling", "ascending")])
        return cls(Texts(sums["spelling"].combine_chunks()), sums["count_sum"].to_numpy())


def check_language(language: str) -> None:
    if language in ("zh", "ja") or language not in wordfreq.available_languages():
        known = ", ".join(sorted(wordfreq.available_languages().keys() - {"zh", "ja"}))
        raise InputError(f"--language {language}: `mine` reads {known}.")


def function_words(language: str) -> tuple[str, ...]:
    if language == "en":
        return FUNCTION_WORDS
    return tuple(word for word in wordfreq.top_n_list(language, _COMMONEST_WORDS) if word.isalpha())


@stage("Counting the noun phrases")
def count_phrases(task: Task, piece: Piece, language: str) -> Stored[Phrases]:
    spellings, stops, unspaced = list[str](), function_words(language), 0
    openers = [ord(symbol_of(word)) for word in _OPENERS.split()]
    for batch in piece.batches():
        tokens = tokenise(text := batch.joined())
        codes = np.frombuffer(symbols(tokens, stops).encode("utf-16-le"), "<u2")
        is_content = (codes == ord(CONTENT)) & (tokens.shapes != CHARACTER)
        unspaced += np.sum(tokens.shapes == CHARACTER) - 2 * np.sum(is_content)
        starts, ends = np.flatnonzero(np.diff(is_content, prepend=False, append=False)).reshape(-1, 2).T
        is_opened = (
            np.isin(codes[starts - 1], openers) if language == "en" else tokens.shapes[starts - 1] >= WORD
        )
        first, last = tokens.starts[starts], tokens.ends[ends - 1]
        kept = (
            is_opened & (ends - starts <= _LONGEST) & (last - first > 1) & (last - first <= _LONGEST_SPELLING)
        )
        kept &= tokens.shapes[ends] != NUMBER  # as in "NGC 224"
        spellings += [
            text[start:end] for start, end in zip(first[kept].tolist(), last[kept].tolist(), strict=True)
        ]
    if unspaced > 0:
        source = next(piece.batches()).passages["source"][0]
        raise InputError(
            f"{source}: is mostly in a script without spaces, in which `mine` cannot find terms."
        )
    found = pa.array(spellings, pa.large_string())
    counted = found.filter(pc.invert(pc.match_substring_regex(found, _NOT_IN_A_TERM))).value_counts()
    return task.save(Phrases(Texts(counted.field("values")), counted.field("counts").to_numpy()))


@dataclass(frozen=True)
class PhrasesBySpelling(Shuffle[Phrases, list[Phrases]]):
    counted: Sequence[Stored[Phrases]]

    @property
    def senders(self) -> int:
        return len(self.counted)

    @property
    def blocks(self) -> int:
        return -(-len(self.counted) // _PIECES_PER_TASK)

    def send(self, sender: int) -> Iterator[tuple[int, Phrases]]:
        phrases = self.counted[sender].load()
        return enumerate(map(phrases.take, shards_of(term_keys(phrases.spellings.strings), self.blocks)))

    def gather(self, block: int, messages: list[Phrases]) -> list[Phrases]:
        return messages


@stage("Summing the noun phrases")
def sum_phrases(task: Task, parts: list[Phrases]) -> Stored[Phrases]:
    """One task ranks them all, so only the commonest go on."""
    phrases = Phrases.summed(parts)
    return task.save(phrases.take(np.arange(min(len(phrases.counts), _MOST_KEPT // task.blocks))))
