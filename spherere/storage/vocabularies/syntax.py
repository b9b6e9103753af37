"""Tells RDF and OBO by their first bytes. Every pair file passes here, so no parser is imported."""

import codecs
import re
from typing import IO, Literal

from spherere.errors import InputError

Syntax = Literal["xml", "turtle", "triples", "json-ld", "obo"]

_HEAD_BYTES = 2**16
_COMMENTS = re.compile(r"(?:\s++|[#!][^\r\n]*+)*+")
_IRI = r"<[^<>\s]*>"
_TRIPLE = rf'({_IRI}|_:\S+)\s+({_IRI}|a)\s+({_IRI}|_:\S+|"([^"\\]|\\.)*+"(@[\w-]+|\^\^{_IRI})?)'
_STARTS: dict[Syntax, re.Pattern[str]] = {
    "xml": re.compile(r"<\?xml\s|<!DOCTYPE\s|<!--|<[\w:.-]+\s[^<>]*xmlns"),
    "turtle": re.compile(r"(@?prefix\s+[\w.-]*:\s*|@?base\s+)<[^<>\s]*>\s*(\.|[\r\n#])", re.IGNORECASE),
    "triples": re.compile(rf"{_TRIPLE}[ \t]*(\.\s*($|[<_#@])|[;,]\s+[<\"])"),
    "obo": re.compile(r"format-version:|([\w-]+:[^\r\n]*+\s++)*+\[(Term|Typedef)\]\s+\w+:"),
}
_JSON_LD = re.compile(r'"@(context|graph|id)"\s*:')
_JSON_LINES = re.compile(r"[\[{][^\n]*[\]}][ \t\r]*\n\s*[\[{]")
_OTHER_OWL = re.compile(r"(Prefix|Ontology)(\(|:\s+[\w-]*:?\s*<)")


def syntax_of(source: str, stream: IO[bytes]) -> Syntax | None:
    """`triples` is N-Triples, or Turtle that declares no prefix first."""
    first = stream.read(_HEAD_BYTES)
    stream.seek(0)
    head = first.decode(_marked_encoding(first), "replace")
    head = head[comments.end() :] if (comments := _COMMENTS.match(head)) else head
    if _OTHER_OWL.match(head) and "<http" in head:
        raise other_owl(source, "OWL's functional or Manchester syntax")
    if head.startswith(("{", "[")) and _JSON_LD.search(head) and not _JSON_LINES.match(head):
        return "json-ld"
    return next((syntax for syntax, start in _STARTS.items() if start.match(head)), None)


def other_owl(source: str, syntax: str) -> InputError:
    return InputError(f"{source}: is in {syntax}. Save it as RDF/XML or Turtle, as Protégé and ROBOT can.")


def whole_text(source: str, stream: IO[bytes], encoding: str | None) -> str:
    data = stream.read()
    try:
        return data.decode(encoding or _marked_encoding(data)).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"--encoding {encoding}: is not an encoding of text.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{source}, line {line}: is not {error.encoding} text. Save the file as UTF-8, "
            "or name its encoding, as in --encoding cp1252."
        ) from None


def _marked_encoding(data: bytes) -> str:
    return "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
