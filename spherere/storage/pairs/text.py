"""Bytes as text, in blocks of whole lines."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

from spherere.errors import InputError
from spherere.storage.pairs.limits import MAX_BLANK_ROWS, MAX_LINE, too_many_blank_rows

Block = tuple[int, str]  # the number of its first line, and lines that each end in \n

_BLOCK = 2**20
_UNDECODED = re.compile("[\x00\udc80-\udcff]")
_MARKS = re.compile("^\ufeff+", re.MULTILINE)  # joined files have them in the middle too


def text_blocks(
    source: str, stream: IO[bytes], magic: bytes, encoding: str | None, longest: int = MAX_LINE
) -> Iterator[Block]:
    """Blocks that are wholly blank are left out."""
    encoding = encoding or ("utf-16" if magic[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8")
    try:
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
    except LookupError:
        raise InputError(f"--encoding {encoding}: is not an encoding of text.") from None
    number = blank_from = 1
    while block := text.read(_BLOCK):
        block = (block + text.readline(longest + 1)).removesuffix("\n") + "\n"
        after = number + block.count("\n")
        if ("\x00" in block or not block.isascii()) and (undecoded := _UNDECODED.search(block)):
            line = number + block.count("\n", 0, undecoded.start())
            raise InputError(
                f"{source}, line {line}: is not {encoding} text. Save the file as UTF-8, "
                "or name its encoding, as in --encoding cp1252."
            )
        if (start := _long_line(block, longest)) is not None:
            line = number + block.count("\n", 0, start)
            raise InputError(f"{source}, line {line}: is over {longest:,} characters long.")
        if "\ufeff" in block:
            block = _MARKS.sub("", block)
        if not block.isspace():
            yield number, block
            blank_from = after
        elif after - blank_from > MAX_BLANK_ROWS:
            raise too_many_blank_rows(source, blank_from)
        number = after


def _long_line(block: str, longest: int) -> int | None:
    """Where the first line that is too long starts."""
    start = 0
    while len(block) - start > longest:
        if (end := block.rfind("\n", start, start + longest + 1)) < 0:
            return start
        start = end + 1
    return None


def numbered_lines(block: Block) -> Iterator[tuple[int, str]]:
    return enumerate(io.StringIO(block[1]), block[0])
