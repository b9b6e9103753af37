"""Relations as a SKOS concept scheme: a hierarchy with no cycles and no implied links."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote

import networkx as nx
import numpy as np
import pyarrow as pa
from rdflib import RDF, SKOS, Graph, Literal, URIRef

from spherere.config import Config
from spherere.errors import InputError
from spherere.storage.labelled import find_labels
from spherere.storage.terms import encode_terms
from spherere.vocabulary.directions import find_directions

_IRI = re.compile(r"[a-zA-Z][\w+.-]*://[^\s<>\"{}|\\^`]+")
_PROPERTIES = ("broader", "related", "altLabel", "none")


class Link(NamedTuple):
    """For `broader` the subject is the narrower term."""

    subject: str
    object: str
    property: str


@dataclass
class Scheme:
    concepts: list[list[str]] = field(default_factory=list)  # each one's labels, the preferred first
    broader: nx.DiGraph = field(default_factory=nx.DiGraph)
    other: set[tuple[int, int, str]] = field(default_factory=set)
    dropped: Counter[str] = field(default_factory=Counter)


def links_of(known: pa.Table, guessed: pa.Table, config: Config) -> list[Link]:
    """A sheet's pairs, then a model's. The sheet overrules the model, by its unrelated pairs too."""
    labels = find_labels(known, config.unrelated)
    table = pa.concat_tables([known.select(guessed.column_names), guessed])
    texts, _, subjects, objects = encode_terms(table["subject"], table["object"], config.input)
    terms = texts.to_pylist()
    edges = np.stack([subjects, objects, labels.numbers(table["relation"])], axis=1)
    directions = find_directions(labels, edges[: len(known)], config.relations)
    if strange := [
        name for name in directions.properties if name not in _PROPERTIES and not _IRI.fullmatch(name)
    ]:
        raise InputError(f"skos={strange[0]}: must be {', '.join(_PROPERTIES)} or a full IRI.")
    judged, links = set(), []
    for row, (x, y, relation) in enumerate(edges.tolist()):
        direction, property_ = directions.directions[relation], directions.properties[relation]
        if row < len(known):
            judged.add((x, y))
        elif relation < 0 or (x, y) in judged or (direction == "symmetric" and (y, x) in judged):
            continue
        ends = (y, x) if direction == "broad_first" and property_ == "broader" else (x, y)
        links.append(Link(terms[ends[0]], terms[ends[1]], property_))
    return links


def _synonym_sets(links: Sequence[Link]) -> list[list[str]]:
    """Sets in which every two terms are synonyms.

    Chaining would merge bus and stroller through "coach". An ambiguous term is in several sets.
    """
    synonyms: dict[str, set[str]] = defaultdict(set)
    pairs = [link[:2] for link in links if link.property == "altLabel"]
    for first, second in pairs:
        synonyms[first].add(second)
        synonyms[second].add(first)
    sets, covered = [], set()
    for first, second in pairs:
        if frozenset((first, second)) not in covered:
            members = [first, second]
            for term in sorted(synonyms[first] & synonyms[second]):
                if synonyms[term].issuperset(members):
                    members.append(term)
            covered |= {frozenset((x, y)) for x in members for y in members}
            sets.append(members)
    return _merge_stars(sets, synonyms, links)


def _merge_stars(
    sets: list[list[str]], synonyms: Mapping[str, set[str]], links: Sequence[Link]
) -> list[list[str]]:
    """Sheets often list only car/auto and car/motorcar. That is one concept if their parents agree."""
    parents: dict[str, set[str]] = defaultdict(set)
    for link in links:
        if link.property == "broader":
            parents[link.subject].add(link.object)
    by_member: dict[tuple[str, frozenset[str]], list[str]] = {}
    merged = []
    for members in sets:
        hubs = [term for term in members if len(synonyms[term]) >= len(members)]
        rest = [term for term in members if term not in hubs]
        shared = frozenset(parent for term in rest for parent in parents[term])
        if len(hubs) != 1 or not shared:
            merged.append(members)
        elif (hubs[0], shared) in by_member:
            by_member[hubs[0], shared] += rest
        else:
            merged.append(by_member.setdefault((hubs[0], shared), members))
    return merged


def build_scheme(links: Sequence[Link]) -> Scheme:
    """`links` are in order of trust: where they form a cycle, the last to close it is dropped."""
    links = [link for link in links if link.property != "none" and link.subject != link.object]
    scheme, sets = Scheme(), _synonym_sets(links)
    uses = Counter(term for link in links if link.property != "altLabel" for term in link[:2])
    alone = uses.keys() - {term for members in sets for term in members}
    senses: dict[str, list[int]] = defaultdict(list)
    for members in [*sets, *([term] for term in sorted(alone))]:
        for term in members:
            senses[term].append(len(scheme.concepts))
        scheme.concepts.append(members)
    for members in scheme.concepts:
        members.sort(key=lambda term: (len(senses[term]), -uses[term], term))
    support = Counter(
        (x, y, link.property) for link in links for x in senses[link.subject] for y in senses[link.object]
    )
    scheme.broader.add_nodes_from(range(len(scheme.concepts)))
    for link in links:
        if link.property == "altLabel":
            continue
        # An ambiguous term's link goes to the sense whose other terms have it too.
        narrow, broad, _ = max(
            ((x, y, link.property) for x in senses[link.subject] for y in senses[link.object]),
            key=lambda edge: (edge[0] != edge[1], support[edge]),
        )
        if narrow == broad:
            scheme.dropped["between synonyms"] += 1
        elif link.property != "broader":
            scheme.other.add((narrow, broad, link.property))
        elif broad in scheme.broader and narrow in nx.descendants(scheme.broader, broad):
            scheme.dropped["closing a cycle"] += 1
        else:
            scheme.broader.add_edge(narrow, broad)
    _drop_implied(scheme)
    return scheme


def _drop_implied(scheme: Scheme) -> None:
    hierarchy = scheme.broader
    above = {concept: nx.descendants(hierarchy, concept) for concept in hierarchy}
    implied = [(x, y) for x, y in hierarchy.edges if any(y in above[parent] for parent in hierarchy[x])]
    hierarchy.remove_edges_from(implied)
    # SKOS forbids `related` between a concept and its ancestor.
    clashing = {
        (x, y, name) for x, y, name in scheme.other if name == "related" and (y in above[x] or x in above[y])
    }
    scheme.other -= clashing
    scheme.dropped += Counter(
        {"implied by others": len(implied), "related within a hierarchy": len(clashing)}
    )


def turtle(scheme: Scheme, base: str, language: str | None) -> bytes:
    graph, root = Graph(), URIRef(base)
    graph.add((root, RDF.type, SKOS.ConceptScheme))
    taken: Counter[str] = Counter()
    names = []
    for concept, (preferred, *others) in enumerate(scheme.concepts):
        taken[preferred] += 1
        name = URIRef(
            base
            + quote(preferred.replace(" ", "_"), safe="")
            + (f"@{taken[preferred]}" if taken[preferred] > 1 else "")
        )
        names.append(name)
        graph.add((name, RDF.type, SKOS.Concept))
        graph.add((name, SKOS.inScheme if scheme.broader[concept] else SKOS.topConceptOf, root))
        graph.add((name, SKOS.prefLabel, Literal(preferred, language)))
        for label in others:
            graph.add((name, SKOS.altLabel, Literal(label, language)))
    for narrow, broad in scheme.broader.edges:
        graph.add((names[narrow], SKOS.broader, names[broad]))
        graph.add((names[broad], SKOS.narrower, names[narrow]))
    for first, second, property_ in scheme.other:
        graph.add(
            (names[first], SKOS.related if property_ == "related" else URIRef(property_), names[second])
        )
        if property_ == "related":
            graph.add((names[second], SKOS.related, names[first]))
    return graph.serialize(format="turtle", encoding="utf-8")
