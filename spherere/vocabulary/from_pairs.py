"""A sheet of labelled pairs as concepts and their links."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spherere.config import Config
from spherere.errors import InputError
from spherere.method.arrays import Array
from spherere.storage.labelled import Labels, find_labels, label_key
from spherere.storage.terms import encode_terms
from spherere.storage.vocabularies.concepts import Link, Property, Vocabulary, Wording
from spherere.storage.vocabularies.drafts import Draft
from spherere.vocabulary.directions import (
    PREFERRED_FIRST,
    PREFERRED_SECOND,
    Directions,
    find_directions,
    is_known,
    name_of,
)
from spherere.vocabulary.synonyms import Pair, Senses, Terms, find_senses, preferred_side

Edge = tuple[int, int, int]  # two terms or concepts, and a relation

_UP = -1  # stands for every relation of the hierarchy, with the narrower end first
_FEW_SENSES = 8

log = logging.getLogger(__name__)


def sheet_vocabulary(table: pa.Table, config: Config, headed: str | None = None) -> Vocabulary:
    """`headed` is the direction that the sheet's header gives to its hierarchy."""
    source = table["file"][0].as_py()
    labels = find_labels(table, config.unrelated)
    texts, edges = _numbered(table, labels, config)
    directions = find_directions(labels, edges, config.relations, headed)
    pairs: dict[int, list[Pair]] = defaultdict(list)
    for x, y, relation in dict.fromkeys(map(tuple, edges.tolist())):
        if relation not in (labels.unrelated, -1) and x != y:
            pairs[relation].append((x, y))
    if not pairs:
        raise InputError(f"{source}: holds no related pairs.")
    pairs = dict(sorted(pairs.items(), key=lambda each: -len(each[1])))  # the commonest gives the wording
    _announce(
        source, {relation: some[0] for relation, some in pairs.items()}, texts, labels, directions, config
    )
    links = _links(pairs, directions)
    terms = _terms(links)
    sides = {
        relation: _side(labels.relations[relation], some, terms)
        for relation, some in pairs.items()
        if directions.properties[relation] == "altLabel"
    }
    labelled = [
        (pair[side], pair[1 - side]) for r, side in sides.items() if side is not None for pair in pairs[r]
    ]
    equal = [pair for relation, side in sides.items() if side is None for pair in pairs[relation]]
    senses = find_senses(labelled, equal, terms)
    vocabulary = _draft(senses, links, texts, labels, directions).finished(source, has_ids=False)
    for relation in reversed(pairs):
        name = labels.relations[relation]
        if relation in sides:
            vocabulary = replace(vocabulary, synonymy=Wording(name, sides[relation] == 0))
        elif directions.properties[relation] == "broader":
            turned = directions.directions[relation] == "broad_first"
            vocabulary = replace(vocabulary, hierarchy=Wording(name, turned))
    return vocabulary


def _numbered(table: pa.Table, labels: Labels, config: Config) -> tuple[list[str], Array]:
    """The terms in the order in which they first appear, and the pairs as (n, 3) numbers."""
    texts, _, subjects, objects = encode_terms(table["subject"], table["object"], config.input)
    ends = np.stack([subjects, objects], axis=1)
    first = np.unique(ends, return_index=True)[1]
    order = np.argsort(first)
    edges = np.column_stack([np.argsort(order)[ends], labels.numbers(table["relation"])])
    rows, sides = np.divmod(first[order], 2)
    spellings = pc.if_else(sides == 0, table["subject"].take(rows), table["object"].take(rows))
    return _as_labels(texts.take(order).to_pylist(), spellings.to_pylist()), edges


def _as_labels(terms: list[str], spellings: list[str]) -> list[str]:
    """Underscores stand for spaces, except in a sheet that mostly has spaces: there CO_2 is meant."""
    if sum(" " in each for each in spellings) <= sum("_" in each for each in spellings):
        return terms
    pairs = zip(terms, spellings, strict=True)
    return [spelling if spelling.replace("_", " ") == term else term for term, spelling in pairs]


