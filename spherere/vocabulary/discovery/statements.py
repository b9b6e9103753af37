"""What the corpus says of two labels, as tables for the rankers."""

import numpy as np

from spherere.method.arrays import Array
from spherere.vocabulary.discovery.catalogue import Catalogue
from spherere.vocabulary.discovery.tables import Sparse, scaled, sparse

_RARE = 5


def label_tables(catalogue: Catalogue) -> dict[str, Sparse]:
    """(labels, labels) by name, or none without a corpus. The first label is said to be `narrower`."""
    if not (stated := catalogue.stated):
        return {}

    def table(values: Array) -> Sparse:
        return scaled(sparse(stated.labels, stated.others, (len(catalogue.owners),) * 2, values))

    narrower, frequencies = table(np.log1p(stated.narrower)), stated.frequencies + _RARE
    return {
        "narrower": narrower,
        "broader": narrower.T.tocsr(),
        "same": table(np.log1p(stated.same)),
        "near the first": table(2 * np.sqrt(stated.near / frequencies[stated.labels])),
        "near the second": table(2 * np.sqrt(stated.near / frequencies[stated.others])),
    }


def entry_tables(catalogue: Catalogue) -> dict[str, Sparse]:
    """(labels, entries): the sum over each entry's labels."""
    owned = sparse(
        np.arange(len(catalogue.owners)), catalogue.owners, (len(catalogue.owners), catalogue.size)
    )
    return {name: table @ owned for name, table in label_tables(catalogue).items()}
