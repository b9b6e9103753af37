"""The ids of new concepts."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable

_IRI = re.compile(r"[a-zA-Z][\w+.-]*://[^\s<>\"{}|\\^`]+|(urn|tag|info):[^\s<>\"{}|\\^`]+")
_SLUG = 40


def is_iri(text: str) -> bool:
    return bool(_IRI.fullmatch(text))


def namespace_of(ids: Iterable[str]) -> str:
    """The commonest one; nothing if the ids are not IRIs."""
    counts = Counter(re.sub(r"[^/#:]*$", "", id_.rstrip("/")) if is_iri(id_) else "" for id_ in ids)
    return min(counts, key=lambda namespace: (-counts[namespace], namespace), default="")


def local_name(label: str) -> str:
    """From the label alone: a running number would collide with the editors' or another round's."""
    letters = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall("[a-z0-9]+", letters))[:_SLUG].strip("-")
    return f"{slug or 'concept'}-{hashlib.sha256(label.encode()).hexdigest()[:8]}"


def minted(label: str, namespace: str, taken: Container[str]) -> str:
    name, number = namespace + local_name(label), 1
    while (id_ := name if number == 1 else f"{name}-{number}") in taken:
        number += 1
    return id_
