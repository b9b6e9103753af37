"""Which pairs are of one term: twice, in another case, or with its English plural."""

import numpy as np
import pyarrow as pa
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
    x, y = pairs.subjects, pairs.objects
    initials = pc.utf8_slice_codeunits(folded, 0, 1).dictionary_encode().indices.to_numpy()
    rows = np.flatnonzero((initials[x] == initials[y]) & (abs(lengths[x] - lengths[y]) <= _MOST_ADDED))
    x, y = folded.take(x[rows]), folded.take(y[rows])
    return rows[np.asarray(pc.equal(x, y)) | _is_plural(x, y) | _is_plural(y, x)]


def _is_plural(terms: pa.Array, others: pa.Array) -> Array:
    found = np.zeros(len(terms), bool)
    for one, many in _ENDINGS:
        rows = np.flatnonzero(pc.and_(pc.ends_with(terms, one), pc.ends_with(others, many)))
        stems = pc.utf8_slice_codeunits(terms.take(rows), 0, -len(one) or None)
        found[rows] |= np.asarray(pc.equal(stems, pc.utf8_slice_codeunits(others.take(rows), 0, -len(many))))
    return found & (pc.utf8_length(terms).to_numpy() >= _SHORTEST)
