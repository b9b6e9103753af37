"""The inflected forms under which a term is looked for."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import cache

lazy from simplemma.strategies.dictionaries import DefaultDictionaryFactory

_MOST_FORMS = 200  # of a phrase whose words all inflect
_SHORTEST = 3  # "as" is no form of "a"
_PLURAL_ENDINGS = ("s", "ae", "i", "a", "men")
_QUALIFIER = re.compile(r"(?<=\S) \([^()]*\)$")  # as in "Mercury (planet)"


class Inflector:
    """By simplemma's dictionary of the language. Without one, a term has only the form that it is given."""

    def __init__(self, language: str) -> None:
        self.is_english, self.lemmas = language == "en", _dictionary(language)
        self.paradigms: dict[str, list[str]] = defaultdict(list)
        for form, lemma in self.lemmas.items():
            if form.isalpha():
                self.paradigms[lemma].append(form)

    def forms(self, term: str) -> set[str]:
        words = _QUALIFIER.sub("", term).split()
        if not words:
            return set()
        choices = [{word} for word in words]
        head = words.index("of", 1) - 1 if "of" in words[1:] else -1
        choices[head] = self._of_word(words[head])
        if not self.is_english:  # adjectives agree, and the head may come first
            every = list(map(self._of_word, words))
            choices = every if math.prod(map(len, every)) <= _MOST_FORMS else choices
        return set(map(" ".join, itertools.product(*choices)))

    def base(self, word: str) -> str:
        """The uninflected form, in lower case."""
        own = word.lower()
        if word.isupper() or len(word) <= _SHORTEST:
            return own
        if self.is_english and not own.endswith(_PLURAL_ENDINGS):  # a participle is a word of its own
            return own
        if lemma := self._lemma(word):
            return lemma.lower()
        return min(own, _regular(own), key=len) if self.is_english else own

    def _lemma(self, word: str) -> str | None:
        for spelling in (word, word.lower(), word.capitalize()):
            if (
                lemma := spelling if spelling in self.paradigms else self.lemmas.get(spelling)
            ) in self.paradigms:
                return lemma
        return None

    def _of_word(self, word: str) -> set[str]:
        own = word.lower()
        if len(word) < _SHORTEST or not word[-1].isalpha():
            return {own}
        if word.isupper():
            return {own, f"{own}s"}
        if lemma := self._lemma(word):
            # The dictionary lists a plural with a sense of its own, such as "masses", apart from its noun.
            plural = [_regular(own)] * (
                self.is_english and lemma.lower() == own and len(_regular(own)) > len(own)
            )
            return {own, lemma.lower(), *plural, *map(str.lower, self.paradigms[lemma])}
        return {own, _regular(own)} if self.is_english and own.isascii() else {own}


def _dictionary(language: str) -> Mapping[str, str]:
    with suppress(ValueError):
        return DefaultDictionaryFactory().get_dictionary(language)
    return {}


def _regular(word: str) -> str:
    """The other number of an English noun that no dictionary has."""
    for ending, other in (
        (r"ies$", "y"),
        (r"(?<=[^aeiou])y$", "ies"),
        (r"(?<=[^siu])s$", ""),
        (r"(s|x|[cs]h)$", r"\1es"),
    ):
        if re.search(ending, word):
            return re.sub(ending, other, word)
    return f"{word}s"


@cache
def inflector(language: str) -> Inflector:
    return Inflector(language)
