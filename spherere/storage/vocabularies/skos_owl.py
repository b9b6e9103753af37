"""The concepts of a SKOS scheme, or the classes of an OWL or RDFS ontology."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Self
from urllib.parse import unquote

from rdflib import DC, DCTERMS, OWL, RDF, RDFS, SKOS, BNode, Graph, Literal, Namespace, URIRef
from rdflib.term import Node

from spherere.storage.uris import uri_words
from spherere.storage.vocabularies.concepts import Link, Property, Vocabulary
from spherere.storage.vocabularies.drafts import ConceptDraft, Draft

XL = Namespace("http://www.w3.org/2008/05/skos-xl#")
OBO = Namespace("http://purl.obolibrary.org/obo/")
OBO_IN_OWL = Namespace("http://www.geneontology.org/formats/oboInOwl#")
_THESAURUS = Namespace("http://purl.org/iso25964/skos-thes#")

_KINDS = ("Generic", "Instantial", "Partitive")
_BROADER = [SKOS.broader, *(_THESAURUS[f"broader{kind}"] for kind in _KINDS)]
_NARROWER = [SKOS.narrower, *(_THESAURUS[f"narrower{kind}"] for kind in _KINDS)]
# Each is best first.
_PREFERRED = [SKOS.prefLabel, XL.prefLabel, RDFS.label]
_OTHERS = [
    SKOS.altLabel, XL.altLabel, SKOS.hiddenLabel, XL.hiddenLabel,
    OBO_IN_OWL.hasExactSynonym, OBO.IAO_0000118,
]  # fmt: skip
_DEFINITIONS = [SKOS.definition, OBO.IAO_0000115, OBO_IN_OWL.hasDefinition]
_NOTES = [SKOS.scopeNote, DCTERMS.description, DC.description]
_REPLACED = [DCTERMS.isReplacedBy, *(URIRef(f"{web}://schema.org/supersededBy") for web in ("http", "https"))]
_TEXT_OF_RESOURCE = [XL.literalForm, RDF.value, RDFS.label]
_NOT_CONCEPTS = (SKOS.ConceptScheme, SKOS.Collection, SKOS.OrderedCollection, OWL.Ontology, XL.Label)
_BUILT_IN = (*map(str, (OWL, RDF, RDFS, SKOS, XL, OBO_IN_OWL)), "http://www.w3.org/2001/XMLSchema#")
_READ = frozenset([
    *_BROADER, *_NARROWER, *_PREFERRED, *_OTHERS, *_DEFINITIONS, *_NOTES, *_REPLACED, *_TEXT_OF_RESOURCE,
    RDF.type, RDF.first, RDF.rest, RDFS.subClassOf, RDFS.comment, SKOS.related, SKOS.topConceptOf,
    SKOS.hasTopConcept, OWL.deprecated, OWL.equivalentClass, OWL.intersectionOf,
])  # fmt: skip


class Statements(Graph):
    """Keeps only what tells of concepts. A graph's own indexes would take several times the memory."""

    def __init__(self) -> None:
        super().__init__(bind_namespaces="none")
        self.by_predicate: dict[Node, dict[Node, list[Node]]] = defaultdict(dict)

    def add(self, triple: Any) -> Self:
        subject, predicate, object_ = triple
        if predicate in _READ:
            self.by_predicate[predicate].setdefault(subject, []).append(object_)
        return self

    def of(self, subject: Node, predicate: Node) -> list[Node]:
        return self.by_predicate[predicate].get(subject, [])

    def pairs(self, *predicates: Node) -> list[tuple[Node, Node]]:
        found = (each for predicate in predicates for each in self.by_predicate[predicate].items())
        return [(subject, object_) for subject, objects in found for object_ in objects]

    def typed(self, *types: Node) -> set[Node]:
        wanted = set(types)
        return {node for node, own in self.by_predicate[RDF.type].items() if not wanted.isdisjoint(own)}


def rdf_vocabulary(source: str, statements: Statements) -> Vocabulary:
    """In order of IRI, since triples have none."""
    nodes, broader = _skos(statements)
    classes, superclasses = _classes(statements)
    # A thesaurus may declare a few classes of its own, and an ontology may give its classes SKOS labels.
    is_ontology = len(superclasses) > len(broader) if broader else len(classes) >= len(nodes - classes)
    if is_ontology:
        nodes = classes | statements.typed(SKOS.Concept) | {end for pair in broader for end in pair}
    nodes = {node for node in nodes - statements.typed(*_NOT_CONCEPTS) if _is_named(node)}
    broader = [pair for pair in broader + superclasses if nodes.issuperset(pair)]
    draft = Draft(broader=sorted((str(child), str(parent)) for child, parent in broader))
    related = (pair for pair in statements.pairs(SKOS.related) if nodes.issuperset(pair))
    draft.links = sorted(Link(str(first), str(second), "related") for first, second in related)
    draft.properties["related"] = Property("related", symmetric=True)
    children = {child for child, _ in broader}
    notes = [*_NOTES, RDFS.comment] if is_ontology else _NOTES  # a thesaurus's comments are its editors'
    for node in sorted(nodes, key=str):
        concept = draft.concept(str(node))
        _describe(concept, node, statements, notes)
        if not concept.preferred:
            concept.prefer(_label_of_iri(str(node), is_needed=node in children))
    return draft.finished(source)


