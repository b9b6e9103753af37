import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spherere.corpus.counts import MAX_TERMS, check_terms, shards_of
from spherere.corpus.cues import Cue
from spherere.corpus.meetings import pair_numbers
from spherere.corpus.patterns import meetings_in
from spherere.corpus.tokens import tokenise
from spherere.errors import InputError
from tests.corpus.scanning import scanned

FIRST, SECOND = np.array([0]), np.array([1])


@pytest.mark.parametrize(
    ("term", "text", "count", "language"),
    [
        ("mouse", "Mice fled; a mouse's tail; mousetrap", 2, "en"),
        ("Black holes", "a black hole, two black-hole jets and black holes", 3, "en"),
        ("bird of prey", "Birds of prey", 1, "en"),
        ("magnetar", "magnetars", 1, "en"),
        ("mass", "masses", 1, "en"),
        ("cat", "category, concatenate, bobcat", 0, "en"),
        ("WHO", "who told the WHO", 1, "en"),
        ("dna", "DNA", 1, "en"),
        ("C++", "C++ is not C", 1, "en"),
        ("Mercury (planet)", "Mercury", 1, "en"),
        ("hyphenation", "hy\u00adphenation", 1, "en"),
        ("Parkinson's disease", "Parkinson’s disease", 1, "en"),
        ("schwarzes Loch", "in schwarzen Löchern", 1, "de"),
        ("кошка", "Кошки и кошкой", 2, "ru"),
        ("黑洞", "银河系中心有一个黑洞。黑色的洞", 1, "zh"),
        ("แมว", "ฉันรักแมวมาก", 1, "th"),
        ("--", "a -- b", 0, "en"),
    ],
)
def test_a_term_is_found_in_its_forms_and_nowhere_else(term, text, count, language):
    assert scanned([text], [term], language).frequencies[0] == count


def test_a_phrase_does_not_run_from_one_passage_into_the_next():
    assert scanned(["It is black", "hole in one"], ["black hole"]).frequencies[0] == 0


def test_sentences_end_at_stops_but_not_at_abbreviations():
    text = "Dr. No met J. Doe, i.e. Ann. It cost 3.5 dollars! Why?[1] 好。对\n"
    tokens = tokenise(text)
    starts = tokens.starts[np.flatnonzero(np.diff(tokens.sentences, prepend=-1))]
    assert [text[start] for start in starts] == ["D", "I", "W", "[", "对"]


@given(
    st.lists(
        st.lists(st.sampled_from(["ant", "bee", "elk", "of", "ant bee"]), min_size=1, max_size=12), min_size=1
    )
)
def test_meetings_are_counted_as_by_hand_whatever_else_is_looked_for(sentences):
    passages, terms = [" ".join(words) for words in sentences], ["ant", "elk", "bee", "ant bee"]
    counts = [Counter(passage.split()) for passage in passages]
    for listed in (terms, terms[:2]):
        evidence = scanned(passages, listed, wanted=[(0, 1)])
        assert meetings_in(evidence.patterns(FIRST, SECOND))[0] == sum(
            each["ant"] * each["elk"] for each in counts
        )
        assert evidence.frequencies[0] == sum(each["ant"] for each in counts)


def test_patterns_tell_the_words_between_and_the_order():
    evidence = scanned(
        ["ant near elk", "bee near owl", "owl near ant"],
        ["ant", "elk", "owl", "bee"],
        wanted=[(0, 1), (3, 2), (0, 2)],
    )
    counts = evidence.patterns(np.array([0, 3, 2, 0]), np.array([1, 2, 0, 2]), words=True).tocsr()
    first, second, third, turned = (set(counts[[row]].indices) for row in range(4))
    assert len(first) > 2
    assert first == second == third == {column ^ 1 for column in turned}


@pytest.mark.parametrize(
    ("sentence", "cue"),
    [
        ("A pulsar is a rapidly spinning star.", Cue.NARROWER),
        ("In astronomy, a pulsar (from pulse) is a type of star that spins.", Cue.NARROWER),
        ("We saw stars such as dwarfs, giants and pulsars in the sky.", Cue.NARROWER),
        ("There are pulsars and other stars in it.", Cue.NARROWER),
        ("Pulsars, including stars, are rare.", Cue.BROADER),
        ("A pulsar, also known as a star, spins.", Cue.SAME),
        ("The mass of a pulsar is a star.", Cue.NONE),
        ("A pulsar is a star remnant.", Cue.NONE),
        ("A pulsar is not a star.", Cue.NONE),
        ("We saw a pulsar. Other stars were faint.", Cue.NONE),
    ],
)
def test_a_cue_says_which_term_is_the_kind(sentence, cue):
    _, cues, quotes = scanned([sentence], ["pulsar", "star"]).quotes(FIRST, SECOND)
    assert list(zip(cues, quotes.sentences[:], strict=True)) == [(cue, sentence)] * bool(cue)
    turned = scanned([sentence], ["star", "pulsar"]).quotes(SECOND, FIRST)[1]
    assert turned.tolist() == cues.tolist()


def test_an_acronym_in_brackets_is_its_phrase():
    evidence = scanned(["We used the Very Large Array (VLA) then."], ["VLA", "Very Large Array", "array"])
    rows, cues, _ = evidence.quotes(np.array([0, 0]), np.array([1, 2]))
    assert (rows.tolist(), cues.tolist()) == ([0], [Cue.SAME])


def test_the_definition_under_the_terms_own_heading_is_best_in_any_order():
    articles = [
        ["Stars shine. A nova is a rare sight."],
        ["Nova", "A nova is a sudden brightening of a star."],
        ["The nova is the talk of the town."],
    ]
    for order in itertools.permutations(articles):
        quotes = scanned([*passages for passages in order], ["nova"]).quotes(FIRST, FIRST)[2]
        assert quotes.sentences[0] == articles[1][1]


def test_a_frequent_terms_pairs_spread_over_the_tasks():
    pairs = pair_numbers(np.zeros(8000, int), np.arange(1, 8001))
    assert max(map(len, shards_of(pairs, 8))) < 1150


def test_few_pairs_are_counted_that_were_not_wanted():
    terms = [f"t{number}" for number in range(1000)]
    passages = [" ".join(np.random.default_rng(line).choice(terms, 20)) for line in range(1000)]
    wanted = [(x, y) for x in range(100) for y in range(100, 400)]
    found = np.unique(scanned(passages, terms, wanted=wanted).shards[0].quotes.pairs)
    assert np.isin(found, pair_numbers(*np.array(wanted).T)).mean() > 0.95


def test_too_many_terms_are_refused():
    check_terms(MAX_TERMS)
    with pytest.raises(InputError, match="Split the pairs"):
        check_terms(MAX_TERMS + 1)
