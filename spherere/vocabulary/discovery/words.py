"""What the words of labels and definitions show: which labels they hold, and how alike they are spelled."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest

import numpy as np

from spherere.corpus.tokens import UNSPACED
from spherere.vocabulary.discovery.catalogue import Catalogue
from spherere.vocabulary.discovery.tables import Sparse, indicators, scaled, sparse

Words = tuple[str, ...]

# A character of a script without spaces stands for a word. Other scripts keep their combining marks.
_WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0dff])+")
_ENDING = re.compile(r"(?<=...)(ies|es|s|y|e)$")
_MOST_SENSES = 8
_DEFINITION_WORDS, _COPULA_WITHIN = 60, 25
# In another language these find nothing, and what is named first in a definition still counts most.
_COPULAS = {"is", "are", "refer", "was", "wer", "mean"}
_AFTER_A_GENUS = {"that", "which", "with", "mad", "from", "for", "and", "used", "concerned"}

# Where a label may stand in an entry's own label, and in its definition.
IN_LABEL = ("end", "start", "inside", "suffix")
IN_DEFINITION = ("named", "early", "genus")


@lru_cache(maxsize=2**17)
def _stem(word: str) -> str:
    return _ENDING.sub("", word)


def words_of(text: str) -> Words:
    return tuple(map(_stem, _WORD.findall(text.casefold())))


def word_tables(catalogue: Catalogue) -> dict[str, Sparse]:
    """By name, tables with a row for each label or each entry."""
    texts = catalogue.labels[:]
    labels = list(map(words_of, texts))
    definitions = [words_of(text)[:_DEFINITION_WORDS] for text in catalogue.definitions[:]]
    glosses = [label + definition for label, definition in zip(labels, definitions, strict=False)]
    words = _weighted(indicators(labels + glosses))
    return _mentions(labels, definitions, catalogue.owners.tolist()) | {
        "words": words[: len(labels)],
        "gloss words": words[len(labels) :],
        "letters": _weighted(indicators([list(_letter_runs(label)) for label in labels])),
        "last word": indicators([label[-1:] for label in labels]),
        "first word": indicators([label[:1] for label in labels]),
        "last letters": indicators([[text.casefold()[-4:]] for text in texts]),
        # Labels that differ only in endings, spacing or the order of their words share a column.
        "variants": indicators([{"".join(label), "".join(sorted(label))} - {""} for label in labels]),
        "initials": indicators([_initials(text) for text in texts]),
    }


def is_acronym(label: str) -> bool:
    return " " not in label and sum(map(str.isupper, label)) > max(1, len(label) / 2)


def _initials(label: str) -> set[str]:
    if is_acronym(label):
        return {"".join(filter(str.isupper, label)).casefold()}
    words = _WORD.findall(label.casefold())
    spellings = ("".join(word[0] for word in words if len(word) > least) for least in (0, 3))
    return {initials for initials in spellings if len(initials) > 1}


def _letter_runs(label: Words) -> Iterator[str]:
    for word in label:
        padded = f" {word} "
        yield from (padded[at : at + 3] for at in range(len(word)))


def _weighted(counts: Sparse) -> Sparse:
    """TF-IDF, at unit length."""
    rarity = np.log((1 + counts.shape[0]) / (1 + np.bincount(counts.indices, minlength=counts.shape[1]))) + 1
    weights = scaled(counts.sqrt(), columns=rarity)
    return scaled(weights, 1 / np.sqrt(weights.power(2).sum(axis=1) + 1e-9))


def _mentions(labels: Sequence[Words], definitions: Sequence[Words], owners: list[int]) -> dict[str, Sparse]:
    """(labels, entries) for each place in which a label, or its definition, may name another entry."""
    senses: dict[Words, list[int]] = defaultdict(list)
    for label, owner in zip(labels, owners, strict=True):
        if len(senses[label]) < _MOST_SENSES:
            senses[label].append(owner)
    beginnings = {label[:length] for label in senses for length in range(1, len(label) + 1)}

    def spans(words: Words) -> Iterator[tuple[int, int, int]]:
        for start in range(len(words)):
            stop = start + 1
            while stop <= len(words) and words[start:stop] in beginnings:
                yield from ((start, stop, entry) for entry in senses.get(words[start:stop], ()))
                stop += 1

    found: dict[str, dict[tuple[int, int], float]] = {place: {} for place in IN_LABEL + IN_DEFINITION}
    for row, (label, definition) in enumerate(zip_longest(labels, definitions, fillvalue=())):
        for start, stop, other in spans(label):
            if stop - start < len(label):
                place = "end" if stop == len(label) else "inside" if start else "start"
                found[place][row, other] = 0.5 + (stop - start) / len(label)
        for last in label[-1:]:  # the head of a closed compound
            for start in range(2, min(len(last) - 2, 30)):
                found["suffix"] |= {(row, other): 1 for other in senses.get((last[start:],), ())}
        copula = next((at for at, word in enumerate(definition[:_COPULA_WITHIN]) if word in _COPULAS), -1)
        for start, stop, other in spans(definition):
            found["named"][row, other] = 1
            if start > copula:
                earliness, following = 4 / (3 + start - copula), "".join(definition[stop : stop + 1])
                found["early"].setdefault((row, other), earliness)
                if len(following) <= 2 or following in _AFTER_A_GENUS:
                    found["genus"].setdefault((row, other), earliness)
    return {place: _without_self(cells, owners, len(definitions)) for place, cells in found.items()}


def _without_self(cells: dict[tuple[int, int], float], owners: list[int], size: int) -> Sparse:
    rows, columns = np.array(list(cells), np.int32).reshape(-1, 2).T
    others = np.array(owners)[rows] != columns
    return sparse(rows[others], columns[others], (len(owners), size), np.array(list(cells.values()))[others])
