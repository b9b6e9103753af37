"""What a reviewer may write under `decision` and `right parent`."""

import re
import unicodedata
from collections.abc import Iterable

from spherere.errors import InputError
from spherere.storage.pairs.names import plain

ACCEPT, REJECT = "accept", "reject"
_MARKS = {
    **dict.fromkeys(("accept", "accepted", "yes", "y", "ok", "x", "true", "1", *"✓✔☑✅√"), ACCEPT),
    **dict.fromkeys(("reject", "rejected", "no", "n", "false", "0", *"✗✘❌"), REJECT),
}
# The usual names of relations, by what they say of a row's subject.
_USUAL = {
    "below": r"hyper(nymy?s?)?|isa|kindof|typeof|subclassof|broader(term)?|parent|bt",
    "above": r"hypo(nymy?s?)?|narrower(term)?|child|nt",
    "label": r"syn(onymy?s?)?|sameas|altlabel|usedfor|uf",
    "beside": r"ant(onymy?s?)?|opposite|coord|sibl(ing)?|cohyponymy?|related(to|term)?|rt|seealso",
    "other": r"(mero|holo)(nymy?s?)?|partof|haspart|hasa|madeof|hasproperty|attri(bute)?|entails|causes?",
    "none": r"(random|false|none|unrelated|negative)([nvjar]|noun|verb|adj|adv|\d+)?",
}


def mark_of(cell: str) -> str:
    """ACCEPT, REJECT, nothing, or else what may be a relation."""
    text = cell.strip()
    bare = unicodedata.normalize("NFKC", text).replace("\ufe0f", "").removesuffix(".").strip()
    return _MARKS.get(bare.casefold(), text.removesuffix(".") or text)


def bare_name(relation: str) -> str:
    return plain(re.sub(r"^(skos:|rdfs:|owl:|/r/)", "", relation))


def usual_meaning(relation: str) -> str | None:
    """below, above, label, beside, other or none; None for a name that is not usual."""
    name = bare_name(relation)
    return next((meaning for meaning, names in _USUAL.items() if re.fullmatch(names, name)), None)


def unknown_mark(place: str, mark: str, relations: Iterable[str]) -> InputError:
    known = ", ".join(sorted(set(relations))[:12])
    return InputError(
        f"{place}: the decision {mark!r} is not accept, reject or a known relation ({known}). "
        "Correct it, or clear it to leave the row undecided."
    )


def several_parents(cell: str) -> list[str]:
    separator = "[|\n]" if "|" in cell else "[;\n]"
    return [part.strip() for part in re.split(separator, cell) if part.strip()]


def steps_of(path: str) -> list[str]:
    return [step.strip() for step in path.split(">")]
