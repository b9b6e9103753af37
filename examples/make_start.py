"""Trains the rankers that discovery starts from, on branches of WordNet: python -m examples.make_start

Run it after any change to discovery's features. The branches hold no food and no field of study, from which
two of the benchmark's taxonomies were taken.
"""

import random
from collections import defaultdict
from dataclasses import replace

import numpy as np

from examples.wordnet import Synset, read_synsets
from spherere.config import Config
from spherere.pipeline import discovery_sources
from spherere.storage.cache import cache_folder
from spherere.storage.vocabularies.concepts import Concept, Vocabulary
from spherere.terms.sources import Source, vectors_by_source
from spherere.training.session import TrainingSession
from spherere.vocabulary.discovery.catalogue import catalogue_of, concept_table
from spherere.vocabulary.discovery.description import describe
from spherere.vocabulary.discovery.lists import Lists
from spherere.vocabulary.discovery.ranker import fresh_ranker, tuned
from spherere.vocabulary.discovery.rehearsal import BORROWED, RANKERS, rehearse
from spherere.vocabulary.discovery.scene import Scene
from spherere.vocabulary.discovery.start import start_file

BRANCHES = {
    "n03183080": 1400,  # device, and how many of its concepts are taken
    "n05220461": 900,  # body part
    "n00034213": 700,  # phenomenon
    "n08008335": 700,  # organization
    "n13329641": 400,  # assets
    "n03051540": 400,  # clothing
    "n01861778": 400,  # mammal
    "n06362953": 300,  # writing
    "n00426928": 250,  # diversion
    "n00026192": 250,  # feeling
}
LEFT_OUT = (9, 13)  # WordNet's files of cognition and of food
STEPS, BORROWED_LISTS = 5000, 200


def branch(synsets: dict[str, Synset], root: str, size: int) -> Vocabulary:
    """A random subtree. WordNet's glosses name the parent more often than others' do, so some lose it."""
    rng, children = random.Random(root), defaultdict(list)
    for name, synset in synsets.items():
        for symbol, parent, *_ in synset.pointers:
            if symbol == "@" and synset.field not in LEFT_OUT:
                children[parent].append(name)
    taken, waiting = {}, [root]
    while waiting and len(taken) < size:
        name = waiting.pop(rng.randrange(len(waiting)))
        waiting += children[name] * (name not in taken)
        taken[name] = synsets[name]
    concepts = []
    for name, synset in taken.items():
        words = synset.gloss.split()
        gloss = " ".join(words[4:] if len(words) > 7 and rng.random() < 0.5 else words)
        concepts.append(Concept(name, {"": synset.words[0]}, {"": synset.words[1:]}, {"": gloss}))
    return Vocabulary(
        concepts, [(child, name) for name in taken for child in children[name] if child in taken]
    )


def rehearsals(vocabulary: Vocabulary, sources: list[Source], config: Config) -> list[dict]:
    """With all definitions, with none, and with some."""
    concepts = concept_table(vocabulary, "", {}, config.input)
    catalogue = catalogue_of(vocabulary, concepts, {}, [], config.input)
    texts = catalogue.texts(np.arange(len(catalogue.labels) + catalogue.defined.sum()))
    raw = vectors_by_source(sources, texts, cache_folder(None))
    whole = Scene.real(catalogue, describe(catalogue, [raw]), 2)
    found, rng = [], np.random.default_rng(0)
    for number, (known, new) in enumerate([(1, 1), (0, 0), (1, 1), (0, 0), (0.5, 0.5), (1, 0), (0, 1)] * 3):
        scene = whole.rehearsal(number, config.seed)
        defined = whole.defined & (rng.random(catalogue.size) < np.where(scene.known, known, new))
        scene = replace(scene, defined=defined)
        found.append(rehearse(scene, config.discovery.candidates, 0, matching=scene))
    return found


def main() -> None:
    config, synsets = Config(), read_synsets()
    sources = discovery_sources(config)[0]
    found = [
        each
        for root in BRANCHES
        for each in rehearsals(branch(synsets, root, BRANCHES[root]), sources, config)
    ]
    for kind in ("placing", "matching"):
        lists = Lists.joined([each[kind] for each in found])
        for number in range(RANKERS):
            fresh, rows = fresh_ranker(lists, number), np.arange(len(lists.terms))
            tuned(fresh, lists, rows, number, TrainingSession(), STEPS).save(start_file(f"{kind}-{number}"))
    rows = np.random.default_rng(0).choice(
        np.flatnonzero(lists.right.any(axis=(1, 2))), BORROWED_LISTS, False
    )
    borrowed = replace(lists.take(rows), terms=np.full(len(rows), BORROWED, np.int32))
    borrowed.save(start_file("synonyms"))


if __name__ == "__main__":
    main()
