"""Dependency paths between two terms, from the sentences that a scan quoted. They need spaCy."""

import importlib.util
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
lazy import spacy

from spherere.corpus.counts import Statistics
from spherere.corpus.cues import find_frames
from spherere.corpus.matching import Matcher
from spherere.corpus.meetings import find_meetings
from spherere.corpus.quotes import Quotes
from spherere.corpus.tokens import tokenise
from spherere.errors import InputError, missing_extra
from spherere.method.arrays import Array
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.terms import Texts

MOST_EDGES = 4
BETWEEN_NODES, WITHIN_A_NODE = "\n", "\t"  # a node is a lemma, a part of speech, a dependency and a direction
_SENTENCES_PER_TASK = 2000


@dataclass(frozen=True)
class Parsed(Artifact):
    """A row for each path from a term, X, to another, Y. The next row is the same path from Y to X."""

    terms: Array
    paths: Texts
    # A row for each word that a term governs or depends on.
    governors: Array
    dependencies: Texts
    lemmas: Texts


@dataclass(frozen=True)
class Sentences(Artifact):
    texts: Texts


def check_parser(model: str) -> None:
    if not importlib.util.find_spec("spacy"):
        raise missing_extra("Finding dependency paths", "paths")
    _parser(model)


@cache
def _parser(model: str) -> Any:
    try:
        return spacy.load(model, exclude=["ner"])
    except OSError:
        raise InputError(
            f"corpus.parser: spaCy finds no model {model}. Install it with `python -m spacy download "
            "en_core_web_sm`, or name a model's folder."
        ) from None


def parse(runner: Runner, statistics: Statistics, model: str) -> list[Stored[Parsed]]:
    sentences, count = runner.one(list_sentences, statistics)
    return runner.map(parse_sentences, range(0, count, _SENTENCES_PER_TASK), sentences, statistics, model)


@stage("Listing the sentences to parse")
def list_sentences(task: Task, statistics: Statistics) -> tuple[Stored[Sentences], int]:
    quotes = Quotes.joined([shard.quotes for shard in statistics.open().shards])
    distinct = quotes.sentences.strings.filter(pa.array(~quotes.are_definitions)).unique().sort()
    return task.save(Sentences(Texts(distinct))), len(distinct)


@stage("Parsing the sentences")
def parse_sentences(
    task: Task, start: int, stored: Stored[Sentences], statistics: Statistics, model: str
) -> Stored[Parsed]:
    sentences, query = stored.load().texts[start : start + _SENTENCES_PER_TASK], statistics.query.load()
    tokens = tokenise("\n".join(sentences) + "\n")
    mentions = Matcher(query.forms)(tokens)
    meetings = find_meetings(tokens, mentions, find_frames(tokens), query.wanted)
    documents, offsets = (
        list(_parser(model).pipe(sentences)),
        np.cumsum([0, *(len(each) + 1 for each in sentences)]),
    )

    @cache
    def head(mention: int) -> Any:
        first, last = tokens.starts[mentions.starts[mention]], tokens.ends[mentions.ends[mention] - 1]
        at = np.searchsorted(offsets, first, "right") - 1
        return documents[at].char_span(first - offsets[at], last - offsets[at], alignment_mode="expand").root

    terms, paths = list[int](), list[str]()
    for x, y in zip(meetings.firsts.tolist(), meetings.seconds.tolist(), strict=True):
        for both_ways in zip(paths_between(head(x), head(y)), paths_between(head(y), head(x)), strict=True):
            terms += [mentions.terms[x], mentions.terms[y]]
            paths += both_ways
    links = [(mentions.terms[at], *link) for at in range(len(mentions.terms)) for link in _links(head(at))]
    governors, dependencies, lemmas = zip(*links, strict=True) if links else ((), (), ())
    return task.save(
        Parsed(
            np.array(terms, np.int32),
            Texts(paths),
            np.array(governors, np.int32),
            Texts(dependencies),
            Texts(lemmas),
        )
    )


def _links(word: Any) -> Iterator[tuple[str, str]]:
    yield from ((child.dep_, child.lemma_.lower()) for child in word.children if not child.is_punct)
    if word.head.i != word.i:
        yield f"{word.dep_} of", word.head.lemma_.lower()


def paths_between(x: Any, y: Any) -> list[str]:
    """The path between two of spaCy's tokens, and that with each satellite: an end's outer dependent."""
    up, down = [x, *x.ancestors], [y, *y.ancestors]
    top = next((word for word in up if word in down), None)
    if top is None or x == y or up.index(top) + down.index(top) > MOST_EDGES:
        return []
    way = [*((word, "up") for word in up[: up.index(top)]), (top, "top")]
    way += [(word, "down") for word in reversed(down[: down.index(top)])]

    def spelled(steps: Sequence[tuple[Any, str]]) -> str:
        return BETWEEN_NODES.join(
            WITHIN_A_NODE.join(
                [{x: "X", y: "Y"}.get(word, word.lemma_.lower().strip()), word.pos_, word.dep_, step]
            )
            for word, step in steps
        )

    first, last = sorted([x, y], key=lambda word: word.i)
    found = [spelled(way)]
    for end, outer in ((first, list(first.lefts)[:1]), (last, list(last.rights)[-1:])):
        for satellite in ((word, "beside") for word in outer if not word.is_punct):
            found.append(spelled([satellite, *way] if end == x else [*way, satellite]))
    return found
