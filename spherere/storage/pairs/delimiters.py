"""What separates the cells of a text file, judged from its first lines."""

import re
from collections import Counter

_WORD = re.compile(r'"[^"]*"|[^ \n]+')


def usual_width(head: list[str], delimiter: str) -> tuple[float, int]:
    """The share of the rows that have the commonest number of cells above one, and that number."""
    text = re.sub(
        rf'(?:^|(?<={re.escape(delimiter)})) *"(?:[^"]|"")*"(?= *(?:{re.escape(delimiter)}|$))',
        "x",
        "".join(head),
        flags=re.MULTILINE,
    )
    widths = Counter(line.count(delimiter) + 1 for line in text.split("\n") if line.strip())
    return max(
        ((rows / widths.total(), width) for width, rows in widths.items() if width > 1), default=(0, 1)
    )


def best_delimiter(head: list[str]) -> str:
    """The one that splits the most rows alike. Terms seldom hold a tab or a semicolon, so those win ties."""
    fits = {delimiter: usual_width(head, delimiter) for delimiter in "\t;,|"}
    return max(fits, key=lambda delimiter: (fits[delimiter][0], min(fits[delimiter][1], 3)))


def pair_delimiter(head: list[str]) -> str:
    """Terms hold spaces too, so those serve only where nothing else fits and every row has as many words."""
    best = best_delimiter(head)
    words = {len(_WORD.findall(line)) for line in head if line.strip()}
    has_tabs = any("\t" in line.strip() for line in head)
    if usual_width(head, best)[0] < 0.5 and not has_tabs and len(words) == 1 and words != {1}:
        return " "
    return best
