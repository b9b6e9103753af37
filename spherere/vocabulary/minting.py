"""The ids of new concepts."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Container
from urllib.parse import quote

from spherere.storage.terms import normalise

_IRI = re.compile(r"[a-zA-Z][\w+.-]*://[^\s<>\"{}|\\^`]+|(urn|tag|info):[^\s<>\"{}|\\^`]+")
_SLUG = 40


def is_iri(text: str) -> bool:
    return bool(_IRI.fullmatch(text))


def namespace_of(ids: Collection[str]) -> str:
    """The commonest one; nothing if the ids are not IRIs."""
    counts = Counter(_stem(id_.rstrip("/")) if is_iri(id_) else "" for id_ in ids)
    if len(counts) == len(ids) > 1:  # as of concept/1#this and concept/2#this
        shared = _stem(min(counts))
        while shared and not max(counts).startswith(shared):
            shared = _stem(shared[:-1])
        if is_iri(shared):
            return shared
    return min(counts, key=lambda namespace: (-counts[namespace], namespace), default="")


def _stem(iri: str) -> str:
    return iri[: max(map(iri.rfind, "/#:")) + 1]


def name_in_iri(label: str) -> str:
    """How a vocabulary without ids names a concept. Dots alone would be read as a step in a path."""
    name = quote(label.replace(" ", "_"), safe="")
    return name if name.strip(".") else name.replace(".", "%2E")


def is_minted(id_: str, label: str) -> bool:
    """Whether an export would have given this id to a new term."""
    return _local_name(normalise(label)) in id_ or id_.removeprefix(_stem(id_)) == name_in_iri(label)


def _local_name(label: str) -> str:
    """From the label alone: a running number would collide with the editors' or another round's."""
    letters = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall("[a-z0-9]+", letters))[:_SLUG].strip("-")
    return f"{slug or 'concept'}-{hashlib.sha256(label.encode()).hexdigest()[:8]}"


def minted(label: str, namespace: str, taken: Container[str]) -> str:
    name, number = namespace + _local_name(normalise(label)), 1
    while (id_ := name if number == 1 else f"{name}-{number}") in taken:
        number += 1
    return id_
