"""An RDF graph as the bytes of a file, in the format that the file's name asks for."""

import io
import json
import re
from pathlib import PurePosixPath
from typing import Any

from rdflib import RDF, BNode, Graph, Literal
from rdflib.plugins.serializers.turtle import TurtleSerializer
from rdflib.term import Node

from spherere.errors import InputError
from spherere.storage.pairs.streams import is_packed

_FORMATS = {
    ".rdf": "xml",
    ".owl": "xml",
    ".xml": "xml",
    ".nt": "nt",
    ".jsonld": "json-ld",
    ".json": "json-ld",
}
_NOT_RDF = (".xlsx", ".csv", ".tsv", ".parquet", ".obo")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class _ExactTurtle(TurtleSerializer):
    """rdflib's own writes numbers and truth values in short, which changes or rounds some of them."""

    def label(self, node: Node, position: int) -> str:
        if isinstance(node, Literal) and node.datatype:
            return f"{Literal(str(node)).n3()}^^{self.get_pname(node.datatype, False) or node.datatype.n3()}"
        return super().label(node, position)

    def isValidList(self, l_: Node) -> bool:
        """Brackets would lose a cell that has a name, or that something else refers to."""
        while l_ != RDF.nil:
            is_cell = sorted(map(str, self.store.predicates(l_))) == [str(RDF.first), str(RDF.rest)]
            if not (is_cell and isinstance(l_, BNode) and self._references[l_] == 1):
                return False
            l_ = next(self.store.objects(l_, RDF.rest))
        return True


def _flat_json_ld(graph: Graph) -> list[dict[str, Any]]:
    """rdflib's own turns typed literals into JSON's numbers, and loses some blank nodes."""

    def value(node: Node) -> dict[str, str]:
        if not isinstance(node, Literal):
            return {"@id": node.n3() if isinstance(node, BNode) else str(node)}
        kind = {"@language": node.language, "@type": node.datatype}
        return {"@value": str(node), **{key: str(each) for key, each in kind.items() if each}}

    nodes: dict[Node, dict[str, Any]] = {}
    for subject, predicate, object_ in sorted(graph, key=lambda triple: tuple(map(str, triple))):
        node = nodes.setdefault(subject, value(subject))
        if predicate == RDF.type and not isinstance(object_, Literal):
            node.setdefault("@type", []).append(value(object_)["@id"])
        else:
            node.setdefault(str(predicate), []).append(value(object_))
    return list(nodes.values())


def format_of(name: str) -> str:
    if (suffix := PurePosixPath(name).suffix.lower()) in _NOT_RDF or is_packed(name):
        raise InputError(f"--output {name}: an export is plain RDF. Use .ttl, .rdf, .nt or .jsonld.")
    return _FORMATS.get(suffix, "turtle")


def serialised(graph: Graph, format_: str) -> bytes:
    if format_ == "turtle":
        _ExactTurtle(graph).serialize(content := io.BytesIO())
        return content.getvalue()
    if format_ == "json-ld":
        return json.dumps(_flat_json_ld(graph), ensure_ascii=False, indent=1).encode()
    if format_ == "nt":  # sorted, so that two exports can be compared
        return b"".join(sorted(graph.serialize(format="nt", encoding="utf-8").splitlines(keepends=True)))
    if format_ == "xml" and (text := next(filter(_NOT_XML.search, map(str, graph.objects())), None)):
        raise InputError(f"RDF/XML cannot hold the control character in {text[:80]!r}. Write a .ttl file.")
    try:
        return graph.serialize(format=format_, encoding="utf-8")
    except ValueError as error:  # a property whose IRI does not end in an XML name
        raise InputError(f"The vocabulary does not fit that format ({error}). Write a .ttl file.") from None
