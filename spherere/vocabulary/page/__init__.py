"""Discovery's report.html: one offline page, in which an editor reviews the suggestions."""

import json
import re
from collections.abc import Mapping
from importlib import resources
from typing import Any

import pyarrow as pa

from spherere.vocabulary.page.contents import contents

_INCLUDE = re.compile(r"/\* include (\S+) \*/")


def draw_page(
    suggestions: pa.Table, terms: pa.Table, concepts: pa.Table, summary: Mapping[str, Any]
) -> bytes:
    """The tables are those of `results`, and `summary` is what metrics.json holds."""
    folder = resources.files(__name__)
    data = json.dumps(
        contents(suggestions, terms, concepts, summary), ensure_ascii=False, separators=(",", ":")
    ).replace("<", r"\u003c")  # or a term could end the script that holds it
    return _INCLUDE.sub(
        lambda found: data if found[1] == "data" else (folder / found[1]).read_text("utf-8"),
        (folder / "page.html").read_text("utf-8"),
    ).encode()
