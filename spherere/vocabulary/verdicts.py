"""What review sheets hold to be true and false, once their rows are put together."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from spherere.errors import InputError
from spherere.storage.pairs.marks import ACCEPT, REJECT, unknown_mark
from spherere.storage.pairs.reviewed import contradiction
from spherere.storage.terms import normalise
from spherere.vocabulary.decisions import Decision, End
from spherere.vocabulary.meanings import Meaning, Meanings
from spherere.vocabulary.naming import Names, Node


class Claim(NamedTuple):
    """That `first` is under `second`, is a label of it, or is linked to it."""

    first: Node
    second: Node
    meaning: Meaning

    @classmethod
    def of(cls, subject: Node, object_: Node, meaning: Meaning) -> Claim:
        first, second = (object_, subject) if meaning.turned else (subject, object_)
        if meaning.kind == "label" and second.is_new and not first.is_new:
            first, second = second, first
        return cls(first, second, meaning._replace(turned=False))


class Verdict(NamedTuple):
    holds: bool
    decision: Decision
    is_implied: bool = False  # a suggestion that another answer has replaced


@dataclass
class Verdicts:
    accepted: dict[Claim, Decision] = field(default_factory=dict)
    denied: set[Claim] = field(default_factory=set)
    rejected: set[tuple[str, str, str]] = field(default_factory=set)  # as the sheets spell them


def verdicts_of(decisions: Sequence[Decision], names: Names, meanings: Meanings) -> Verdicts:
    """A later sheet overrules an earlier one. Within one, a contradiction is refused."""
    last: dict[Claim, Verdict] = {}
    denials: list[tuple[Claim | None, Decision]] = []
    for decision in decisions:
        for claim, verdict in _said(decision, names, meanings):
            if not verdict.holds:
                denials.append((claim, decision))
            if claim and _overrules(verdict, last.get(claim)):
                last[claim] = verdict
    accepted = {claim: verdict.decision for claim, verdict in last.items() if verdict.holds}
    rejected = {decision.suggestion for claim, decision in denials if claim not in accepted}
    return Verdicts(accepted, last.keys() - accepted.keys(), rejected)


def _overrules(verdict: Verdict, earlier: Verdict | None) -> bool:
    if earlier is None or earlier.decision.sheet is not verdict.decision.sheet:
        return True
    if earlier.is_implied or verdict.is_implied:
        return earlier.is_implied
    if earlier.holds != verdict.holds:
        rejection = (earlier if verdict.holds else verdict).decision
        raise contradiction(verdict.decision.place, rejection.suggestion, earlier.decision.line)
    return False


def _said(decision: Decision, names: Names, meanings: Meanings) -> Iterator[tuple[Claim | None, Verdict]]:
    suggested = meanings.of(decision.relation) or Meaning("none")
    written = None
    if decision.mark not in (ACCEPT, REJECT, "") and not (written := meanings.of(decision.mark)):
        raise unknown_mark(decision.place, decision.mark, meanings.names)
    has_suggestion = bool(decision.subject.label and decision.object.label)
    if has_suggestion and decision.mark == ACCEPT and not decision.relation:
        raise InputError(f"{decision.place}: is accepted, and has no relation.")
    right = written or (suggested if decision.mark == ACCEPT else None)
    moved = []
    if decision.right_parent:
        term = _term(decision, names)
        meaning = Meaning("label" if written and written.kind == "label" else "parent")
        moved = [Claim.of(term, parent, meaning) for parent in names.parents(decision)]
        if not has_suggestion:
            yield from ((each, Verdict(True, decision)) for each in moved)
            return
        if right and _places(decision, right, names):
            right = None
    claim = None
    with suppress(InputError):  # a concept that has gone since is no reason to refuse a rejection
        claim = claim_of(decision, suggested, names)
    held = [*moved, *([claim_of(decision, right, names)] if right and right.kind != "none" else [])]
    is_answered = decision.mark or _places(decision, suggested, names)
    if is_answered and (claim is None or claim not in held):
        yield claim, Verdict(False, decision, is_implied=decision.mark != REJECT)
    for each in held:
        yield each, Verdict(True, decision)


def claim_of(decision: Decision, meaning: Meaning, names: Names) -> Claim:
    is_reworded = meaning.turned or decision.mark not in (ACCEPT, REJECT, "")
    if meaning.kind == "label" and decision.term and is_reworded:  # the term is the label, on either side
        meaning = meaning._replace(turned=not _term_is_subject(decision, names))
    return Claim.of(names.end(decision.subject, decision), names.end(decision.object, decision), meaning)


def _term_is_subject(decision: Decision, names: Names) -> bool:
    subject, object_ = normalise(decision.subject.label), normalise(decision.object.label)
    if (term := normalise(decision.term)) in (subject, object_) and subject != object_:
        return term == subject
    if decision.subject.id is None:
        return not names.known(subject) or bool(names.known(object_))
    return not decision.subject.id or bool(decision.object.id)


def _term(decision: Decision, names: Names) -> Node:
    if not (decision.subject.label and decision.object.label):
        return names.end(End(decision.term, ""), decision)
    return names.end(decision.subject if _term_is_subject(decision, names) else decision.object, decision)


def _places(decision: Decision, meaning: Meaning, names: Names) -> bool:
    """Whether the row gives its term a place, which a right parent replaces. A child or a link is none."""
    return meaning.kind == "label" or (
        meaning.kind == "parent" and meaning.turned != _term_is_subject(decision, names)
    )