def _announce(
    source: str,
    first: dict[int, Pair],
    texts: Sequence[str],
    labels: Labels,
    found: Directions,
    config: Config,
) -> None:
    declared = {label_key(label): relation for label, relation in config.relations.items()}
    for relation, (x, y) in first.items():
        label, way = labels.relations[relation], found.directions[relation]
        own = declared.get(label_key(label))
        if found.properties[relation] == "broader" and not (own and own.direction):
            narrow, broad, other = (x, y, "broad_first") if way == "narrow_first" else (y, x, "narrow_first")
            log.info(
                "%s: %s puts %r under %r. If that is upside down, use --set relations.%s.direction=%s",
                *(source, label, texts[narrow], texts[broad], label, other),
            )
        elif not is_known(label) and not (own and own.skos):
            log.warning(
                "%s: %s is taken for skos:related. If it is more, use --set relations.%s.skos=broader, "
                "altLabel or a full IRI",
                *(source, label, label),
            )


def _links(pairs: dict[int, list[Pair]], directions: Directions) -> list[Edge]:
    links: list[Edge] = []
    for relation, some in pairs.items():
        if directions.properties[relation] == "broader":
            turned = directions.directions[relation] == "broad_first"
            links += [(y, x, _UP) if turned else (x, y, _UP) for x, y in some]
        elif directions.properties[relation] != "altLabel":
            links += [(x, y, relation) for x, y in some]
    return list(dict.fromkeys(links))


def _terms(links: Sequence[Edge]) -> Terms:
    parents = defaultdict(set)
    for child, parent, relation in links:
        if relation == _UP:
            parents[child].add(parent)
    uses = Counter(term for link in links for term in link[:2])
    return Terms(uses, {child: frozenset(own) for child, own in parents.items()})


def _side(label: str, pairs: Sequence[Pair], terms: Terms) -> int | None:
    """Which term of a pair of synonyms is the preferred one, if the sheet says."""
    name = name_of(label)
    named = 0 if PREFERRED_FIRST.fullmatch(name) else 1 if PREFERRED_SECOND.fullmatch(name) else None
    if named is not None and not any(term in terms.uses for pair in pairs for term in pair):
        return named
    return named if (shown := preferred_side(pairs, terms)) is None else shown


def _draft(
    senses: Senses, links: Sequence[Edge], texts: Sequence[str], labels: Labels, directions: Directions
) -> Draft:
    draft, ids = Draft(), {}
    taken, namesakes = set(texts), Counter[int]()
    for concept, (preferred, *others) in sorted(enumerate(senses.members), key=lambda each: each[1][0]):
        id_ = texts[preferred]
        while id_ in draft.concepts or (namesakes[preferred] and id_ in taken):
            namesakes[preferred] += 1
            id_ = f"{texts[preferred]} ({namesakes[preferred] + 1})"
        ids[concept] = id_
        for term in (preferred, *others):
            draft.concept(id_).prefer(texts[term])
    subjects = _meant(senses, links)
    objects = _meant(senses, [(y, x, relation) for x, y, relation in links])
    for x, y, (_, _, relation) in zip(subjects, objects, links, strict=True):
        if relation == _UP:
            draft.broader.append((ids[x], ids[y]))
        else:
            draft.links.append(Link(ids[x], ids[y], labels.relations[relation]))
    for name, skos, way in zip(labels.relations, directions.properties, directions.directions, strict=True):
        draft.properties[name] = Property(skos, way == "symmetric")
    return draft


def _meant(senses: Senses, links: Sequence[Edge]) -> list[int]:
    """The concept that each link's first term means: the one whose other terms have that link too."""
    votes: dict[tuple[int, int], Counter[int]] = defaultdict(Counter)
    for term, other, relation in links:
        if len(senses.of[term]) <= _FEW_SENSES:  # or a hub's links would each cost all its senses
            votes[other, relation].update(senses.of[term])
    first = {term: min(own) for term, own in senses.of.items() if own}
    meant = []
    for term, other, relation in links:
        own, cast = senses.of[term], votes[other, relation]
        backed = [sense for sense in min(own, cast, key=len) if sense in own and sense in cast]
        meant.append(max(backed, key=lambda sense: (cast[sense], -sense), default=first[term]))
    return meant
