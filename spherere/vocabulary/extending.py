"""Additions to an RDF vocabulary, in the terms that its own concepts use."""

import hashlib
from collections import Counter
from collections.abc import Iterator

from rdflib import DCTERMS, OWL, RDF, RDFS, SKOS, BNode, Graph, Literal, URIRef
from rdflib.term import Node

from spherere.storage.vocabularies.skos_owl import OBO, OBO_IN_OWL, XL
from spherere.vocabulary.additions import Growing
from spherere.vocabulary.skos import Triple, link_triples


def additions_to(graph: Graph, growing: Growing, left_out: Counter[str]) -> Graph:
    """Only the triples that `graph` lacks."""
    additions = Graph(namespace_manager=graph.namespace_manager)
    additions += (triple for triple in _Extension(graph, growing).triples(left_out) if triple not in graph)
    return additions


class _Extension:
    def __init__(self, graph: Graph, growing: Growing) -> None:
        self.graph, self.growing = graph, growing
        self.known = {URIRef(id_) for id_ in growing.known.by_id}
        classes = self._uses(RDFS.subClassOf) + self._typed(OWL.Class) + self._typed(RDFS.Class)
        concepts = self._uses(SKOS.broader) + self._uses(SKOS.narrower) + self._typed(SKOS.Concept)
        self.are_classes = classes > concepts
        tags = {label.language for label in graph.objects() if isinstance(label, Literal) and label.language}
        self.tag = min((tag for tag in tags if tag.lower() == growing.language), default=growing.language)

    def triples(self, left_out: Counter[str]) -> Iterator[Triple]:
        added, growing = self.growing.added, self.growing
        yield from self._concepts()
        usual = XL.altLabel if self._uses(XL.prefLabel) else SKOS.altLabel
        others = self._commonest(
            usual, SKOS.altLabel, XL.altLabel, OBO_IN_OWL.hasExactSynonym, OBO.IAO_0000118
        )
        for id_, label in added.labels:
            yield from self._text(id_, others, label)
        notes = (RDFS.comment, DCTERMS.description) if self.are_classes else ()
        defining = self._commonest(SKOS.definition, OBO.IAO_0000115)
        defining = defining if self._uses(defining) else self._commonest(defining, *notes)
        for id_, definition in added.definitions.items():
            yield from self._text(id_, defining, definition)
        has_inverse = (None, SKOS.narrower, None) in self.graph
        for child, parent in ([URIRef(id_) for id_ in link] for link in added.broader):
            yield child, RDFS.subClassOf if self.are_classes else SKOS.broader, parent
            if has_inverse and not self.are_classes:
                yield parent, SKOS.narrower, child
        for subject, property_, object_ in link_triples(
            added.links, growing.properties, growing.hierarchy, left_out
        ):
            yield from self._link(URIRef(subject), property_, URIRef(object_))

    def _concepts(self) -> Iterator[Triple]:
        kind, label = SKOS.Concept, self._commonest(SKOS.prefLabel, XL.prefLabel)
        if self.are_classes:
            kind = max(OWL.Class, RDFS.Class, key=self._typed)
            label = self._commonest(RDFS.label, SKOS.prefLabel)
        elif not self._uses(label):
            label = self._commonest(label, RDFS.label)
        usual = self._usual_scheme()
        has_inverse = (None, SKOS.hasTopConcept, None) in self.graph
        for id_ in self.growing.added.concepts:
            iri = URIRef(id_)
            yield iri, RDF.type, kind
            yield from self._text(id_, label, self.growing.label(id_))
            for scheme in [] if self.are_classes else self._schemes_above(id_) or usual:
                yield iri, SKOS.inScheme, scheme
                if not self.growing.hierarchy.parents(id_):
                    yield iri, SKOS.topConceptOf, scheme
                    if has_inverse or (None, SKOS.topConceptOf, None) not in self.graph:
                        yield scheme, SKOS.hasTopConcept, iri

    def _schemes_above(self, id_: str) -> list[Node]:
        """Those of the nearest concept that names any."""
        for above in map(URIRef, reversed(self.growing.hierarchy.path(id_))):
            named = [self.graph.objects(above, link) for link in (SKOS.inScheme, SKOS.topConceptOf)]
            if schemes := [*named[0], *named[1], *self.graph.subjects(SKOS.hasTopConcept, above)]:
                return schemes
        return []

    def _usual_scheme(self) -> list[Node]:
        counts = Counter(self.graph.subjects(RDF.type, SKOS.ConceptScheme))
        counts.update(self.graph.subjects(SKOS.hasTopConcept))
        for link in (SKOS.inScheme, SKOS.topConceptOf):
            counts.update(self.graph.objects(None, link))
        return sorted(counts, key=lambda scheme: (-counts[scheme], str(scheme)))[:1]

    def _text(self, id_: str, property_: URIRef, text: str) -> Iterator[Triple]:
        node, literal = URIRef(id_), Literal(text, self.tag or None)
        if property_ in XL:
            label = URIRef(f"{id_}-label-{hashlib.sha256(literal.n3().encode()).hexdigest()[:8]}")
            yield from [
                (node, property_, label),
                (label, RDF.type, XL.Label),
                (label, XL.literalForm, literal),
            ]
            property_ = SKOS[property_.removeprefix(XL)]
            if (None, property_, None) not in self.graph:
                return
        yield node, property_, literal
        yield from self._declared(property_)

    def _link(self, subject: Node, property_: URIRef, object_: Node) -> Iterator[Triple]:
        if self.are_classes and (property_, RDF.type, OWL.ObjectProperty) in self.graph:
            yield subject, RDFS.subClassOf, (some := BNode())
            yield some, RDF.type, OWL.Restriction
            yield some, OWL.onProperty, property_
            yield some, OWL.someValuesFrom, object_
        else:
            yield subject, property_, object_
            yield from self._declared(property_)

    def _declared(self, property_: URIRef) -> Iterator[Triple]:
        """OWL wants every property declared but its own."""
        is_own = str(property_).startswith((str(RDFS), str(OWL)))
        if self.are_classes and not is_own and (None, property_, None) not in self.graph:
            yield property_, RDF.type, OWL.AnnotationProperty

    def _uses(self, property_: URIRef) -> int:
        return sum(subject in self.known for subject in self.graph.subjects(property_))

    def _typed(self, kind: URIRef) -> int:
        return sum(subject in self.known for subject in self.graph.subjects(RDF.type, kind))

    def _commonest(self, *properties: URIRef) -> URIRef:
        """The first, if none is used."""
        return max(properties, key=self._uses)
