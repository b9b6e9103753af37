"""Derives examples/data from WordNet 3.0: python -m examples.make_data"""

import csv
import random
from collections import Counter
from pathlib import Path

from rdflib import RDF, SKOS, Graph, Literal, Namespace

from examples.wordnet import Synset, Triple, read_lines, read_synsets, relations_of, write_rows

DATA = Path(__file__).with_name("data")
SIZES = {"hypernym": 550, "synonym": 500, "antonym": 400, "part_of": 400, "unrelated": 1400}
CONCRETE_FIELDS = (5, 6, 13, 20)  # animals, artifacts, food and plants
CONCRETE_PER_FIELD = 150
VEHICLE = "wheeled vehicle"


def common_senses(synsets: dict[str, Synset]) -> dict[str, Synset]:
    """Each synset with only the frequent words whose first sense it is, so that pairs look familiar."""
    counts: Counter[str] = Counter()
    for line in read_lines("cntlist.rev"):
        counts[line.partition("%")[0].replace("_", " ")] += int(line.split()[-1])
    first = set()
    for part, name in (("n", "noun"), ("a", "adj")):
        for cells in (line.split() for line in read_lines(f"index.{name}") if line[0] != " "):
            first.add((cells[0].replace("_", " "), part + cells[-int(cells[2])]))
    return {
        key: Synset(
            [word if counts[word] >= 2 and (word, key) in first else "" for word in synset.words],
            synset.field,
            synset.pointers,
        )
        for key, synset in synsets.items()
    }


def concrete_kinds(common: dict[str, Synset], field: int) -> list[Triple]:
    """Pairs such as (robin, bird). Among frequent words, direct hypernyms are mostly abstract."""
    kinds = set()
    for synset in common.values():
        level = [synset] * (synset.field == field)
        for _ in range(5):
            level = [
                common[target] for each in level for symbol, target, *_ in each.pointers if symbol == "@"
            ]
            above = [word for each in level if each.field == field for word in each.words]
            kinds |= {(word, kind, "hypernym") for word in synset.words for kind in above if word and kind}
    return sorted(kinds)


def classification_pairs(synsets: dict[str, Synset], rng: random.Random) -> list[Triple]:
    common = common_senses(synsets)
    triples = sorted(
        {triple for synset in common.values() for triple in relations_of(synset, common) if all(triple)}
    )
    pairs: list[Triple] = []
    for relation, size in SIZES.items():
        of_relation = [triple for triple in triples if triple[2] == relation]
        pairs += rng.sample(of_relation, min(size, len(of_relation)))
    kinds = [concrete_kinds(common, field) for field in CONCRETE_FIELDS]
    pairs += [
        triple
        for each in kinds
        for triple in rng.sample(each, min(CONCRETE_PER_FIELD, len(each)))
        if triple not in pairs
    ]
    related = {frozenset(triple[:2]) for each in kinds for triple in each}
    related |= {
        frozenset(triple[:2]) for synset in synsets.values() for triple in relations_of(synset, synsets)
    }
    switched = {(rng.choice(pairs)[0], rng.choice(pairs)[1]) for _ in range(2 * SIZES["unrelated"])}
    unrelated = sorted(pair for pair in switched if pair[0] != pair[1] and frozenset(pair) not in related)
    pairs += [(*pair, "unrelated") for pair in rng.sample(unrelated, SIZES["unrelated"])]
    rng.shuffle(pairs)
    return pairs


def domain_relations(synsets: dict[str, Synset], keys: set[str]) -> list[Triple]:
    """The synonyms and direct hypernyms among some synsets."""
    inside = {key: synset if key in keys else Synset([], 0, []) for key, synset in synsets.items()}
    nouns = [
        Synset(s.words, s.field, [p for p in s.pointers if p[0] == "@"])
        for s in map(synsets.__getitem__, keys)
    ]
    return sorted({triple for synset in nouns for triple in relations_of(synset, inside)})


def below(synsets: dict[str, Synset], word: str) -> set[str]:
    """The first noun synset of a word, and all its hyponyms."""
    waiting = [next(key for key, synset in synsets.items() if key[0] == "n" and synset.words[0] == word)]
    for key in waiting:
        waiting += [target for symbol, target, *_ in synsets[key].pointers if symbol == "~"]
    return set(waiting)


