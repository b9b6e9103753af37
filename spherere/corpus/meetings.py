"""Where two terms meet in a sentence, and the patterns of the words around them.

A count's *code* is 64 bits: the two terms' numbers, the lower first; a pattern; and whether the
higher-numbered term comes first in the sentence.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from spherere.corpus.cues import ANYWHERE, Cue, Frames
from spherere.corpus.matching import Mentions
from spherere.corpus.tokens import Tokens, word_hashes
from spherere.method.arrays import Array

TERM_BITS, PATTERN_BITS = 20, 24
# The patterns that every model reads. A term's own frequency is its count of FAR with itself.
FAR, NEAR, ADJACENT, SAME, NARROWER, BROADER, FIXED_PATTERNS = range(7)
WINDOW = 6  # the most tokens between two terms that are NEAR
_FARTHEST, _MOST_PATTERNS = 50, 7 + WINDOW
_MIX = np.uint64(0x9E3779B97F4A7C15)
_NO_CUE = int(Cue.NONE)


class Meetings(NamedTuple):
    firsts: Array  # places among the mentions
    seconds: Array
    cues: Array


def pair_numbers(terms: Array, others: Array) -> Array:
    """The same for both orders."""
    return np.minimum(terms, others).astype(np.uint64) << TERM_BITS | np.maximum(terms, others).astype(
        np.uint64
    )


def pair_ends(pairs: Array) -> tuple[Array, Array]:
    return (pairs >> TERM_BITS).astype(np.int32), (pairs & (2**TERM_BITS - 1)).astype(np.int32)


def cue_pattern(cues: Array) -> Array:
    return cues + (SAME - Cue.SAME)


def empty_filter(pairs: int) -> Array:
    """A Bloom filter, of 32 bits a pair or more up to 256 MB. A false hit only counts in vain."""
    return np.zeros(2 ** int(np.clip(np.ceil(np.log2(pairs / 2 + 1)), 14, 25)), np.uint64)


@njit(cache=True)
def _bits(pair: np.uint64, size: int) -> tuple[np.int64, np.uint64]:
    """A word of the filter, and three bits of that."""
    mixed = pair * _MIX
    mixed, bits = (mixed ^ (mixed >> np.uint64(32))) * _MIX, np.uint64(0)
    for shift in (46, 52, 58):
        bits |= np.uint64(1) << (mixed >> np.uint64(shift) & np.uint64(63))
    return np.int64(mixed >> np.uint64(21)) & (size - 1), bits


@njit(cache=True)
def add_to_filter(wanted: Array, pairs: Array) -> None:
    for pair in pairs:
        place, bits = _bits(pair, len(wanted))
        wanted[place] |= bits


def find_meetings(tokens: Tokens, mentions: Mentions, frames: Frames, wanted: Array | None) -> Meetings:
    """Those of the `wanted` pairs. Without a filter, those of any two terms that are near or have a cue."""
    wanted = np.zeros(0, np.uint64) if wanted is None else wanted
    found, arguments = (
        np.empty((3, 4 * len(mentions.terms)), np.int32),
        (tokens.sentences, *mentions, *frames[:4], wanted),
    )
    if (count := _meet(*arguments, found)) > found.shape[1]:
        _meet(*arguments, found := np.empty((3, count), np.int32))
    return Meetings(*found[:, :count])


@njit(cache=True)
def _fits(framed: int, start: int) -> bool:
    return (framed == ANYWHERE) | (framed == start)


@njit(cache=True)
def _meet(
    sentences: Array,
    terms: Array,
    starts: Array,
    ends: Array,
    cues: Array,
    first_starts: Array,
    first_ends: Array,
    second_starts: Array,
    wanted: Array,
    found: Array,
) -> int:
    """Fills `found` as far as it goes, and returns how many there are."""
    count = 0
    for second in range(len(terms)):
        start, end = starts[second], ends[second]
        is_framed = cues[end] != _NO_CUE and _fits(second_starts[end], start)
        reach = _FARTHEST if is_framed or len(wanted) else WINDOW
        for first in range(second - 1, -1, -1):
            gap = start - ends[first]
            if gap > reach or sentences[ends[first] - 1] < sentences[start]:
                break
            if gap < 0 or terms[first] == terms[second]:
                continue
            has_cue = is_framed and first_ends[end] == ends[first] and _fits(first_starts[end], starts[first])
            if len(wanted):
                low, high = min(terms[first], terms[second]), max(terms[first], terms[second])
                place, bits = _bits(np.uint64(np.int64(low) << TERM_BITS | high), len(wanted))
                if wanted[place] & bits != bits:
                    continue
            elif gap > WINDOW and not has_cue:
                continue
            if count < found.shape[1]:
                found[0, count], found[1, count], found[2, count] = first, second, cues[end] * has_cue
            count += 1
    return count


def pattern_codes(tokens: Tokens, mentions: Mentions, meetings: Meetings, *, with_words: bool) -> Array:
    """A code for each pattern of each meeting, and for each mention."""
    firsts, seconds = mentions.terms[meetings.firsts], mentions.terms[meetings.seconds]
    stems = pair_numbers(firsts, seconds) << PATTERN_BITS | (firsts > seconds)
    starts, ends = mentions.ends[meetings.firsts], mentions.starts[meetings.seconds]
    distances = np.select([ends == starts, ends - starts <= WINDOW], [ADJACENT, NEAR], FAR)
    cued, near = meetings.cues != Cue.NONE, (distances == NEAR) & with_words
    lefts, comma = mentions.starts[meetings.firsts[near]], word_hashes((",",))[0]
    return np.concatenate([
        pair_numbers(mentions.terms, mentions.terms) << PATTERN_BITS,
        stems | distances.astype(np.uint64) << 1,
        stems[cued] | cue_pattern(meetings.cues[cued]).astype(np.uint64) << 1,
        _word_patterns(tokens.hashes, stems[near], lefts, starts[near], ends[near], comma),
    ])  # fmt: skip


@njit(cache=True)
def _pattern(kind: int, words: Array, before: np.uint64) -> np.uint64:
    state = np.uint64(kind + 1) * _MIX + before
    for word in words:
        state = (state ^ (state >> np.uint64(32)) ^ word) * _MIX
    return max(state >> np.uint64(65 - PATTERN_BITS), np.uint64(FIXED_PATTERNS)) << np.uint64(1)


@njit(cache=True)
def _word_patterns(
    hashes: Array, stems: Array, lefts: Array, starts: Array, ends: Array, comma: np.uint64
) -> Array:
    codes, count, none = np.empty(len(stems) * _MOST_PATTERNS, np.uint64), 0, np.uint64(0)
    for at in range(len(stems)):
        between = hashes[starts[at] : ends[at]]
        between = between[1:] if len(between) > 1 and between[0] == comma else between
        first = count
        if len(between) <= 4:
            codes[count], count = _pattern(0, between, none), count + 1
        if len(between) <= 2:  # as in "from X to Y"; before the first token comes the last, a line's end
            codes[count], count = _pattern(1, between, hashes[lefts[at] - 1]), count + 1
        if len(between) > 2:
            codes[count], codes[count + 1] = _pattern(2, between[:2], none), _pattern(3, between[-2:], none)
            count += 2
        for word in range(len(between)):
            codes[count], count = _pattern(4, between[word : word + 1], none), count + 1
        codes[first:count] |= stems[at]
    return codes[:count]