def _is_named(node: Node) -> bool:
    return isinstance(node, URIRef) and not str(node).startswith(_BUILT_IN)


def _skos(statements: Statements) -> tuple[set[Node], list[tuple[Node, Node]]]:
    broader = statements.pairs(*_BROADER) + [
        (child, parent) for parent, child in statements.pairs(*_NARROWER)
    ]
    nodes = statements.typed(SKOS.Concept)
    nodes.update(end for pair in broader + statements.pairs(SKOS.related) for end in pair)
    nodes.update(top for _, top in statements.pairs(SKOS.hasTopConcept))
    nodes.update(node for node, _ in statements.pairs(SKOS.topConceptOf))
    # Publishers, properties and groups have preferred labels too, and say what they are.
    kinds = {kind for kind, parent in statements.pairs(RDFS.subClassOf) if parent == SKOS.Concept}
    for node, _ in statements.pairs(SKOS.prefLabel, XL.prefLabel):
        if not (types := statements.of(node, RDF.type)) or not kinds.isdisjoint(types):
            nodes.add(node)
    return nodes, broader


def _classes(statements: Statements) -> tuple[set[Node], list[tuple[Node, Node]]]:
    said = statements.pairs(RDFS.subClassOf)
    said += [pair for pair in statements.pairs(OWL.equivalentClass) if isinstance(pair[1], BNode)]
    said += [
        (node, part)
        for node, head in statements.pairs(OWL.intersectionOf)
        for part in _list(statements, head)
    ]
    superclasses = [
        (child, parent)
        for child, expression in said
        if _is_named(child)
        for parent in _named_in(statements, expression)
    ]
    classes = statements.typed(OWL.Class, RDFS.Class, OWL.DeprecatedClass)
    classes.update(child for child, _ in said)
    classes.update(parent for _, parent in superclasses)
    return set(filter(_is_named, classes)), superclasses


def _named_in(statements: Statements, expression: Node) -> Iterator[Node]:
    """A class that is `Pizza and hasTopping some Cheese` is a kind of pizza."""
    heads = statements.of(expression, OWL.intersectionOf) if isinstance(expression, BNode) else []
    return filter(_is_named, [expression, *(part for head in heads for part in _list(statements, head))])


def _list(statements: Statements, head: Node) -> Iterator[Node]:
    seen = set()
    while head not in seen:
        seen.add(head)
        yield from statements.of(head, RDF.first)
        head = next(iter(statements.of(head, RDF.rest)), head)


def _describe(concept: ConceptDraft, node: Node, statements: Statements, notes: list[URIRef]) -> None:
    for predicate in _PREFERRED:
        taken = set(concept.preferred) if predicate == RDFS.label else ()
        for language, text in _texts(statements, node, predicate):
            if not taken or (language and language not in taken):
                concept.prefer(text, language)
    for predicate in _OTHERS:
        for language, text in _texts(statements, node, predicate):
            concept.also(text, language)
    for predicate in (*_DEFINITIONS, *notes):
        for language, text in _texts(statements, node, predicate):
            if (
                predicate in _DEFINITIONS
                or not concept.definitions
                or (language and "" not in concept.definitions)
            ):
                concept.define(text, language)
    concept.deprecated = (
        any(str(flag).strip().lower() in ("true", "1") for flag in statements.of(node, OWL.deprecated))
        or any(statements.of(node, predicate) for predicate in _REPLACED)
        or OWL.DeprecatedClass in statements.of(node, RDF.type)
        or OBO_IN_OWL.ObsoleteClass in statements.of(node, RDFS.subClassOf)
    )


def _texts(statements: Statements, node: Node, predicate: Node) -> list[tuple[str, str]]:
    """Languages and texts. A label or a definition may be a resource that holds its text."""
    texts: list[Node] = []
    for value in statements.of(node, predicate):
        inner = (statements.of(value, holder) for holder in _TEXT_OF_RESOURCE)
        texts += [value] if isinstance(value, Literal) else next(filter(None, inner), [])
    return sorted(
        ((text.language or "").lower(), _whole(text)) for text in texts if isinstance(text, Literal)
    )


def _whole(text: str) -> str:
    """Java writes a rare character as two escapes, and rdflib leaves them apart."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _label_of_iri(iri: str, *, is_needed: bool) -> str:
    """Nothing for an id at the top, such as a class of an imported ontology, which no one could read."""
    name = unquote(re.split(r"[/#:]", iri.rstrip("/#"))[-1])
    if uri_words(f"urn:{name.replace(' ', '_')}") is None:
        return name if is_needed else ""
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|_", " ", name)
