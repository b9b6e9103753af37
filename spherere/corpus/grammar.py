"""Text as one symbol a token, so that regular expressions can find its phrases."""

import re
from functools import cache

import numpy as np

from spherere.corpus.tokens import WORD, Tokens, places_among, word_hashes


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# These have symbols of their own, so that an expression can name them.
_NAMED = _words("""
    , ( ) a an the any one of in to as and or is are such including especially particularly notably other
    also often sometimes commonly simply known called termed referred refers kind kinds type types sort
    class category its their this these each every by with from for on at into between through
""")
# The rest of what ends an English noun phrase: function words, and the verbs that most often follow one.
FUNCTION_WORDS = _words("""
    about above across after against along among around before behind below beneath beside besides beyond
    despite down during except inside like near off onto out outside over per since throughout toward
    towards under unlike until up upon versus via within without nor but yet so if then than because
    although though while whereas unless whether when where why how what which who whom whose that those
    there here it itself he him his she her they them themselves we us our you your i me my all both either
    neither few fewer many much more most less least several some no not none another others own same
    various certain different only just even still already always never usually generally typically mainly
    mostly very too rather quite now once again thus hence therefore however instead approximately roughly
    nearly almost etc s t am be been being was were has have had having do does did can could may might must
    shall should will would two three four five six seven eight nine ten first second used using found made
    based located situated composed consisting consists consist containing contains contain formed named
    produced caused characterized characterised designed defined derived developed discovered described
    related associated belonging include includes included involving involves occur occurs occurring become
    becomes became appear appears seen given shown thought considered due
""")
CONTENT, _OTHER, _END = "w", "x", "."
_FIRST_NAMED = 0x100
_MACROS = {"WORD": CONTENT, "ANY": f"[^{_END}]", "START": f"(?<![^{_END}])"}


def symbols(tokens: Tokens, function_words: tuple[str, ...] = FUNCTION_WORDS) -> str:
    """A sentence's last token counts as its end, so that no phrase runs into the next."""
    named = np.arange(len(_NAMED)) + _FIRST_NAMED
    table = np.concatenate([named, np.full(len(function_words), ord(_OTHER)), [ord(CONTENT)]])
    codes = table.astype("<u2")[places_among(tokens.hashes, word_hashes((*_NAMED, *function_words)))]
    codes[(tokens.shapes < WORD) & (codes == ord(CONTENT))] = ord(_OTHER)
    codes[np.flatnonzero(np.diff(tokens.sentences))] = ord(_END)
    return codes.tobytes().decode("utf-16-le")


def symbol_of(word: str) -> str:
    return _MACROS.get(word) or chr(_FIRST_NAMED + _NAMED.index(word))


@cache
def expression(source: str) -> re.Pattern[str]:
    """From one in words, whose tokens stand apart. Quoted signs are tokens; others keep their meaning."""
    return re.compile(
        re.sub(r"'.'|(?<![?<])\b[a-zA-Z]+", lambda word: symbol_of(word[0].strip("'")), source), re.VERBOSE
    )
