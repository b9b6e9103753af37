"""The triples of an RDF file. Whatever else the file refers to is never opened."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any
from urllib.parse import quote
from xml.parsers import expat
from xml.sax import SAXParseException

import rdflib
from rdflib import Graph
from rdflib.exceptions import ParserError
from rdflib.plugins.parsers.jsonld import to_rdf
from rdflib.plugins.parsers.notation3 import BadSyntax

from spherere.errors import InputError
from spherere.storage.pairs.files import PairFile
from spherere.storage.pairs.streams import read_each
from spherere.storage.vocabularies.syntax import Syntax, other_owl, syntax_of, whole_text

_MAX_ENTITY = 10_000  # characters; real ones abbreviate a namespace
_PROLOG_BYTES = 2**14
_OWL_XML = ("Prefix", "Import", "Annotation", "Declaration", "SubClassOf")  # what it may start with
# Past what they check, rdflib's parsers fail wherever the file trips them.
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, AssertionError, RecursionError)


def read_graph(file: PairFile, encoding: str | None = None) -> Graph | None:
    """The file's own triples and prefixes, with literals as they are written. None if it is not RDF."""
    graph = Graph(bind_namespaces="none")

    def read(source: str, stream: IO[bytes]) -> Iterator[str]:
        if (syntax := syntax_of(source, stream)) not in (None, "obo"):
            parse_into(graph, source, stream, syntax, encoding)
            yield source

    return graph if list(read_each(file.location, read)) else None


def parse_into(graph: Graph, source: str, stream: IO[bytes], syntax: Syntax, encoding: str | None) -> None:
    # Relative IRIs must not depend on where the file is kept, or a concept's id would.
    base = "file:///" + quote(re.sub(r"\.(gz|bz2|xz|lzma)$", "", source.rsplit("/", 1)[-1]))
    try:
        with _as_written():
            if syntax == "xml":
                _check_prolog(source, stream)
                graph.parse(data=stream.read(), format="xml", publicID=base)
            elif syntax == "json-ld":
                to_rdf(_json_ld(source, whole_text(source, stream, encoding)), graph, base, version=1.1)
            else:  # N-Triples is Turtle too, and this parser tells the line of a fault
                text = whole_text(source, stream, encoding)
                text = text if "\n" in text else text.replace("\r", "\n")  # or a comment never ends
                graph.parse(data=text + "\n", format="turtle", publicID=base)
    except (BadSyntax, SAXParseException, expat.ExpatError, ParserError, *_DAMAGE) as error:
        line, cause = _fault(error)
        name = {"xml": "RDF/XML", "json-ld": "JSON-LD", "turtle": "Turtle"}.get(syntax, "N-Triples or Turtle")
        raise InputError(
            f"{source}{f', line {line}' if line else ''}: is not valid {name} ({cause})."
        ) from None


def _fault(error: Exception) -> tuple[int | None, str]:
    match error:
        case BadSyntax():
            return error.lines + 1, error._why
        case SAXParseException():
            return error.getLineNumber(), error.getMessage()
        case expat.ExpatError():
            return error.lineno, expat.ErrorString(error.code)
        case json.JSONDecodeError():
            return error.lineno, error.msg
        case IndexError():
            return None, "it is cut short"
    if placed := re.search(r":(\d+):\d+: (.*)", str(error)):
        return int(placed[1]), placed[2][:200]
    return None, " ".join(str(error).split())[:200]


@contextmanager
def _as_written() -> Iterator[None]:
    """rdflib would respell dates and numbers, and log a traceback for each that is ill-formed."""
    logger = logging.getLogger("rdflib.term")
    before = rdflib.NORMALIZE_LITERALS, logger.disabled
    rdflib.NORMALIZE_LITERALS, logger.disabled = False, True
    try:
        yield
    finally:
        rdflib.NORMALIZE_LITERALS, logger.disabled = before


def _check_prolog(source: str, stream: IO[bytes]) -> None:
    """The parser would skip an external entity in silence, and leave a label short."""
    parser = expat.ParserCreate(namespace_separator=" ")
    lengths: dict[str, int] = {}
    elements: list[str] = []

    def declared(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        where = f"{source}, line {parser.CurrentLineNumber}: the entity {name}"
        if value is None:
            raise InputError(
                f"{where} is in another file, which is not fetched. Write its text in its place."
            )
        inner = re.findall(r"&([^#;&]+);", value)
        lengths[name] = len(value) + sum(lengths.get(entity, 1) for entity in inner)
        if lengths[name] > _MAX_ENTITY:
            raise InputError(f"{where} is over {_MAX_ENTITY:,} characters long.")

    parser.EntityDeclHandler = declared
    parser.StartElementHandler = lambda name, _: elements.append(name)
    while not elements and (data := stream.read(_PROLOG_BYTES)):
        try:
            parser.Parse(data)
        except expat.ExpatError:
            if not elements:  # or else it matters more what kind of file this is
                raise
    stream.seek(0)
    if elements[:2] in ([f"{rdflib.OWL} Ontology", f"{rdflib.OWL} {name}"] for name in _OWL_XML):
        raise other_owl(source, "OWL/XML")
    if elements and (" " not in elements[0] or elements[0].endswith(" html")):
        raise InputError(
            f"{source}: is <{elements[0].split()[-1]}>, a web page or other XML that is not RDF."
        )


def _json_ld(source: str, text: str) -> Any:
    def refuse_remote(context: Any) -> None:
        if isinstance(context, str):
            raise InputError(
                f"{source}: its context is at {context[:200]}, which is not fetched. "
                "Put that context itself in the file, or use the vocabulary's Turtle or RDF/XML."
            )
        for part in context if isinstance(context, list) else ():
            refuse_remote(part)

    def checked(node: dict[str, Any]) -> dict[str, Any]:
        refuse_remote(node.get("@context"))
        refuse_remote(node.get("@import"))
        return node

    return json.loads(text, object_hook=checked)
