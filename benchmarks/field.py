"""Chooses the Wikipedia articles on one field: those in which one word in 200 is among its keywords.

python -m benchmarks.field WIKIPEDIA_FOLDER OUTPUT_FOLDER
"""

import lzma
import re
import sys
from pathlib import Path

FIELDS = {
    "astronomy": r"astronom\w*|galax\w*|stellar|telescopes?|planets?|nebulae?",
    "music": r"musical|instruments?|chords?|melod\w+|octaves?|tuning",
    "computing": r"software|programming|computers?|processors?|algorithms?|compilers?",
}
SHARE = 1 / 200


def main() -> None:
    source, output = map(Path, sys.argv[1:])
    for field in FIELDS:
        (output / field).mkdir(parents=True, exist_ok=True)
    keywords = re.compile(
        " (?:{})\\b".format("|".join(f"(?P<{field}>{words})" for field, words in FIELDS.items()))
    )
    for file in sorted(source.glob("*.xz")):
        for article in lzma.decompress(file.read_bytes()).decode().split("</doc>\n")[:-1]:
            found, words = [match.lastgroup for match in keywords.finditer(article)], article.count(" ")
            number = re.search(r'id="(\d+)"', article)[1]
            for field in FIELDS:
                if found.count(field) >= max(SHARE * words, 3):
                    (output / field / f"{number}.txt").write_text(article, "utf-8")


if __name__ == "__main__":
    main()
