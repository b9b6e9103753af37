"""Scans a few passages in this process."""

import numpy as np

from spherere.corpus.counts import Evidence, Query
from spherere.corpus.matching import Forms, Matcher
from spherere.corpus.meetings import add_to_filter, empty_filter, pair_numbers
from spherere.corpus.pieces import batches_of
from spherere.corpus.reading import Passage
from spherere.corpus.scan import scan_batches


def scanned(passages, terms, language="en", wanted=None):
    """Terms are numbered in the order given."""
    numbers, bits = np.arange(len(terms)), None
    if wanted:
        add_to_filter(bits := empty_filter(len(wanted)), pair_numbers(*np.array(wanted).T))
    query = Query(numbers.astype(np.uint64), Forms.of(terms, language), bits)
    batches = batches_of(Passage("text", line, text) for line, text in enumerate(passages, 1))
    found, words = scan_batches(batches, query, Matcher(query.forms), 3)
    return Evidence(query.keys, [found], words, 3)
