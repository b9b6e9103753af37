"""A made-up thesaurus, whose concepts' vectors lie near their parents'."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rdflib import OWL, RDF, SKOS, Graph, Literal, Namespace

from tests.world import write_rows

BASE = Namespace("https://example.org/made-up/")


@dataclass
class Thesaurus:
    folder: Path
    parents: dict  # of each new concept, by label
    synonyms: dict  # the new terms that are other labels, with their concepts' preferred ones
    definitions: dict

    @property
    def settings(self):
        return {"terms.vectors": str(self.folder / "words.vec"), "job.cache": str(self.folder / "cache")}

    def arguments(self, output, terms="terms.tsv"):
        files = [
            "--vocabulary",
            self.folder / "known.ttl",
            "--terms",
            self.folder / terms,
            "--output",
            output,
        ]
        return ["discover", *files, *(f"--set={key}={value}" for key, value in self.settings.items())]


def make_thesaurus(folder, dimension=48):
    rng, graph, vectors = np.random.default_rng(0), Graph(), {}
    syllables = [first + second for first in "bdfgklmnprtvz" for second in "aiou"]
    names = map("".join, rng.permutation(list(itertools.product(syllables, repeat=3))))
    made = Thesaurus(folder, {}, {}, {})

    def term(centre, spread):
        vectors[name := next(names)] = centre + spread * rng.normal(size=dimension)
        return name

    def add(name, parent, *, new, others=0, id_=None):
        labels = [term(vectors[name], 0.12) for _ in range(others)]
        if new:
            made.parents[name] = parent
        listed = labels if new else labels[: rng.random() < 0.15]
        made.synonyms |= dict.fromkeys(listed, name)
        if not new:
            facts = [(RDF.type, SKOS.Concept), (SKOS.prefLabel, Literal(name, "en"))]
            facts += [(SKOS.altLabel, Literal(label, "en")) for label in labels if label not in listed]
            facts += [(SKOS.broader, BASE[parent])] if parent else []
            graph.addN((BASE[id_ or name], *fact, graph) for fact in facts)
        return name

    for top in [add(term(0, 1), None, new=False) for _ in range(8)]:
        for number in range(6):
            middle = add(term(vectors[top], 0.7), top, new=not number)
            for place in range(3 if not number else 8):
                leaf, others = term(vectors[middle], 0.5), rng.integers(3)
                add(leaf, middle, new=not number or not place, others=others)
                if number and place and rng.random() < 0.3:
                    graph.add((BASE[leaf], SKOS.definition, Literal(f"a {middle} that is small", "en")))
                    if not others:  # its name has another sense
                        vectors[leaf] = rng.normal(size=dimension)
    # A deprecated twin and a homonym of the last known parent, and a term that only its definition places.
    graph.add((BASE.retired, OWL.deprecated, Literal(True)))
    add(middle, top, new=False, id_="retired")
    add(leaf, None, new=False, id_="homonym")
    vectors["stranger"] = rng.normal(size=dimension)
    made.definitions = {"stranger": f"a {middle} that is small"}
    made.parents["stranger"] = middle
    graph.serialize(folder / "known.ttl")
    terms = [*made.parents, *made.synonyms, "unreadable", top.upper()]
    write_rows(
        folder / "terms.tsv",
        [("term", "definition"), *((each, made.definitions.get(each, "")) for each in terms)],
    )
    lines = [" ".join([name, *(f"{value:.4f}" for value in vector)]) for name, vector in vectors.items()]
    (folder / "words.vec").write_text("\n".join([f"{len(lines)} {dimension}", *lines, ""]))
    return made
