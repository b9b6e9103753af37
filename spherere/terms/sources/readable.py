"""Whether a model can read a term. Terms that it cannot all get much the same vector."""

from collections.abc import Sequence
from typing import Any


def is_readable(term: str, tokens: Sequence[int], tokenizer: Any) -> bool:
    """Known tokens must spell half of the term's letters; spaces, marks and digits tell too little."""
    unknown = tokenizer.unk_token_id
    spelled = tokenizer.decode([token for token in tokens if token != unknown], skip_special_tokens=True)
    if unknown not in tokens:
        return bool(spelled.strip())
    counts = str.isalpha if any(map(str.isalpha, term)) else str.isalnum
    known = sum(map(counts, spelled))
    return known > 0 and 2 * known >= sum(map(counts, term))
