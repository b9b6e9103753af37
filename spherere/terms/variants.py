"""Which pairs are of one term: twice, in another case, or with its English plural."""

import numpy as np
import pyarrow.compute as pc

from spherere.method.arrays import Array
from spherere.terms.table import Pairs

_ENDINGS = (
    ("", "s"), ("s", "ses"), ("x", "xes"), ("z", "zes"), ("h", "hes"), ("o", "oes"), ("y", "ies"),
    ("f", "ves"), ("fe", "ves"), ("a", "ae"), ("us", "i"), ("um", "a"), ("on", "a"), ("is", "es"),
    ("ix", "ices"), ("ex", "ices"), ("man", "men"), ("child", "children"), ("ouse", "ice"),
    ("oot", "eet"), ("ooth", "eeth"), ("oose", "eese"),
)  # fmt: skip
_SHORTEST, _MOST_ADDED = 3, 3  # "as" is no plural of "a"


def of_one_term(pairs: Pairs) -> Array:
    """The rows of such pairs."""
    folded = pc.utf8_lower(pairs.terms.texts.strings)
    lengths = pc.utf8_length(folded).to_numpy()
    initials = pc.utf8_slice_codeunits(folded, 0, 1).dictionary_encode().indices.to_numpy()
    x, y = pairs.subjects, pairs.objects
    rows = np.flatnonzero((initials[x] == initials[y]) & (abs(lengths[x] - lengths[y]) <= _MOST_ADDED))
    ends = zip(folded.take(x[rows]).to_pylist(), folded.take(y[rows]).to_pylist(), strict=True)
    return rows[np.array([x == y or _is_plural(x, y) or _is_plural(y, x) for x, y in ends], bool)]


def _is_plural(term: str, other: str) -> bool:
    return (
        len(term) >= _SHORTEST
        and other.startswith(term[:-4])
        and any(term.endswith(one) and term.removesuffix(one) + many == other for one, many in _ENDINGS)
    )
