"""Terms that are URIs, as knowledge graphs export them."""

import re
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

# A web address with a path, a URN, a ConceptNet node, a well-known prefix, or an OBO id.
URI = (
    r"^<?(https?://[^/\s]+/\S*[^/\s>]/?|urn:\S+|/c/[a-z-]+/\S+"
    r"|(dbr|dbo|dbc|dbpedia|wd|obo|schema|yago):\S+|[A-Z][A-Za-z]+:\d{4,})>?$"
)
_URI = re.compile(URI)
_CONCEPTNET = re.compile(r"^(?:https?://[^/]*conceptnet[^/]*)?/c/[a-z-]+/([^/]+)")
# These name pages by their titles, which may be 1984 or AC/DC.
_TITLE = re.compile(
    r"^(?:https?://[^/]*(?:wikipedia|wiktionary|dbpedia)\.org/(?:wiki|resource|page)/|dbr:|dbc:)"
    r"(?:Category:)?(.+)"
)
_CAMEL_CASE = re.compile(r"[A-Za-z][a-z]{2,}([A-Z][a-z]+)+")
_ID = re.compile(
    r"[\W\d_]*([a-z])?|[A-Za-z]{0,2}[_-]?\d{3,}[\d._-]*|[QPLC]_?\d+|[A-Za-z]+[_-]?\d{5,}.*"
    r"|(\w{1,8}[_-])?(?=.*\d)[0-9a-fA-F-]{8,}|(?i:concept|term|node|entity|item|class|id|c|n)[_-]?\d+"
)


def uri_words(term: str) -> str | None:
    """The words that a URI ends in; None if it ends in an id; any other term as it is."""
    if not _URI.match(term):
        return term
    uri = term.strip("<>")
    if titled := _CONCEPTNET.match(uri) or _TITLE.match(uri):
        return unquote(titled[1])
    name = unquote(re.split(r"[/#:=]", uri.rstrip("/#"))[-1])
    name = re.sub(r"\.(html?|rdf|ttl|json)$", "", name)
    if _ID.fullmatch(name):
        return None
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower() if _CAMEL_CASE.fullmatch(name) else name


def are_uris(terms: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return pc.match_substring_regex(terms, URI)


def are_opaque(terms: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Which terms are URIs that hold no words."""
    uris = terms.filter(are_uris(terms)).unique().to_pylist()
    return pc.is_in(terms, pa.array([uri for uri in uris if uri_words(uri) is None], terms.type))
