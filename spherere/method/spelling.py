"""What two terms' spellings share: head words, affixes and character trigrams, in any script."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from spherere.method.arrays import Array

SPACE = 32
COLUMNS = 18


def code_points(terms: Sequence[str]) -> tuple[Array, Array]:
    """Case-folded terms as one array of code points, and where each term starts in it."""
    folded = list(map(str.casefold, terms))
    starts = np.cumsum([0, *map(len, folded)])
    return np.frombuffer("".join(folded).replace("-", " ").encode("utf-32-le"), np.uint32).copy(), starts


@njit(cache=True)
def _shared_start(x: Array, y: Array) -> tuple[int, int]:
    """How many characters, and how many whole words, two terms begin with in common."""
    length = words = 0
    while length < min(len(x), len(y)) and x[length] == y[length]:
        words += x[length] == SPACE
        length += 1
    x_ends = length == len(x) or x[length] == SPACE
    y_ends = length == len(y) or y[length] == SPACE
    return length, words + (length > 0 and x_ends and y_ends)


@njit(cache=True)
def _trigram_share(x: Array, y: Array) -> float:
    """The share of x's trigrams that y holds too."""
    found = 0
    for i in range(len(x) - 2):
        for j in range(len(y) - 2):
            if x[i] == y[j] and x[i + 1] == y[j + 1] and x[i + 2] == y[j + 2]:
                found += 1
                break
    return found / max(len(x) - 2, 1)


@njit(cache=True)
def spelling_features(characters: Array, starts: Array, subjects: Array, objects: Array) -> Array:
    """(n, COLUMNS). Both ends are compared, since a head comes last in English, first in French."""
    features = np.zeros((len(subjects), COLUMNS), np.float32)
    for row in range(len(subjects)):
        x = characters[starts[subjects[row]] : starts[subjects[row] + 1]]
        y = characters[starts[objects[row]] : starts[objects[row] + 1]]
        out = features[row]
        for end, (length, words) in enumerate((_shared_start(x, y), _shared_start(x[::-1], y[::-1]))):
            out[5 * end] = length / max(len(x), 1)
            out[5 * end + 1] = length / max(len(y), 1)
            out[5 * end + 2] = length == len(x)
            out[5 * end + 3] = length == len(y)
            out[5 * end + 4] = words > 0
        for side, (term, other) in enumerate(((x, y), (y, x))):
            spaces = 0
            for character in term:
                spaces += character == SPACE
            out[10 + 4 * side] = _trigram_share(term, other)
            out[11 + 4 * side] = np.log1p(len(term)) / 2
            out[12 + 4 * side] = np.log1p(spaces)
            out[13 + 4 * side] = len(term) > len(other)
    return features
