"""A vocabulary that was not RDF, as a whole SKOS concept scheme."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import quote

from rdflib import DCTERMS, OWL, RDF, SKOS, VANN, Graph, Literal, URIRef
from rdflib.term import Node

from spherere.storage.vocabularies.concepts import Concept, Link, Property, Vocabulary
from spherere.vocabulary.hierarchy import Hierarchy, without_cycles
from spherere.vocabulary.minting import is_iri, name_in_iri

Triple = tuple[Node, Node, Node]


@dataclass(frozen=True)
class Scheme:
    base: str  # its IRI, and the namespace of concepts that have none
    title: str
    language: str  # of the title, and of texts without a tag


def whole_scheme(vocabulary: Vocabulary, scheme: Scheme, left_out: Counter[str]) -> Graph:
    """`left_out` counts the links that SKOS has no room for, by the reason."""
    graph, root, iris = Graph(), URIRef(scheme.base), _iris(vocabulary, scheme)
    graph += [
        (root, RDF.type, SKOS.ConceptScheme),
        (root, DCTERMS.title, Literal(scheme.title, scheme.language)),
        (root, VANN.preferredNamespaceUri, Literal(scheme.base)),
    ]
    for concept in vocabulary.concepts:
        iri = iris[concept.id]
        graph += [(iri, RDF.type, SKOS.Concept), (iri, SKOS.inScheme, root), *_texts(iri, concept, scheme)]
        if vocabulary.has_ids and str(iri) != concept.id:
            graph.add((iri, SKOS.notation, Literal(concept.id)))
        if concept.deprecated:
            graph.add((iri, OWL.deprecated, Literal(True)))
    broader = without_cycles(vocabulary.broader)
    left_out["closing a cycle"] += len(set(vocabulary.broader)) - len(broader)
    for child, parent in broader:
        graph += [(iris[child], SKOS.broader, iris[parent]), (iris[parent], SKOS.narrower, iris[child])]
    hierarchy = Hierarchy(broader)
    for concept in vocabulary.concepts:
        if not concept.deprecated and not hierarchy.parents(concept.id):
            graph += [
                (iris[concept.id], SKOS.topConceptOf, root),
                (root, SKOS.hasTopConcept, iris[concept.id]),
            ]
    for subject, property_, object_ in link_triples(
        vocabulary.links, vocabulary.properties, hierarchy, left_out
    ):
        graph.add((iris[subject], property_, iris[object_]))
    return graph


def link_triples(
    links: Iterable[Link], properties: Mapping[str, Property], hierarchy: Hierarchy, left_out: Counter[str]
) -> Iterator[tuple[str, URIRef, str]]:
    """Between concepts' ids, and both ways if the property is symmetric."""
    for subject, object_, relation in links:
        name, symmetric = properties[relation]
        if name == "none":
            continue
        property_ = SKOS.related if name == "related" else URIRef(name)
        if property_ == SKOS.related and hierarchy.in_line(subject, object_):
            left_out["`related` along the hierarchy, which SKOS forbids"] += 1
            continue
        yield subject, property_, object_
        if symmetric or property_ == SKOS.related:
            yield object_, property_, subject


def _iris(vocabulary: Vocabulary, scheme: Scheme) -> dict[str, URIRef]:
    """Concepts without ids are named by their labels, and the later of two homonyms by a number too."""
    iris: dict[str, URIRef] = {}
    taken: Counter[str] = Counter()
    for concept in vocabulary.concepts:
        if not vocabulary.has_ids:
            name = name_in_iri(concept.label(scheme.language))
            taken[name] += 1
            iris[concept.id] = URIRef(scheme.base + name + (f"@{taken[name]}" if taken[name] > 1 else ""))
        elif is_iri(concept.id) or concept.id.startswith(scheme.base):
            iris[concept.id] = URIRef(concept.id)
        else:
            iris[concept.id] = URIRef(scheme.base + quote(concept.id, safe=""))
    return iris


def _texts(iri: URIRef, concept: Concept, scheme: Scheme) -> Iterator[Triple]:
    """SKOS allows a language one preferred label, which may not be among the others too."""
    preferred: dict[str, str] = {}
    for tag in sorted(concept.preferred, reverse=True):  # a tagged one before an untagged one
        preferred.setdefault(tag or scheme.language, concept.preferred[tag])
    yield from ((iri, SKOS.prefLabel, Literal(label, tag)) for tag, label in preferred.items())
    others = [
        *concept.preferred.items(),
        *((tag, each) for tag in concept.others for each in concept.others[tag]),
    ]
    for tag, label in others:
        if label != preferred.get(tag or scheme.language):
            yield iri, SKOS.altLabel, Literal(label, tag or scheme.language)
    for tag, definition in concept.definitions.items():
        yield iri, SKOS.definition, Literal(definition, tag or scheme.language)
