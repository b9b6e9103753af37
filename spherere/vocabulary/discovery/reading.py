"""What a corpus adds to discovery: definitions, stated links, and the sentences that state them."""

from dataclasses import dataclass, replace

import numpy as np

from spherere.corpus.counts import Evidence, Query, Statistics, check_terms
from spherere.corpus.cues import Cue
from spherere.corpus.meetings import NARROWER, NEAR, SAME, pair_ends
from spherere.corpus.scan import Asked
from spherere.method.arrays import Array, rank_in_group
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.terms import Texts, find
from spherere.vocabulary.discovery.catalogue import DEFINITION_CHARACTERS, Catalogue, Stated

_MOST_NEAR = 100  # of each label's partners, beside those of a stated link


@dataclass(frozen=True)
class Support(Artifact):
    """The best sentence for each stated link between two entries."""

    links: Array  # sorted
    sentences: Texts

    def find(self, entries: Array, cues: Array, others: Array) -> Array:
        """Each link's row, or -1."""
        return find(self.links, _links(entries, cues, others))


def _links(entries: Array, cues: Array, others: Array) -> Array:
    return (entries.astype(np.int64) << 30 | others) << 2 | cues


@stage("Listing what to look for in the text")
def list_labels(task: Task, stored: Stored[Catalogue], language: str) -> Asked:
    labels = stored.load().labels[:]
    check_terms(len(labels))
    return Asked.saved(task, Query.of_any_pairs(labels, language))


@stage("Noting what the text says of the terms")
def read_statements(
    task: Task, stored: Stored[Catalogue], statistics: Statistics
) -> tuple[Stored[Catalogue], Stored[Support], dict[str, int]]:
    """With how many terms the text holds and defines, and the number of texts that now need a vector."""
    given, evidence = stored.load(), statistics.open()
    catalogue = _with_text(given, evidence)
    found = np.bincount(given.owners, evidence.frequencies[:-1])[given.known :] > 0
    sizes = {
        "texts": catalogue.text_count,
        "corpus_words": evidence.words,
        "terms_in_corpus": int(found.sum()),
        "defined_by_corpus": int(catalogue.defined.sum() - given.defined.sum()),
    }
    return task.save(catalogue), task.save(_support(given.owners, evidence)), sizes


def _with_text(catalogue: Catalogue, evidence: Evidence) -> Catalogue:
    """A definition that was given stays."""
    entries, definitions = np.arange(catalogue.size), catalogue.definitions[:]
    rows, quotes = evidence.definitions(entries)
    for entry, sentence in zip(rows.tolist(), quotes.sentences[:], strict=True):
        definitions[entry] = definitions[entry] or sentence[:DEFINITION_CHARACTERS]
    labels, others, counts = evidence.partners(_MOST_NEAR)
    stated = Stated(
        labels, others, counts[:, NEAR], counts[:, SAME], counts[:, NARROWER], evidence.frequencies[:-1]
    )
    return replace(catalogue, definitions=Texts(definitions), stated=stated)


def _support(owners: Array, evidence: Evidence) -> Support:
    pairs = np.unique(np.concatenate([shard.quotes.pairs for shard in evidence.shards]))
    low, high = pair_ends(pairs)
    labels, others = np.concatenate([low, high]), np.concatenate([high, low])
    rows, cues, quotes = evidence.quotes(labels, others)
    links = _links(owners[labels[rows]], cues, owners[others[rows]])
    best = np.flatnonzero((rank_in_group(links, quotes.ranks) == 0) & (cues != Cue.NONE))
    best = best[np.argsort(links[best])]
    return Support(links[best], quotes.take(best).sentences)