def hold_out_terms(triples: list[Triple], rng: random.Random) -> tuple[list[Triple], list[str]]:
    """The sheet that is left when a fifth of the terms are taken out, and those terms."""
    terms = sorted({term for triple in triples for term in triple[:2]})
    new = set(rng.sample(terms, len(terms) // 5))
    return [triple for triple in triples if not new & set(triple[:2])], sorted(new)


def vehicle_thesaurus(synsets: dict[str, Synset], rng: random.Random) -> tuple[Graph, list[tuple[str, ...]]]:
    """A SKOS scheme that lacks some concepts and some labels, and those terms with their definitions."""
    keys, graph, base = below(synsets, VEHICLE), Graph(), Namespace("https://example.org/vehicles/")
    parents = {
        key: [to for symbol, to, *_ in synsets[key].pointers if symbol == "@" and to in keys] for key in keys
    }
    hidden = {key for key in sorted(keys) if parents[key] and rng.random() < 0.15}

    def known_parents(key: str) -> list[str]:
        return [
            each
            for parent in parents[key]
            for each in (known_parents(parent) if parent in hidden else [parent])
        ]

    graph.bind("", base)
    graph.add((base.scheme, RDF.type, SKOS.ConceptScheme))
    graph.add((base.scheme, SKOS.prefLabel, Literal("Wheeled vehicles", "en")))
    new = {}
    for key in sorted(keys):
        (preferred, *others), gloss = synsets[key].words, synsets[key].gloss
        if key in hidden:
            new |= {preferred: gloss} | dict.fromkeys(others, "")
            continue
        taken = [label for label in others if rng.random() < 0.1]
        new |= dict.fromkeys(taken, "")
        facts = [(RDF.type, SKOS.Concept), (SKOS.prefLabel, Literal(preferred, "en"))]
        facts += [(SKOS.definition, Literal(gloss, "en")), (SKOS.inScheme, base.scheme)]
        facts += [(SKOS.altLabel, Literal(label, "en")) for label in others if label not in taken]
        facts += [(SKOS.broader, base[parent]) for parent in known_parents(key)]
        if not parents[key]:
            graph.add((base.scheme, SKOS.hasTopConcept, base[key]))
        graph += ((base[key], *fact) for fact in facts)
    return graph, sorted(new.items())


def review_rows(synsets: dict[str, Synset], graph: Graph, terms: list[tuple[str, ...]]) -> list[list[str]]:
    """A review sheet that accepts WordNet's parents for the first defined terms that have a known one."""
    ids = {str(concept).rpartition("/")[2]: concept for concept in graph.subjects(SKOS.definition)}
    by_gloss = {synset.gloss: synset for synset in synsets.values()}
    rows = [
        [term, term, "broader", synsets[parent].words[0], "accept", gloss, "", str(ids[parent])]
        for term, gloss in terms
        for symbol, parent, *_ in (by_gloss[gloss].pointers if gloss else [])
        if symbol == "@" and parent in ids and (None, None, Literal(term, "en")) not in graph
    ]
    header = [
        "new term",
        "subject",
        "relation",
        "object",
        "decision",
        "definition",
        "subject id",
        "object id",
    ]
    return [header, *rows[:8]]


def main() -> None:
    synsets, rng = read_synsets(), random.Random(0)
    pairs = classification_pairs(synsets, rng)
    write_rows(DATA / "train.tsv", pairs[len(pairs) // 5 :])
    write_rows(DATA / "test.tsv", pairs[: len(pairs) // 5])
    sheet, new = hold_out_terms(domain_relations(synsets, below(synsets, VEHICLE)), random.Random(0))
    write_rows(DATA / "vehicles.tsv", [("subject", "object", "relation"), *sheet])
    write_rows(DATA / "new_vehicles.txt", [(term,) for term in new])
    graph, terms = vehicle_thesaurus(synsets, random.Random(0))
    graph.serialize(DATA / "vehicles.ttl")
    write_rows(DATA / "new_vehicles.tsv", [("term", "definition"), *terms])
    with (DATA / "vehicles_review.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(review_rows(synsets, graph, terms))
    notice = [line.strip().partition(" ")[2] for line in read_lines("data.noun") if line.startswith(" ")]
    (DATA / "LICENSE").write_text("These files are derived from WordNet 3.0.\n\n" + "\n".join(notice) + "\n")


if __name__ == "__main__":
    main()
