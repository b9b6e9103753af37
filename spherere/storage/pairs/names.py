"""The words that name columns, and those that name relations."""

import re
from collections.abc import Sequence

REVIEW_ROLES = ("decision", "right parent", "new term", "path", "definition", "subject id", "object id")
# The usual names of the subject and the object, best first.
_ORDINARY_PAIRS = [
    ("source", "target"), ("head", "tail"), ("left", "right"), ("first", "second"), ("child", "parent"),
    ("from", "to"), ("start", "end"),
]  # fmt: skip
_TERM_NAMES = [
    ("subject", "object"),
    *[(f"{stem}{first}", f"{stem}{second}")
      for stem in ("term", "word", "w", "concept", "entity", "lemma", "node", "e", "t")
      for first, second in ("12", "ab", "xy")],
    *[(f"{first}{stem}", f"{second}{stem}")
      for stem in ("", "term", "word")
      for first, second in (("subject", "object"), *_ORDINARY_PAIRS, ("narrower", "broader"))],
    ("subj", "obj"), ("src", "dst"), ("hyponym", "hypernym"), ("term", "relatedterm"),
    ("concept", "relatum"), ("word", "relatum"), ("arg1", "arg2"), ("x", "y"),
]  # fmt: skip
_RELATION_NAMES = [
    "relation", "relationtype", "relationship", "rel", "predicate", "label", "class", "type", "gold",
    "beziehung", "beziehungstyp", "relación", "relacion", "relação", "relazione", "relatie", "relacja",
    "vztah", "ilişki", "отношение", "связь", "关系", "關係", "関係", "관계",
]  # fmt: skip
_TERM_NOUN = re.compile(
    r"(term|word|concept|keyword|headword|lemma|descriptor|terme|mot|término|termino|palabra|concepto|termo"
    r"|palavra|conceito|termin[eiy]?|parol[ae]|concett[oi]|woord|begrip|s[łl]owo|poj[ęe]cie|slovo|pojem|kelime"
    r"|terim)s?|entity|entities|\w*begriffe?|(stich|schlag|such)?(wort|wörter)|термины?|слов[оа]|понятие"
    r"|\w?(词|詞|词语|术语|単語|用語|概念)|단어|용어"
)
_COLUMN_WORD = re.compile(
    r"subject|object|source|target|head|tail|left|right|first|second|child|parent|from|to|start|end|narrow(er)?"
    r"|broad(er)?|specific|general|generic|related|candidate|query|new|other|preferred|name|item|text|node|col"
    r"|column|field|value|(hypo|hyper|syno|anto|mero|holo)nyms?|(sub|super)(class|type|ordinate)|category"
    r"|score|similarity|weight|count|notes?|comment|definition|fold|split|bt|nt|rt|part|whole"
    r"|sujet|objet|cible|enfant|générique|spécifique|sujeto|objeto|origen|destino|hijo|padre|genérico"
    r"|específico|sujeito|soggetto|oggetto|subjekt|objekt|quelle|ziel|spalte|colonne|columna|nom|nombre"
    r"|h[iy]p(o|ó|ô|er|éro?|eró|erô)o?n[iy]m[eo]?|субъект|объект|гипоним|гипероним|主语|宾语"
)
_ID_NAME = re.compile(
    r"(pair|row|record|item|term)?(u?uid|guid|id|idx|index|key|no|nr|num|number)|row|line|n"
)
_NO_NAME = re.compile(r"(unnamed\d+|indexlevel\d+)?")  # what pandas calls its index
_RELATION = re.compile(
    r"(co)?hyp(er|o)(nymy?)?|(syn|ant)(onymy?)?|(mero|holo)(nymy?)?|isa|partof|haspart|hasa|coord|sibl"
    r"|random[nvja]?|unrelated|broader|narrower|related|true|false|none|negative|opposite|attri(bute)?|altlabel"
    r"|part|event|causes?|entails|similar|sibling|instance|hypernymof|madeof|hasproperty|[bnr]t|uf"
)
_PREDICATE = re.compile(
    r"(is|has|was)[_ A-Z].*|\w+[_ -](of|with|to|in|by|for|from|on|at|as)|\w*[a-z](Of|With|To|In|By|For)"
    r"|(/r/|rdfs?:|skos:|owl:).+"
)


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def words_of(name: str) -> list[str]:
    """`broaderTerm_2` is broader, term and 2."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def column_roles(cells: Sequence[str]) -> dict[str, int]:
    """The roles that a row names if it is a header, or nothing."""
    names = [plain(cell) for cell in cells]
    for subject, object_ in _TERM_NAMES:
        if subject in names and object_ in names:
            roles = {"subject": names.index(subject), "object": names.index(object_)}
            if (relation := relation_column(cells)) is not None:
                roles["relation"] = relation
            if "decision" in names:
                roles |= {role: names.index(plain(role)) for role in REVIEW_ROLES if plain(role) in names}
            return roles
    return {}


def relation_column(cells: Sequence[str]) -> int | None:
    names = [plain(cell) for cell in cells]
    return next((names.index(name) for name in _RELATION_NAMES if name in names), None)


def is_ordinary_pair(first: str, second: str) -> bool:
    """Whether two names of columns, in this order, are as likely to be a pair of terms."""
    pair = plain(first), plain(second)
    if pair == ("source", "target"):  # the usual header of an edge list
        return False
    return pair in _ORDINARY_PAIRS or pair[::-1] in [*_ORDINARY_PAIRS, ("subject", "object"), ("x", "y")]


def names_terms(cell: str) -> bool:
    """`Broader Term`, `mot_1`, `Begriff`."""
    return any(map(_TERM_NOUN.fullmatch, words_of(cell))) and names_a_column(cell)


def names_a_column(cell: str) -> bool:
    words = [word for word in words_of(cell) if not re.fullmatch(r"\d+|[abxy]", word)]
    known = (_TERM_NOUN.fullmatch(w) or _COLUMN_WORD.fullmatch(w) or w in _RELATION_NAMES for w in words)
    return names_ids(cell) or (bool(words) and all(known))


def names_ids(cell: str) -> bool:
    return cell in ("#", "№") or bool(_ID_NAME.fullmatch(plain(cell)))


def is_unnamed(cell: str) -> bool:
    return bool(_NO_NAME.fullmatch(plain(cell)))


def is_relation(cell: str) -> bool:
    """A usual label, or one that is spelled as predicates are: `trades_with`, `hasPart`."""
    return bool(_RELATION.fullmatch(plain(cell)) or _PREDICATE.fullmatch(cell))
