"""A vocabulary with what its reviewers have accepted."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from spherere.config import Config
from spherere.errors import InputError
from spherere.storage.vocabularies.concepts import Link, Vocabulary
from spherere.vocabulary.additions import Growing
from spherere.vocabulary.decisions import Decision
from spherere.vocabulary.meanings import Meanings
from spherere.vocabulary.minting import namespace_of
from spherere.vocabulary.naming import Names, Node
from spherere.vocabulary.results import PATH_SEPARATOR
from spherere.vocabulary.verdicts import Claim, Verdicts, verdicts_of

log = logging.getLogger(__name__)

Accepted = Mapping[Claim, Decision]


@dataclass(frozen=True)
class Grown:
    vocabulary: Vocabulary
    rejected: set[tuple[str, str, str]]  # subject, object and relation, as the sheets spell them
    growing: Growing  # what was added, and to what
    names: Names
    verdicts: Verdicts
    concepts_of: Mapping[Node, Sequence[str]]  # each accepted term's concept; a shared label has several


def grow(
    vocabulary: Vocabulary,
    decisions: Sequence[Decision],
    config: Config,
    *,
    terms: Mapping[str, str] | None = None,
    namespace: str | None = None,
    reserved: Iterable[str] = (),
) -> Grown:
    """`terms` are new terms beside the sheets', with their definitions: a right parent may name one.

    New ids are minted under `namespace` or the vocabulary's own, and are none of the `reserved`.
    """
    language = _language(vocabulary, config.input.language)
    names = Names(vocabulary, language, decisions, terms or {})
    meanings = Meanings(vocabulary, config, {decision.relation for decision in decisions})
    verdicts = verdicts_of(decisions, names, meanings)
    growing = Growing(vocabulary, language, namespace or namespace_of(vocabulary.by_id), reserved)
    concepts_of = _add_terms(growing, verdicts.accepted, names)
    _warn_of_rejected_synonyms(verdicts, concepts_of, names)
    for node, ids in concepts_of.items():
        growing.define(ids[0], names.definition(node))
    for claim, decision in verdicts.accepted.items():
        if claim.meaning.kind != "label":
            _add_link(growing, claim, decision, concepts_of, names)
    return Grown(growing.vocabulary(), verdicts.rejected, growing, names, verdicts, concepts_of)


def _language(vocabulary: Vocabulary, asked: str | None) -> str:
    """Asked for en, a vocabulary in en-gb gets labels in en-gb."""
    own, tag = vocabulary.language, (asked or "").lower()
    is_used = any(tag in concept.preferred for concept in vocabulary.concepts)
    return own if not tag or (not is_used and own.startswith(f"{tag}-")) else tag


def _warn_of_rejected_synonyms(
    verdicts: Verdicts, concepts_of: Mapping[Node, Sequence[str]], names: Names
) -> None:
    for first, second, meaning in sorted(verdicts.denied):
        are_one = set(concepts_of.get(first, ())) & set(concepts_of.get(second, [second.key]))
        if are_one and meaning.kind == "label" and Claim(second, first, meaning) not in verdicts.accepted:
            labels = names.label(first), names.label(second)
            log.warning("%r is rejected as a label of %r, but accepted synonyms join them.", *labels)


def _add_terms(growing: Growing, accepted: Accepted, names: Names) -> dict[Node, list[str]]:
    """Each concept's preferred term comes before its others."""
    labels_of: dict[Node, list[Node]] = defaultdict(list)
    for (first, second, meaning), decision in accepted.items():
        if meaning.kind == "label" and first != second:
            if first.is_new:
                labels_of[first].append(second)
            else:
                _relabel(growing, first.key, second.key, decision)
    concepts_of: dict[Node, list[str]] = {}
    for group in _synonym_groups(accepted):
        own = {term: [node.key for node in labels_of[term] if not node.is_new] for term in group}
        shared = list(dict.fromkeys(id_ for ids in own.values() for id_ in ids))
        if not shared:
            uses = Counter(node for term in group for node in labels_of[term])
            group.sort(key=lambda term: (bool(labels_of[term]), -uses[term]))
            shared = [growing.add_concept(names.label(group[0]))]
            if len(group) > 1 and not labels_of[group[1]]:
                log.warning(
                    "%r and %r share an accepted label, so they are one concept.",
                    *map(names.label, group[:2]),
                )
        for term in group:
            concepts_of[term] = own[term] or shared
            for id_ in concepts_of[term]:
                growing.add_label(id_, names.label(term))
    return concepts_of


