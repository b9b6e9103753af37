"""The terms of an OBO file. Its imports are not followed."""

import re
from collections.abc import Mapping
from typing import IO, Any

import fastobo

from spherere.errors import InputError
from spherere.storage.vocabularies.concepts import Link, Property, Vocabulary
from spherere.storage.vocabularies.drafts import Draft
from spherere.storage.vocabularies.syntax import whole_text

_PURL = "http://purl.obolibrary.org/obo/"
_READ = {
    "header": ("ontology", "idspace"),
    "[Term]": ("id", "name", "def", "synonym", "is_a", "relationship", "is_obsolete"),
    "[Typedef]": ("id", "name", "xref", "is_symmetric"),
}
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_TEXT = re.compile(rf"(def|synonym|exact_synonym):\s*({_QUOTED})\s*(EXACT\b)?")
_IDS = re.compile(r"(?:id|is_a):\s*[^\s{!]+|relationship:\s*\S+\s+[^\s{!]+|xref:\s*(?:BFO|RO):\d+")


def obo_vocabulary(source: str, stream: IO[bytes], encoding: str | None) -> Vocabulary:
    try:
        document = fastobo.loads(_needed_lines(whole_text(source, stream, encoding)), threads=1)
    except SyntaxError as error:
        raise InputError(f"{source}, line {error.lineno}: is not valid OBO ({error.msg}).") from None
    header = document.header
    spaces = {str(clause.prefix): str(clause.url) for clause in header if clause.raw_tag() == "idspace"}
    ontology = next((clause.raw_value() for clause in header if clause.raw_tag() == "ontology"), "ontology")
    spaces[""] = f"{ontology}#" if "://" in ontology else f"{_PURL}{ontology}#"
    draft, names = Draft(), {}
    for frame in document:
        if isinstance(frame, fastobo.typedef.TypedefFrame):
            said = {clause.raw_tag(): clause.raw_value() for clause in frame}
            names[str(frame.id)] = name = said.get("name", str(frame.id))
            iri = _iri(said.get("xref", str(frame.id)), spaces)
            draft.properties[name] = Property(iri, said.get("is_symmetric") == "true")
    for frame in document:
        if isinstance(frame, fastobo.term.TermFrame):
            _add_term(draft, frame, spaces, names)
    return draft.finished(source)


def _needed_lines(text: str) -> str:
    """The parser is strict, and published files break the grammar in dates, references and modifiers.

    Those are not read, so they are blanked. Each line keeps its number.
    """
    lines, stanza = [], "header"
    for line in map(str.strip, re.split(r"\r\n?|\n", text)):
        tag = line.partition(":")[0]
        if line.startswith("["):
            stanza = line.partition("]")[0] + "]"
            line = stanza if stanza in _READ else ""
        elif stanza == "[Term]" and (said := _TEXT.match(line)):
            is_exact = said[3] or tag == "exact_synonym"
            line = (
                f"def: {said[2]} []" if tag == "def" else f"synonym: {said[2]} EXACT []" if is_exact else ""
            )
        elif (":" in line or stanza == "header") and tag not in _READ.get(stanza, ()):
            line = ""
        elif ids := _IDS.match(line):
            line = ids[0]
        elif tag == "xref" or line.startswith(("!", "#")):
            line = ""
        lines.append(line)
    return "\n".join(lines) + "\n"


def _add_term(draft: Draft, frame: Any, spaces: Mapping[str, str], names: Mapping[str, str]) -> None:
    id_ = _iri(str(frame.id), spaces)
    concept = draft.concept(id_)
    for clause in sorted(frame, key=lambda clause: clause.raw_tag() != "name"):
        match clause.raw_tag():
            case "name":
                concept.prefer(clause.name)
            case "def":
                concept.define(clause.definition)
            case "synonym":
                concept.also(clause.synonym.desc)
            case "is_obsolete":
                concept.deprecated = clause.obsolete
            case "is_a":
                draft.broader.append((id_, _iri(str(clause.term), spaces)))
            case "relationship":
                relation = names.get(str(clause.typedef), str(clause.typedef))
                draft.properties.setdefault(relation, Property(_iri(str(clause.typedef), spaces), False))
                draft.links.append(Link(id_, _iri(str(clause.term), spaces), relation))


def _iri(id_: str, spaces: Mapping[str, str]) -> str:
    """As the OBO Foundry maps ids, so that they are those of the ontology's OWL."""
    prefix, _, local = id_.partition(":") if ":" in id_ else ("", "", id_)
    return id_ if local.startswith("//") else spaces.get(prefix, f"{_PURL}{prefix}_") + local
