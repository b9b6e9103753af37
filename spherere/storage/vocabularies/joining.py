"""Several files' vocabularies as one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from spherere.storage.terms import normalise
from spherere.storage.vocabularies.concepts import Concept, Link, Vocabulary
from spherere.storage.vocabularies.drafts import Draft


def joined(source: str, vocabularies: Sequence[Vocabulary]) -> Vocabulary:
    """Concepts are matched by id. One that has none joins the only concept that has its label."""
    if len(vocabularies) == 1:
        return vocabularies[0]
    ordered = sorted(vocabularies, key=lambda vocabulary: not vocabulary.has_ids)
    draft, main = Draft(), ordered[0].language
    for vocabulary in ordered:
        ids = _ids_in(draft, vocabulary)
        for concept in vocabulary.concepts:
            _add(draft, ids[concept.id], concept, "" if vocabulary.has_ids else main)
        draft.broader += [(ids[child], ids[parent]) for child, parent in vocabulary.broader]
        draft.links += [Link(ids[x], ids[y], relation) for x, y, relation in vocabulary.links]
        draft.properties = dict(vocabulary.properties) | draft.properties
    whole = draft.finished(source, has_ids=ordered[0].has_ids)
    return replace(whole, hierarchy=ordered[0].hierarchy, synonymy=ordered[0].synonymy)


def _ids_in(draft: Draft, vocabulary: Vocabulary) -> dict[str, str]:
    ids = {concept.id: concept.id for concept in vocabulary.concepts}
    if vocabulary.has_ids:
        return ids
    preferred: dict[str, set[str]] = defaultdict(set)
    others: dict[str, set[str]] = defaultdict(set)
    for id_, known in draft.concepts.items():
        if not known.deprecated:
            for label in known.preferred.values():
                preferred[normalise(label)].add(id_)
            for label in (label for labels in known.others.values() for label in labels):
                others[normalise(label)].add(id_)
    for concept in vocabulary.concepts:
        label = normalise(concept.label(""))
        # A path tells a homonym from its namesakes, so only a top one may be another file's concept.
        if concept.id == concept.label("") and len(same := preferred[label] or others[label]) == 1:
            ids[concept.id] = min(same)
    return ids


def _add(draft: Draft, id_: str, concept: Concept, untagged: str) -> None:
    own = draft.concept(id_)
    for language, label in concept.preferred.items():
        own.prefer(label, language or untagged)
    for language, labels in concept.others.items():
        for label in labels:
            own.also(label, language or untagged)
    for language, definition in concept.definitions.items():
        own.define(definition, language or untagged)
    own.deprecated |= concept.deprecated
