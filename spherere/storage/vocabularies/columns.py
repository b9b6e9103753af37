"""What the header of a vocabulary's table says that its columns hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from spherere.storage.pairs.columns import are_codes, are_numbers
from spherere.storage.pairs.names import plain
from spherere.storage.vocabularies.drafts import ConceptDraft

Cells = list[list[str]]  # some rows

_OF = "(concept|class|term|category|node|topic|item|unique)?"
_ID = "(id|ids|identifier|uri|iri|curie|code|key|notation|uuid|guid|no|nr|number)"
_LEVEL = "(level|lvl|tier|depth|ebene|stufe|niveau|nivel|nível|livello|category|cat|kategorie|l)"
# In the order in which they are tried.
_ROLES = {
    "id": rf"{_OF}{_ID}",
    "parent": rf"(parent|broader|super|bt){_OF}s?{_ID}?|{_ID}(of)?parent{_OF}|pid|subclassof|isa",
    "level": rf"{_OF}{_LEVEL}\d+(name|label|category|term)?|(top|main|sub)*(category|topic)\d*(name)?|domain"
    r"|kingdom|phylum|class|order|family|genus|species",
    "path": rf"(full)?{_OF}(path|breadcrumbs?|hierarchy|taxonomy)",
    "label": rf"(pref|preferred|display)?{_OF}(label|name|term|title)|concept|descriptor|bezeichnung|begriff"
    r"|libellé|nom|nombre",
    "others": r"(exact)?synonyms?|(alt|alternative|alternate|other|hidden)(label|name|term)s?|alias(es)?"
    r"|usedfor|uf",
    "definition": r"(definition|description|scopenote|def)s?",
    "deprecated": r"(is)?(deprecated|obsolete|retired)|status",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _ROLES.items()}
_PREFIX = re.compile(r"^(skos|rdfs|owl|dct|dcterms):")
_LANGUAGE = re.compile(r"(.+?)(?:\s*[@_ .(\[]+)([a-z]{2}(?:-[a-z]{2,4})?)[)\]]?", re.IGNORECASE)
_DEPRECATED = {"true", "yes", "y", "x", "1", "deprecated", "obsolete", "retired", "inactive"}


@dataclass(frozen=True)
class Columns:
    header: Sequence[str] = ()
    roles: Sequence[tuple[str, str]] = ()  # each column's role, or "", and its language

    @classmethod
    def named(cls, header: Sequence[str]) -> Columns:
        return cls(header, [_role(_PREFIX.sub("", name)) for name in header])

    def of(self, role: str) -> list[int]:
        return [at for at, (own, _) in enumerate(self.roles) if own == role]

    def first(self, role: str) -> int | None:
        return next(iter(self.of(role)), None)

    def is_first_label(self, at: int) -> bool:
        """Whether a column such as `label` holds the concepts' names, and not a pair's relation."""
        return at in self.of("label")[:1] or (at in self.of("level") and len(self.of("level")) > 2)

    def only_describe(self, besides: Sequence[int]) -> bool:
        """Whether no other column could hold a pair's term or its relation."""
        rest = (role for at, (role, _) in enumerate(self.roles) if at not in besides and self.header[at])
        return set(rest) <= {"id", "others", "definition", "deprecated"}

    def describe(self, concept: ConceptDraft, cells: Sequence[str]) -> None:
        for (role, language), cell in zip(self.roles, cells, strict=False):
            if role == "others":
                for label in re.split(r"[|;\n]", cell):
                    concept.also(label, language)
            elif role == "definition":
                concept.define(cell, language)
            elif role == "deprecated":
                concept.deprecated |= cell.lower() in _DEPRECATED


def _role(name: str) -> tuple[str, str]:
    """`prefLabel@de` and `name_de` are labels in German."""
    if role := _plain_role(name):
        return role, ""
    tagged = _LANGUAGE.fullmatch(name)
    if tagged and (role := _plain_role(tagged[1])) in ("label", "others", "definition"):
        return role, tagged[2].lower()
    return "", ""


def _plain_role(name: str) -> str:
    name = plain(name)
    return next((role for role, pattern in _PATTERNS.items() if pattern.fullmatch(name)), "")


def are_ids(cells: Sequence[str]) -> bool:
    return are_numbers(cells) or are_codes(cells)


def cell(cells: Sequence[str], at: int | None) -> str:
    return cells[at] if at is not None and at < len(cells) else ""
