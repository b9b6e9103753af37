"""Reads WordNet 3.0's database files, as Debian's `wordnet-base` installs them."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(os.environ.get("WNSEARCHDIR", "/usr/share/wordnet"))
_FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}

Triple = tuple[str, str, str]


@dataclass(frozen=True)
class Synset:
    words: list[str]
    field: int  # the lexicographer's file: 13 is noun.food
    pointers: list[tuple[str, str, int, int]]  # symbol, target synset, source word, target word
    gloss: str = ""


def read_lines(name: str) -> list[str]:
    if not (FOLDER / name).exists():
        raise SystemExit(f"No WordNet in {FOLDER}: apt install wordnet-base, or set WNSEARCHDIR.")
    return (FOLDER / name).read_text("latin-1").splitlines()


def read_synsets() -> dict[str, Synset]:
    synsets = {}
    for part, name in _FILES.items():
        for line in read_lines(f"data.{name}"):
            if line.startswith(" "):
                continue
            cells = line.partition(" | ")[0].split()
            end = 4 + 2 * int(cells[3], 16)
            words = [re.sub(r"\(\w+\)$", "", word).replace("_", " ") for word in cells[4:end:2]]
            gloss = line.partition(" | ")[2].partition('; "')[0].strip()  # without its examples
            links = [cells[at : at + 4] for at in range(end + 1, end + 1 + 4 * int(cells[end]), 4)]
            pointers = [
                (symbol, kind.replace("s", "a") + target, int(ends[:2], 16), int(ends[2:], 16))
                for symbol, target, kind, ends in links
            ]
            synsets[part + cells[0]] = Synset(words, int(cells[1]), pointers, gloss)
    return synsets


def relations_of(synset: Synset, synsets: dict[str, Synset]) -> Iterator[Triple]:
    """The direct relations of a synset's words, with the narrower term or the part first."""
    for word in synset.words:
        yield from ((word, other, "synonym") for other in synset.words if word < other)
    for symbol, target, source_word, target_word in synset.pointers:
        others = synsets[target].words
        if symbol == "!":
            yield synset.words[source_word - 1], others[target_word - 1], "antonym"
        elif symbol in ("@", "#p"):
            relation = "hypernym" if symbol == "@" else "part_of"
            yield from ((word, other, relation) for word in synset.words for other in others if word != other)


def write_rows(path: Path, rows: list[tuple[str, ...]] | list[Triple]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
