"""Hides concepts of a published SKOS thesaurus, and scores `discover` and its own figures against it.

python -m benchmarks.thesaurus UAT.rdf hidden.txt out/thesaurus
"""

import argparse
import random
import statistics
from pathlib import Path

import pyarrow as pa
from rdflib import SKOS, Graph, URIRef

from spherere.api import Discovered, discover
from spherere.cli.common import format_table
from spherere.config import Config
from spherere.spark.session import spark_context

HIDDEN_SHARE = 0.15  # of the known concepts' other labels, and in validation of the concepts


def without(graph: Graph, hidden: set[URIRef]) -> Graph:
    """A hidden concept's children hang from its nearest known ancestors."""
    rest = Graph()
    rest += (triple for triple in graph if triple[0] not in hidden and triple[2] not in hidden)
    for concept in set(rest.subjects(SKOS.prefLabel)):
        rest += ((concept, SKOS.broader, parent) for parent in known_parents(graph, concept, hidden))
    return rest


def known_parents(graph: Graph, concept: URIRef, hidden: set[URIRef]) -> set[URIRef]:
    parents = set(graph.objects(concept, SKOS.broader))
    return (parents - hidden).union(*(known_parents(graph, parent, hidden) for parent in parents & hidden))


class Truth:
    def __init__(self, graph: Graph, hidden: set[URIRef], concepts: dict[str, URIRef]) -> None:
        """`concepts` holds the one that each listed term names."""
        self.graph, self.hidden, self.concepts = graph, hidden, concepts

    def holds(self, row: dict) -> bool:
        """Only direct links are right, and that to the nearest known ancestor of a hidden concept."""
        subject, object_ = (
            URIRef(row[f"{end}_id"]) if row[f"{end}_id"] else self.concepts[row[end]]
            for end in ("subject", "object")
        )
        if row["role"] == "label":
            return subject == object_
        if row["role"] == "parent" and subject not in self.hidden:
            return False  # it is no new concept
        if row["role"] == "parent" and object_ in known_parents(self.graph, subject, self.hidden):
            return True
        return (subject, SKOS[row["relation"]], object_) in self.graph


def listed(graph: Graph, known: Graph, hidden: set[URIRef], kind: str) -> dict[str, URIRef]:
    """The list's terms in alphabetical order. Labels that are taken from `known` are removed there."""
    labels = [(concept, preferred(graph, concept)) for concept in hidden]
    if kind != "preferred labels":
        labels += [(concept, label) for concept in hidden for label in graph.objects(concept, SKOS.altLabel)]
    if kind == "with synonyms of known concepts":
        others = sorted(known.subject_objects(SKOS.altLabel))
        for concept, label in random.Random(0).sample(others, round(HIDDEN_SHARE * len(others))):
            known.remove((concept, SKOS.altLabel, label))
            labels.append((concept, label))
    return dict(sorted((str(label).strip(), concept) for concept, label in labels))


def preferred(graph: Graph, concept: URIRef) -> str:
    return str(min(graph.objects(concept, SKOS.prefLabel), key=lambda label: label.language != "en")).strip()


def report(found: Discovered, truth: Truth) -> None:
    rows = [row | {"right": truth.holds(row)} for row in found.suggestions.to_pylist()]
    first = {row["term"]: row["right"] for row in reversed(rows) if row["role"] == "parent"}
    placed = statistics.fmean(first.get(preferred(truth.graph, concept), False) for concept in truth.hidden)
    named = statistics.fmean(
        URIRef(term["concept_id"]) == own
        if term["concept_id"]
        else truth.concepts[term["concept"]] == own in truth.hidden
        for term in found.terms.to_pylist()
        for own in [truth.concepts[term["term"]]]
    )
    top, expected = statistics.fmean(row["right"] for row in rows[:100]), found.metrics["expected_precision"]
    print(f"First parent right {placed:.3f}; top 100 right {top:.2f}, printed {expected['100']:.2f}")
    print(f"{found.metrics['statuses']} for {len(truth.hidden)} hidden concepts; status right {named:.3f}")
    table = [("relation", "confidence", "suggestions", "printed", "real")]
    for each in found.metrics["thresholds"]:
        above = [
            row["right"]
            for row in rows
            if row["relation"] == each["relation"] and row["confidence"] >= each["confidence"]
        ]
        table.append(
            (
                each["relation"],
                f"≥ {each['confidence']}",
                len(above),
                each["precision"],
                statistics.fmean(above),
            )
        )
    print(format_table(table), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("thesaurus", "hidden", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument(
        "--validation", action="store_true", help="set the listed concepts aside, and hide others"
    )
    parser.add_argument("--names-only", action="store_true", help="give the new terms no definitions")
    parser.add_argument("--preset", default="default")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    graph, hidden = Graph().parse(options.thesaurus), set(map(URIRef, options.hidden.read_text().split()))
    if options.validation:
        graph = without(graph, hidden)
        concepts = sorted(set(graph.subjects(SKOS.broader)) & set(graph.subjects(SKOS.prefLabel)))
        hidden = set(random.Random(options.seed).sample(concepts, round(HIDDEN_SHARE * len(concepts))))
    with spark_context(Config()):
        for number, kind in enumerate(["preferred labels", "all labels", "with synonyms of known concepts"]):
            folder, known = options.output / str(number), without(graph, hidden)
            terms = listed(graph, known, hidden, kind)
            folder.mkdir(parents=True, exist_ok=True)
            known.serialize(folder / "known.ttl")
            definitions = [
                str(graph.value(concept, SKOS.definition) or "")
                * (concept in hidden and term == preferred(graph, concept) and not options.names_only)
                for term, concept in terms.items()
            ]
            table, settings = (
                pa.table({"term": list(terms), "definition": definitions}),
                {"seed": options.seed},
            )
            print(f"\n{kind.capitalize()}: {len(terms)} terms")
            found = discover(
                folder / "known.ttl", table, folder / "found", preset=options.preset, settings=settings
            )
            report(found, Truth(graph, hidden, terms))


if __name__ == "__main__":
    main()
