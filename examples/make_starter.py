"""Derives the starter model's pairs from WordNet 3.0: python -m examples.make_starter

WordNet is full of rare words and rare senses: its first "tuna" is a cactus. So only words that the
default encoder has a token for are taken, and only links whose ends it finds alike.
"""

import csv
import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
from transformers import AutoTokenizer

from examples.wordnet import Synset, Triple, read_lines, read_synsets, relations_of, write_rows
from spherere.config import Config
from spherere.method.arrays import unit
from spherere.pipeline import find_sources
from spherere.starter import PAIRS
from spherere.storage.cache import cache_folder
from spherere.terms.sources import vectors_by_source

OBVIOUS = Path(__file__).parents[1] / "benchmarks/obvious.tsv"
# Words to take from each of the lexicographers' files. Each costs every user 15 ms to embed.
FIELDS = {
    4: 90, 5: 200, 6: 520, 7: 40, 8: 80, 9: 60, 10: 110, 12: 40, 13: 220, 14: 20, 17: 40, 18: 130, 19: 30,
    20: 100, 25: 20, 26: 90, 27: 110, 28: 30,
}  # fmt: skip
FAMILIES, OTHER_PHRASES, SYNONYMS, ANTONYMS, PARTS = 220, 100, 350, 170, 400
SIBLINGS_EACH, UNRELATED, REVERSED = 3, 2500, 1200
SENSES, KINDS_EACH, LEAST_BELOW, MOST_BELOW = 3, 3, 4, 4500  # "object" has more below it, and says nothing
ALIKE = 0.33  # a cosine


class Nouns:
    def __init__(self, synsets: dict[str, Synset]) -> None:
        self.synsets = synsets
        lines = (line.split() for line in read_lines("index.noun") if line[0] != " ")
        self.senses = {
            cells[0].replace("_", " "): ["n" + offset for offset in cells[-int(cells[2]) :]][:SENSES]
            for cells in lines
        }
        self.as_noun = Counter[str]()  # how much more often a word is tagged as a noun than as anything else
        for line in read_lines("cntlist.rev"):
            word, _, sense = line.partition("%")
            self.as_noun[word] += int(line.split()[-1]) * (1 if sense[0] == "1" else -1)
        self.tokens = AutoTokenizer.from_pretrained(Config().terms.vectors[0]).get_vocab()
        self.keys = [key for key in synsets if key[0] == "n" and not self.linked(key, "@i")]
        self.below = Counter(above for key in self.keys for above in self.ancestors(key))

    def linked(self, key: str, symbol: str) -> list[str]:
        return [target for own, target, *_ in self.synsets[key].pointers if own == symbol]

    def ancestors(self, key: str) -> list[str]:
        found = self.linked(key, "@")
        for parent in found:
            found += [above for above in self.linked(parent, "@") if above not in found]
        return found

    def names(self, key: str) -> list[str]:
        """The familiar words that often mean this."""
        return [
            word
            for word in self.synsets[key].words
            if len(low := word.lower()) > 2
            and low in self.tokens
            and self.as_noun[low] >= 0
            and key in self.senses[low]
        ]

    def kinds(self, key: str) -> list[str]:
        above = (each for each in self.ancestors(key) if LEAST_BELOW <= self.below[each] <= MOST_BELOW)
        return [name for each in above for name in self.names(each)[:2]]


class Likeness:
    def __init__(self) -> None:
        self.sources, self.vectors = find_sources(Config())[0][:1], {}

    def learn(self, words: Iterable[str]) -> None:
        new = sorted(set(words) - self.vectors.keys())
        found = unit(vectors_by_source(self.sources, new, cache_folder(None))[0])
        self.vectors |= zip(new, found, strict=True)

    def __call__(self, word: str, other: str) -> float:
        return float(np.dot(self.vectors[word], self.vectors[other]))


def hypernyms(nouns: Nouns, alike: Likeness, rng: random.Random) -> dict[str, list[str]]:
    """Each field's words that are most plainly of a kind, those kinds, and some phrases, with their kinds."""
    found, fields = defaultdict(set), defaultdict(list)
    for key in nouns.keys:
        for word in nouns.names(key) if nouns.synsets[key].field in FIELDS else ():
            found[word] |= set(nouns.kinds(key)) - {word}
            fields[word].append((nouns.senses[word.lower()].index(key), nouns.synsets[key].field))
    alike.learn([*found, *(kind for kinds in found.values() for kind in kinds)])

    @cache
    def best(word: str) -> list[str]:
        kinds = [kind for kind in found.get(word, ()) if alike(word, kind) > ALIKE]
        kinds = [kind for kind in kinds if word not in found.get(kind, ())]
        return sorted(kinds, key=lambda kind: -alike(word, kind))[: KINDS_EACH + 1]

    chosen = []
    for field, size in FIELDS.items():
        words = [word for word in fields if min(fields[word])[1] == field and best(word)]
        chosen += sorted(words, key=lambda word: -np.mean([alike(word, kind) for kind in best(word)]))[:size]
    kinds = {word: best(word) for each in chosen for word in (each, *best(each))}
    return kinds | phrases(nouns, kinds, rng)


