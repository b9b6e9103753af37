"""Review sheets to write, and exports to read."""

import csv

import rdflib
from rdflib import RDF, SKOS

from spherere.vocabulary.results import REVIEW_HEADER
from tests.world import ROOT

OLD, NEW = ROOT / "tests/fixtures/review-1", ROOT / "tests/fixtures/review-2"
THINGS = NEW / "things.ttl"
THING = rdflib.Namespace("http://example.org/things/")
ANIMAL, MACHINE, BIRD, HOIST, DOG, BEAST = (THING[str(number)] for number in range(1, 7))


def row(term, relation, other, decision="accept", id_="", parent="", **more):
    cells = {"new term": term, "subject": term, "relation": relation, "object": other, "decision": decision}
    cells |= {"object id": id_, "right parent": parent}
    return cells | {name.replace("_", " "): cell for name, cell in more.items()}


def write_sheet(file, rows, header=REVIEW_HEADER):
    with file.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.DictWriter(stream, header, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    return file


def named(graph, concept):
    """Its preferred label in English, then its others."""
    [preferred] = [label for label in graph.objects(concept, SKOS.prefLabel) if label.language != "de"]
    return "/".join(map(str, [preferred, *sorted(graph.objects(concept, SKOS.altLabel))]))


def concepts(graph):
    return sorted(named(graph, concept) for concept in graph.subjects(RDF.type, SKOS.Concept))


def links(graph, property_=SKOS.broader):
    return {(named(graph, x), named(graph, y)) for x, y in graph.subject_objects(property_)}
