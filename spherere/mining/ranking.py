"""Which phrases are the field's terms: frequent ones, of words that the language at large uses less."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy import wordfreq

from spherere.corpus.counts import Evidence, Query
from spherere.corpus.forms import inflector
from spherere.corpus.meetings import BROADER, NARROWER
from spherere.corpus.scan import Asked
from spherere.errors import InputError
from spherere.method.arrays import Array
from spherere.mining.phrases import Phrases
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.terms import Texts

_SHORTLIST = 4  # times as many terms as are wanted are looked for in the text
_IN_PHRASES = 0.25  # roughly the share of a text's words that stand in counted phrases
_RAREST, _MOST_SPECIFIC, _LEAST_SPECIFIC = 1e-7, 5.0, 0.3
_NAME, _PHRASE, _DEFINED, _LINKED = 0.6, 1.3, 0.5, 0.25
_LEAST_AS_HEAD = 0.12  # of the uses of a noun, in which it ends its phrase


@dataclass(frozen=True)
class Candidates(Artifact):
    """The best first."""

    terms: Texts
    scores: Array


@stage("Ranking the noun phrases")
def shortlist(
    task: Task, summed: Sequence[Stored[Phrases]], language: str, wanted: int, min_count: int
) -> tuple[Stored[Candidates], Asked]:
    phrases = Phrases.summed([each.load() for each in summed])
    spellings = _by_term(phrases, language)
    counts = {words: sum(own.values()) for words, own in spellings.items()}
    uses, heads = Counter[str](), Counter[str]()
    for words, count in counts.items():
        heads[words[-1]] += count
        for word in words:
            uses[word] += count
    specificity, scored = _specificity(uses, language), []
    for words, count in counts.items():
        if count < min_count or heads[words[-1]] < _LEAST_AS_HEAD * uses[words[-1]]:  # an adjective
            continue
        term, own = _spelling(spellings[words], words[-1]), [specificity[word] for word in words]
        if min(own) > _LEAST_SPECIFIC and (language != "en" or _is_english_term(term)):
            is_name = (
                language != "de" and term[0].isupper() and not term.isupper()
            )  # German nouns all look so
            weight = (_NAME if is_name else 1) * (_PHRASE if len(words) > 1 else 1)
            scored.append((-weight * np.log1p(count) * np.sqrt(np.mean(own)), term))
    if not scored:
        raise InputError(
            f"No phrase of the corpus stands out as a term in `{language}`. "
            "Give more text, name its --language, or lower mining.min_count."
        )
    scores, terms = zip(*sorted(scored)[: _SHORTLIST * wanted], strict=True)
    query = Query.of_any_pairs(terms, language)
    return task.save(Candidates(Texts(terms), -np.array(scores))), Asked.saved(task, query)


def _by_term(phrases: Phrases, language: str) -> dict[tuple[str, ...], Counter[str]]:
    """The spellings of each term, whatever their case, hyphens and inflection."""
    base, spellings = inflector(language).base, defaultdict[tuple[str, ...], Counter[str]](Counter)
    for spelling, count in zip(phrases.spellings[:], phrases.counts.tolist(), strict=True):
        *first, last = re.split(r"[\s\-‐‑]+", spelling)
        words = (*map(str.lower if language == "en" else base, first), base(last))
        spellings[words][spelling] += count
    for *first, last in list(spellings) if language == "en" else ():  # plurals that the dictionary sets apart
        singulars = [(*first, last.removesuffix(ending)) for ending in ("s", "es") if last.endswith(ending)]
        if (singular := next(filter(spellings.__contains__, singulars), None)) and not last.endswith(
            ("ss", "ics")
        ):
            spellings[singular] += spellings.pop((*first, last))
    return spellings


def _spelling(spellings: Counter[str], head: str) -> str:
    """The commonest that is not inflected, if there is one."""
    return max(spellings, key=lambda spelling: (spelling.lower().endswith(head), spellings[spelling]))


def _is_english_term(term: str) -> bool:
    """Not "1830s", "planet Jupiter", "brightest star" or "star formed"."""
    words, lemmas = term.split(), inflector("en").lemmas
    if re.match(r"\d+(s|st|nd|rd|th)\b", term) or (words[0].islower() and words[-1].istitle()):
        return False
    compared = [word for word in words if word.endswith(("er", "est")) and lemmas.get(word, word) != word]
    is_adverb = words[-1].endswith("ly") and words[-1].islower() and f"{words[-1][:-1]}ies" not in lemmas
    is_participle = words[-1].endswith("ed") and lemmas.get(words[-1], words[-1]) != words[-1]
    return not (compared or is_adverb or is_participle)


def _specificity(uses: Counter[str], language: str) -> dict[str, float]:
    """The log of how many times more often the corpus uses each word than wordfreq's general sources do."""
    general, size = wordfreq.get_frequency_dict(language), uses.total() / _IN_PHRASES
    paradigms = inflector(language).paradigms
    return {
        word: min(
            np.log(
                count
                / size
                / (_RAREST + sum(general.get(form, 0) for form in {word, *paradigms.get(word, ())}))
            ),
            _MOST_SPECIFIC,
        )
        for word, count in uses.items()
    }


def final_scores(candidates: Candidates, evidence: Evidence) -> Array:
    """A term that the text defines, or calls a kind of another, is likelier to be one of its concepts."""
    every = np.arange(len(candidates.scores))
    terms, _, counts = evidence.partners(0)
    is_linked = np.isin(every, terms[counts[:, [NARROWER, BROADER]].any(axis=1)])
    is_defined = np.isin(every, evidence.definitions(every)[0])
    return candidates.scores * (1 + _DEFINED * is_defined + _LINKED * is_linked)