def _synonym_groups(accepted: Accepted) -> Iterator[list[Node]]:
    """The new terms of accepted rows, joined through any chain of synonyms among them."""
    synonyms: dict[Node, list[Node]] = {node: [] for claim in accepted for node in claim[:2] if node.is_new}
    for first, second, meaning in accepted:
        if meaning.kind == "label" and first.is_new and second.is_new:
            synonyms[first].append(second)
            synonyms[second].append(first)
    for start in list(synonyms):
        group, waiting = [], [start]
        while waiting:
            if (term := waiting.pop()) in synonyms:
                group.append(term)
                waiting += synonyms.pop(term)
        if group:
            yield sorted(group)  # so that the order of rows decides nothing


def _relabel(growing: Growing, source: str, target: str, decision: Decision) -> None:
    """A term that the vocabulary has already may be another concept's label too, but concepts never merge."""
    for end in (decision.subject, decision.object):
        if end.label in growing.concepts[source].other_labels(growing.language):
            growing.add_label(target, end.label)
            return
    raise InputError(
        f"{decision.place}: {growing.label(source)!r} and {growing.label(target)!r} are both concepts of the "
        "vocabulary, and a review cannot merge them. Merge them there, or clear the decision."
    )


def _add_link(
    growing: Growing,
    claim: Claim,
    decision: Decision,
    concepts_of: Mapping[Node, Sequence[str]],
    names: Names,
) -> None:
    firsts, seconds = (concepts_of.get(node, [node.key]) for node in claim[:2])
    meaning, hierarchy = claim.meaning, growing.hierarchy
    ends = [(first, second) for first in firsts for second in seconds]
    # What is said of a known concept's new label is often true of that concept already.
    is_named = growing.label(firsts[0]) in (decision.subject.label, decision.object.label)
    is_label = firsts[0] not in growing.added.concepts and not is_named
    if meaning.kind == "parent" and is_label and any(len(hierarchy.way_up(*pair)) > 1 for pair in ends):
        return
    if len(ends) > 1:
        if any(growing.has_link(Link(*pair, meaning.relation), meaning.property) for pair in ends):
            return
        node, ids = (claim.first, firsts) if len(firsts) > 1 else (claim.second, seconds)
        raise InputError(
            f"{decision.place}: {names.label(node)!r} is accepted as a label of "
            f"{' and '.join(repr(growing.label(id_)) for id_ in ids)}, so this row may be about any one."
        )
    [(first, second)] = ends
    if first == second:
        raise InputError(
            f"{decision.place}: links {names.label(claim.first)!r} to {names.label(claim.second)!r}, "
            "which is the same concept. Keep this row, or those that make them synonyms."
        )
    if meaning.kind == "link":
        growing.add_link(Link(first, second, meaning.relation), meaning.property)
    elif second not in hierarchy.parents(first):
        if way := hierarchy.way_up(second, first):
            cycle = PATH_SEPARATOR.join(map(growing.label, [*way[::-1], first]))
            raise InputError(f"{decision.place}: closes a cycle: {cycle}. Reject one of its links.")
        if is_label and claim.first.is_new:
            log.warning(
                "%s: %r is accepted as a label of %r, which so gets another parent.",
                *(decision.place, names.label(claim.first), growing.label(first)),
            )
        growing.add_parent(first, second)
