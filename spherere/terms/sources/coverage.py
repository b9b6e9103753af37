"""Stops a job in which too few terms have a vector, and says why that may be."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spherere.errors import InputError
from spherere.method.arrays import Array
from spherere.storage.settings import Input
from spherere.storage.terms import normalise
from spherere.terms.sources.source import Source

_FEW_TERMS = 20  # too few to tell low coverage from bad luck
# dog_NOUN, dog|NOUN, dog/NN, dog_noun, dog-n, dog.n.01, dog#n#1
_TAGGED = re.compile(
    r".([_|/#:]([A-Z]{1,5}\$?|noun|verb|adj|adv)|[-_.|/][nvjar]|\.[nvasr]\.\d\d|#[nvasr](#\d+)?)$"
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Coverage:
    terms: int
    missing: int
    examples: list[str]


def coverage_of(terms: Sequence[str], by_source: Sequence[Array]) -> Coverage:
    missing = np.flatnonzero(~np.any([vectors.any(axis=1) for vectors in by_source], axis=0))
    return Coverage(len(terms), len(missing), [terms[row] for row in missing[:5]])


def checked_coverage(
    shards: Sequence[Coverage],
    sources: Sequence[Source],
    kind: str,
    least: float,
    known: int = 0,
    effect: str = "Their pairs are marked missing_vector and undecided.",
) -> Coverage:
    """Of all the shards together. `known` terms were not looked up."""
    terms, missing = sum(shard.terms for shard in shards), sum(shard.missing for shard in shards)
    examples = [term for shard in shards for term in shard.examples][:20]
    shown = ", ".join(map(repr, examples[:5]))
    message = f"{missing:,} of {terms:,} {kind} terms have no vector, such as {shown}"
    total = terms + known
    if total - missing < least * total and (total >= _FEW_TERMS or kind == "labelled"):
        cause = _likely_cause(sources, examples)
        raise InputError(f"{message}. {cause} To go on regardless, lower terms.min_coverage.")
    if missing:
        log.warning("%s. %s", message, effect)
    return Coverage(terms, missing, examples)


def _likely_cause(sources: Sequence[Source], examples: Sequence[str]) -> str:
    for source in sources:
        words = source.examples()
        tagged = list(filter(_TAGGED.search, words))
        if 2 * len(tagged) > len(words):
            return (
                f"The words of {source.name} are tagged with a part of speech, as in {tagged[0]!r}: tag the "
                "terms in the same way and leave out --strip-suffix, or give untagged vectors with --vectors."
            )
    if 2 * sum(normalise(term, Input(strip_suffix=True)) != term for term in examples) > len(examples):
        return "They end in a part of speech or a sense number: use --strip-suffix."
    if 2 * sum(term.isdigit() for term in examples) > len(examples):
        return "They look like ids, so the terms may be in other columns: use --columns."
    return "The vectors may be of another language or field: give others with --vectors."
