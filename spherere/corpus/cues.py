"""English phrases that state a relation outright, after Hearst (1992), and sentences that define."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from spherere.corpus.grammar import expression, symbols
from spherere.corpus.tokens import CAPITALS, Tokens
from spherere.method.arrays import Array


class Cue(IntEnum):
    """What the first of two terms is said to be."""

    NONE = 0
    SAME = 1
    NARROWER = 2
    BROADER = 3


_NOUN, _ARTICLE = "WORD{1,5}+", "(?: a | an | the )?"
_KIND_OF = "(?: (?: kind | kinds | type | types | sort | class | category ) of (?: a | an )? )?"
_ALIAS = """(?: (?: also | often | sometimes | commonly )+ (?: known as | called | termed | referred to as )
    | or simply )"""
_EXAMPLES = f"""(?: such as | including | especially | particularly | notably )
    ( {_ARTICLE} {_NOUN} (?: ',' {_ARTICLE} {_NOUN} )* (?: ','? (?: and | or ) {_ARTICLE} {_NOUN} )? )"""
_OTHERS = f"(?: and | or ) other {_KIND_OF} ( {_NOUN} )"
_ALIASES = f"{_ALIAS} {_ARTICLE} ( {_NOUN} )"
_BRACKETED = "'(' ( WORD ) ')'"
_DEFINITION = f"""START (?: in {_NOUN} (?: and {_NOUN} )? ',' )?
    (?: a | an | (?P<definite> the ) )? (?P<term> {_NOUN} )
    (?: '(' ANY{{1,40}}? ')' )? (?: ',' ANY{{1,15}}? ',' )?
    (?: (?: is | refers to ) (?: a | an | any | (?P<role> the ) )
        | (?P<plural> are ) (?= {_NOUN} (?! by | in | to | as | for ) ) )
    {_KIND_OF} (?: WORD ',' (?= WORD WORD ) )? (?P<kind> {_NOUN} )?"""
ANYWHERE = -1


class Frames(NamedTuple):
    """By the token at which a second term ends. One that may start ANYWHERE is its phrase's head."""

    cues: Array
    first_starts: Array
    first_ends: Array
    second_starts: Array
    defined_from: Array  # where the term that ends here starts, if its sentence defines it
    doubts: Array  # how little like a definition that sentence is


def find_frames(tokens: Tokens) -> Frames:
    text, size = symbols(tokens), len(tokens.hashes) + 1
    frames = Frames(np.zeros(size, np.uint8), *np.full((5, size), ANYWHERE, np.int32))
    found = list(_listed(text, tokens))
    for match in expression(_DEFINITION).finditer(text):
        frames.defined_from[match.end("term")] = match.start("term")
        # "The city is a centre of trade" tells of one city, and "Snakes are long" of no kind.
        frames.doubts[match.end("term")] = (
            bool(match["definite"]) + bool(match["role"]) + 2 * bool(match["plural"])
        )
        if match["kind"] and not match["role"]:
            found.append((match.end("kind"), Cue.NARROWER, *match.span("term"), ANYWHERE))
    ends, *columns = np.array(found, np.int32).reshape(-1, 5).T
    for frame, column in zip(frames, columns, strict=False):
        frame[ends] = column
    return frames


def _listed(text: str, tokens: Tokens) -> Iterator[tuple[int, Cue, int, int, int]]:
    noun, sign = expression(_NOUN), expression("',' | '('")

    def before(cue: int) -> tuple[int, int]:
        """The whole phrase that a cue follows."""
        end = cue - bool(cue and sign.match(text, cue - 1))
        return end - len(own[0]) if (own := noun.match(text[max(end - 5, 0) : end][::-1])) else end, end

    for match in expression(_EXAMPLES).finditer(text):
        end = before(match.start())[1]
        for item in noun.finditer(text, *match.span(1)):
            yield item.end(), Cue.BROADER, ANYWHERE, end, item.start()
    for match in expression(_OTHERS).finditer(text):
        yield match.end(1), Cue.NARROWER, *before(match.start()), ANYWHERE
    for match in expression(_ALIASES).finditer(text):
        yield match.end(1), Cue.SAME, *before(match.start()), match.start(1)
    for match in expression(_BRACKETED).finditer(text):
        if tokens.shapes[at := match.start(1)] == CAPITALS:  # an acronym, of as many words as it has letters
            end = match.start()
            yield at + 1, Cue.SAME, max(end - (tokens.ends[at] - tokens.starts[at]), 0), end, at
