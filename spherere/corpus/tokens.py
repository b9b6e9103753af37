"""Cuts text into tokens and sentences. Terms are cut by the same rules, so that they are found."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from spherere.method.arrays import Array

# Thai and Lao, Burmese, Khmer, kana and Han: each character stands for a word.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"

# The kinds of character.
_SPACE, _SILENT, _LOWER, _UPPER, _DIGIT, _UNSPACED, _SIGN, _STOP, _BREAK = range(9)
# A token's shape.
SIGN, NUMBER, WORD, CAPITALISED, CAPITALS, CHARACTER = range(6)

_AS_SPACE = '-‐‑_"“”„«»*`'  # so "X-ray" is "X ray", and a quoted or starred word is the word
_ABBREVIATIONS = ("mr", "mrs", "ms", "dr", "prof", "st", "mt", "vs", "cf", "fig", "no", "al", "ca", "approx")
_CITING = ("[", ":")  # as in "the end.[12] The next"
_PLANE = 0x10000
_START, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x9E3779B97F4A7C15)


class Tokens(NamedTuple):
    hashes: Array  # whatever the case
    starts: Array  # in characters
    ends: Array
    shapes: Array
    sentences: Array  # the number of each token's sentence


@cache
def _tables() -> tuple[Array, Array]:
    """Each character's kind, and the character that it is read as."""
    kinds, folded = np.full(_PLANE, _SIGN, np.uint8), np.arange(_PLANE, dtype=np.uint32)
    by_category = {"Lu": _UPPER, "Lt": _UPPER, "Cf": _SILENT, "L": _LOWER, "M": _LOWER, "N": _DIGIT}
    for code in range(_PLANE):
        character = chr(code)
        category = unicodedata.category(character)
        kinds[code] = (
            _SPACE
            if character.isspace()
            else by_category.get(category) or by_category.get(category[0], _SIGN)
        )
        if len(plain := unicodedata.normalize("NFKC", character).casefold()) == 1:
            folded[code] = min(ord(plain), _PLANE)
    for first, _, last in zip(*[iter(UNSPACED)] * 3, strict=True):
        kinds[ord(first) : ord(last) + 1] = _UNSPACED
    for characters, kind in ((_AS_SPACE, _SPACE), (".!?", _STOP), ("\n。！？।", _BREAK)):
        kinds[list(map(ord, characters))] = kind
    folded[ord("’")] = ord("'")
    return kinds, folded


def _cut(text: str) -> tuple[Array, Array, Array, Array, Array]:
    return _tokens(np.frombuffer(text.encode("utf-32-le"), np.uint32), *_tables())


def tokenise(text: str) -> Tokens:
    """A line's end is a token, and ends its sentence."""
    hashes, starts, ends, shapes, kinds = _cut(text)
    is_last = kinds == _BREAK
    stops = np.flatnonzero(kinds[1:-1] == _STOP) + 1
    is_initial = (ends[stops - 1] - starts[stops - 1] == 1) & (shapes[stops - 1] >= WORD)
    is_short = is_initial | np.isin(hashes[stops - 1], word_hashes(_ABBREVIATIONS))
    is_apart = (starts[stops + 1] > ends[stops]) | np.isin(hashes[stops + 1], word_hashes(_CITING))
    is_last[stops] = is_apart & (shapes[stops + 1] != WORD) & ~is_short
    return Tokens(hashes, starts, ends, shapes, np.cumsum(is_last, dtype=np.int32) - is_last)


@cache
def word_hashes(words: tuple[str, ...]) -> Array:
    """Of texts that are one token each."""
    return _cut(" ".join(words))[0]


def phrase_hashes(phrases: Sequence[str]) -> tuple[Array, Array]:
    """The phrases' tokens in a row, and the number of each one's phrase."""
    hashes, starts, *_ = _cut(" ".join(phrases))
    lengths = np.fromiter(map(len, phrases), np.int64, len(phrases))
    return hashes, np.searchsorted(np.cumsum(lengths + 1), starts, "right")


def places_among(hashes: Array, known: Array) -> Array:
    """Each hash's place among the known ones, or one past their last."""
    return pc.index_in(pa.array(hashes), pa.array(known)).fill_null(len(known)).to_numpy()


@njit(cache=True)
def _tokens(codes: Array, kind_of: Array, folded: Array) -> tuple[Array, Array, Array, Array, Array]:
    size = len(codes)
    hashes, starts, ends = np.empty(size, np.uint64), np.empty(size, np.int32), np.empty(size, np.int32)
    shapes, kinds = np.empty(size, np.uint8), np.empty(size, np.uint8)
    count = at = 0
    while at < size:
        code, start = codes[at], at
        kind = kind_of[code] if code < _PLANE else _UNSPACED
        if kind <= _SILENT:
            at += 1
            continue
        state, lower, upper = _START, 0, 0
        if kind >= _UNSPACED:
            plain = folded[code] if code < _PLANE else code
            state, at = (state ^ np.uint64(plain)) * _PRIME, at + 1
            shapes[count] = CHARACTER if kind == _UNSPACED else SIGN
        else:
            while at < size and codes[at] < _PLANE:
                own = kind_of[codes[at]]
                if own == _SPACE or own > _DIGIT:
                    break
                if own != _SILENT:
                    state = (state ^ (state >> np.uint64(32)) ^ np.uint64(folded[codes[at]])) * _PRIME
                lower, upper, at = lower + (own == _LOWER), upper + (own == _UPPER), at + 1
            if upper > 1 and lower <= 1:
                shapes[count] = CAPITALS
            elif kind == _UPPER:
                shapes[count] = CAPITALISED
            else:
                shapes[count] = WORD if lower + upper > 0 else NUMBER
        hashes[count], starts[count], ends[count], kinds[count] = state, start, at, kind
        count += 1
    return hashes[:count], starts[:count], ends[:count], shapes[:count], kinds[:count]
