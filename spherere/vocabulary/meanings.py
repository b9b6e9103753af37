"""What the relation of a suggestion, or one written in its place, means in a vocabulary."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from spherere.config import Config, Relation
from spherere.errors import InputError
from spherere.storage.labelled import label_key
from spherere.storage.pairs.marks import usual_meaning
from spherere.storage.pairs.names import plain
from spherere.storage.vocabularies.concepts import Property, Vocabulary
from spherere.vocabulary.directions import EITHER_WAY, SKOS_PREFIX
from spherere.vocabulary.minting import is_iri

_RELATED = Property("related", symmetric=False)


class Meaning(NamedTuple):
    kind: Literal["parent", "label", "link", "none"]
    turned: bool = False  # whether the parent, or the preferred label, is the subject
    relation: str = ""  # of a link
    property: Property = _RELATED


class Meanings:
    def __init__(self, vocabulary: Vocabulary, config: Config, suggested: Iterable[str] = ()) -> None:
        """`suggested` are relations that a model has given, and so has been taught."""
        self._hierarchy = hierarchy = vocabulary.hierarchy
        own = {
            **{name: Meaning("link", False, name, of) for name, of in vocabulary.properties.items()},
            **dict.fromkeys(config.unrelated or (), Meaning("none")),
            vocabulary.synonymy.relation: Meaning("label", vocabulary.synonymy.turned),
            hierarchy.relation: Meaning("parent", hierarchy.turned),
        }
        meanings = {
            **{name: self._undeclared(name) for name in suggested if name},
            **{name: self._declared(name, relation) for name, relation in config.relations.items()},
        }
        self.names = [*meanings, *own]
        self._known = {label_key(name): meaning for name, meaning in [*meanings.items(), *own.items()]}

    def of(self, relation: str) -> Meaning | None:
        """None for a relation that nothing knows."""
        if (key := label_key(relation)) not in self._known and usual_meaning(relation):
            self._known[key] = self._undeclared(relation)
        return self._known.get(key)

    def _undeclared(self, name: str) -> Meaning:
        match usual := usual_meaning(name):
            case "below" | "above":
                # People write "hypernym" both ways round, so such names are read as the vocabulary's is.
                own = self._hierarchy
                is_loose = all(EITHER_WAY.fullmatch(plain(each)) for each in (name, own.relation))
                backwards = is_loose and own.turned != (usual_meaning(own.relation) == "above")
                return Meaning("parent", backwards != (usual == "above"))
            case "label":
                return Meaning("label")
            case "none":
                return Meaning("none")
        return Meaning("link", False, name, Property("related", symmetric=usual == "beside"))

    def _declared(self, name: str, relation: Relation) -> Meaning:
        usual, skos = self._undeclared(name), SKOS_PREFIX.sub("", relation.skos or "")
        if skos in ("broader", "narrower") or (not skos and usual.kind == "parent"):
            turned = skos == "narrower" or usual.turned
            return Meaning("parent", relation.direction == "broad_first" if relation.direction else turned)
        if skos == "altLabel":
            return Meaning("label")
        if not skos and usual.kind != "link":
            return usual
        if skos not in ("", "related", "none") and not is_iri(skos := relation.skos or ""):
            raise InputError(
                f"relations.{name}.skos={skos}: must be broader, related, altLabel, none or a full IRI."
            )
        symmetric = relation.direction == "symmetric" if relation.direction else usual.property.symmetric
        return Meaning("link", False, name, Property(skos or "related", symmetric))