def phrases(nouns: Nouns, kinds: dict[str, list[str]], rng: random.Random) -> dict[str, list[str]]:
    """Families such as red wine and white wine under their head word, familiar or not, and some others."""
    families, others = defaultdict(dict), []
    for key in nouns.keys:
        phrase, above = nouns.synsets[key].words[0], nouns.ancestors(key)[:2]
        if " " in phrase and nouns.synsets[key].field in FIELDS:
            own = [kind for kind in dict.fromkeys(nouns.kinds(key)) if kind in kinds][: KINDS_EACH - 1]
            heads = [
                word for each in above for word in nouns.synsets[each].words if phrase.endswith(f" {word}")
            ]
            if own and heads:
                families[heads[0]][phrase] = list(dict.fromkeys([heads[0], *own]))
            elif own:
                others.append((phrase, own))
    found = dict(rng.sample(others, OTHER_PHRASES))
    for head in rng.sample([head for head in families if len(families[head]) > 1], FAMILIES):
        members = rng.sample(list(families[head].items()), 2)
        found |= dict(members) | {head: kinds.get(head, members[0][1][1:])}
    return found


def related_pairs(
    nouns: Nouns, kinds: dict[str, list[str]], alike: Likeness, rng: random.Random
) -> list[Triple]:
    alike.learn(kinds)
    senses = {word: set(nouns.senses[word.lower()]) for word in kinds}
    lines = {word: {above for key in senses[word] for above in nouns.ancestors(key)} for word in kinds}
    pairs = [(word, kind, "hypernym") for word in kinds for kind in kinds[word] if kind in kinds]
    members = defaultdict(list)
    for word, kind, _ in pairs:
        members[kind].append(word)
    synonyms = []
    for word in kinds:
        family = sorted({other for kind in kinds[word] for other in members[kind]} - {word, *members[word]})
        near = sorted(family, key=lambda other: -alike(word, other))
        same = [other for other in near if senses[word] & senses[other]]
        synonyms += [
            (word, other, "synonym") for other in same if word < other and alike(word, other) > 1.8 * ALIKE
        ]
        beside = [
            other
            for other in near
            if alike(word, other) > ALIKE
            and not (senses[word] & (senses[other] | lines[other]) or senses[other] & lines[word])
        ][:SIBLINGS_EACH]
        pairs += [(word, other, "co-hyponym") for other in beside]
    parts = [
        (word, name, "part")
        for word in kinds
        for key in sorted(senses[word])
        for whole in nouns.linked(key, "#p")
        for name in nouns.names(whole)
        if name in kinds and alike(word, name) > ALIKE
    ]
    antonyms = {
        triple[:2]
        for synset in nouns.synsets.values()
        for triple in relations_of(synset, nouns.synsets)
        if triple[2] == "antonym"
        and triple[0] < triple[1]
        and all(word in nouns.tokens for word in triple[:2])
    }
    commonest = sorted(antonyms, key=lambda pair: (max(map(nouns.tokens.get, pair)), pair))[:ANTONYMS]
    opposites = [(*rng.sample(pair, 2), "antonym") for pair in commonest]
    return [
        *opposites,
        *[(*rng.sample(each[:2], 2), each[2]) for each in synonyms[:SYNONYMS]],
        *rng.sample(parts, min(PARTS, len(parts))),
        *pairs,
    ]


def unrelated_pairs(kinds: dict[str, list[str]], pairs: list[Triple], rng: random.Random) -> list[Triple]:
    """Terms switched between pairs, and kinds in the wrong order."""
    switched = [(rng.choice(pairs)[0], rng.choice(pairs)[1]) for _ in range(2 * UNRELATED)]
    apart = [(x, y) for x, y in switched if {x, *kinds.get(x, ())}.isdisjoint({y, *kinds.get(y, ())})]
    turned = rng.sample([(y, x) for x, y, relation in pairs if relation == "hypernym"], REVERSED)
    return [(*pair, "unrelated") for pair in apart[:UNRELATED] + turned]


def main() -> None:
    nouns, alike, rng = Nouns(read_synsets()), Likeness(), random.Random(0)
    kinds = hypernyms(nouns, alike, rng)
    related = related_pairs(nouns, kinds, alike, rng)
    with OBVIOUS.open() as file:
        tested = {frozenset(map(str.lower, row[:2])) for row in csv.reader(file, delimiter="\t")}
    labels: dict[tuple[str, str], str] = {}
    for x, y, relation in related + unrelated_pairs(kinds, related, rng):
        other_way = labels.get((y, x))
        fits = other_way is None or (other_way, relation) == ("hypernym", "unrelated")
        if x.lower() != y.lower() and frozenset((x.lower(), y.lower())) not in tested and fits:
            labels.setdefault((x, y), relation)
    write_rows(PAIRS, [("subject", "object", "relation"), *sorted((*pair, labels[pair]) for pair in labels)])


if __name__ == "__main__":
    main()
