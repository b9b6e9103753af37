"""From each term's chances to the tables that are published."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spherere.config import Discovery
from spherere.corpus.cues import Cue
from spherere.method.arrays import Array, rank_in_group
from spherere.vocabulary.discovery.catalogue import CHILD, LABEL, PARENT, Question
from spherere.vocabulary.discovery.grouping import Naming
from spherere.vocabulary.discovery.lists import Rows, Scored
from spherere.vocabulary.discovery.reading import Support
from spherere.vocabulary.discovery.scene import Scene
from spherere.vocabulary.discovery.tables import scaled, shares, sparse, values_at
from spherere.vocabulary.results import PATH_SEPARATOR, SUGGESTIONS, TERMS

_BEST_FEW = 5
_SUPPORTERS = 3
_LONGEST_PATH = 25
_DEFINED_WEIGHT = 2
_LEAST_DOUBT = 0.02


@dataclass(frozen=True)
class Suggested(Rows):
    terms: Array
    questions: Array
    others: Array
    chances: Array


def suggested(scene: Scene, naming: Naming, scored: Scored, chances: Array, settings: Discovery) -> Suggested:
    """Best first. The terms of one new concept pool their chances, and so agree."""
    catalogue, entries = scene.catalogue, np.arange(scene.catalogue.size)
    groups = np.where(catalogue.is_known[naming.concepts], entries, naming.concepts)
    members = sparse(entries, groups, (len(entries),) * 2)
    pooling = shares(scaled((members @ members.T).tocsr(), columns=1 + (_DEFINED_WEIGHT - 1) * scene.defined))
    parts = [Suggested(naming.terms, np.full(len(naming.terms), LABEL), naming.others, naming.chances)]
    same = sparse(naming.terms, naming.others, members.shape, naming.chances)
    same = pooling @ scaled(same + same.T, columns=~catalogue.is_known)
    # A concept's link is suggested once. Its other labels have it only in case they are none.
    stands_alone = np.where(groups == entries, 1, (1 - naming.confidence).clip(_LEAST_DOUBT))
    for question in (
        np.union1d(catalogue.answers[:, 1], [PARENT] * (not catalogue.known)).astype(int).tolist()
    ):
        rows = scored.questions == question
        own = sparse(scored.terms[rows], scored.candidates[rows], members.shape, chances[rows])
        pooled = scaled(pooling @ own, naming.newness, naming.newness)
        pooled = pooled - pooled.multiply(same)  # a likely synonym is no parent
        cells = pooled.tocoo()
        turned = values_at(pooled[cells.col], cells.row[:, None].astype(np.int32))[:, 0]
        kept = (groups[cells.row] != cells.col) & (cells.data > turned)  # of two new terms, one is the parent
        alone = cells.data * stands_alone[cells.row]
        parts.append(Suggested(cells.row, np.full(cells.nnz, question), cells.col, alone).take(kept))
    found = Suggested.joined(parts)
    found = found.take(~catalogue.is_rejected(found.terms, found.questions, found.others))
    ranks = rank_in_group(found.questions.astype(np.int64) * len(entries) + found.terms, -found.chances)
    least = np.where((ranks < _BEST_FEW) & (found.questions != CHILD), 0.1, 1) * settings.min_confidence
    is_needed = (found.questions == LABEL) & (naming.concepts[found.terms] == found.others)
    is_needed |= (found.questions == PARENT) & (ranks == 0)
    found = found.take((found.chances >= least) | is_needed)
    return found.take(np.lexsort((found.others, found.terms, -found.chances)))


def suggestion_table(
    scene: Scene,
    found: Suggested,
    questions: Sequence[Question],
    concepts: pa.Table,
    terms: pa.Table,
    neighbours: Array,
    support: Support | None,
) -> pa.Table:
    """`neighbours` are each entry's nearest known ones."""
    labels, ids = _labels_and_ids(concepts, terms)
    roles, relations, turned, _ = (
        np.array(column)[found.questions] for column in zip(*questions, strict=True)
    )
    subjects, objects = (
        np.where(turned, found.others, found.terms),
        np.where(turned, found.terms, found.others),
    )
    columns = [
        labels.take(found.terms),
        labels.take(subjects),
        labels.take(objects),
        relations,
        found.chances.astype(np.float32),
        _supporters(scene, found, neighbours, labels),
        ids.take(subjects),
        ids.take(objects),
        roles,
        _paths(found, concepts, labels.to_pylist()),
        _sentences(found, support),
    ]
    return pa.table(columns, schema=SUGGESTIONS)


def term_table(scene: Scene, naming: Naming, concepts: pa.Table, terms: pa.Table) -> pa.Table:
    (labels, ids), entries = _labels_and_ids(concepts, terms), terms["entry"].to_numpy()
    named, is_known = naming.concepts[entries], scene.catalogue.is_known[entries]
    statuses = np.select(
        [is_known, ~scene.description.readable[entries], named != entries],
        ["known", "unreadable", "label"],
        "new concept",
    )
    confidence = pa.array(naming.confidence[entries], mask=statuses == "unreadable")
    columns = [terms["term"], statuses, labels.take(named), ids.take(named), confidence, terms["definition"]]
    return pa.table(columns, schema=TERMS)


def _labels_and_ids(concepts: pa.Table, terms: pa.Table) -> tuple[pa.Array, pa.Array]:
    """Of the entries, as they were spelled."""
    new = terms["term"].filter(pc.greater_equal(terms["entry"], len(concepts))).combine_chunks()
    return (
        pa.concat_arrays([concepts["label"].combine_chunks(), new]),
        pa.concat_arrays([concepts["id"].combine_chunks(), pa.nulls(len(new), pa.string())]),
    )


def _supporters(scene: Scene, found: Suggested, neighbours: Array, labels: pa.Array) -> pa.Array:
    """The term's neighbours that have the same link to the same concept."""
    size, near = scene.catalogue.size, neighbours[found.terms]
    entries, questions, others = scene.catalogue.answers.astype(np.int64).T
    wanted = ((found.questions.astype(np.int64) * size + found.others) * size)[:, None] + near
    holds = np.isin(wanted, (questions * size + others) * size + entries) & (near >= 0)
    holds &= holds.cumsum(axis=1) <= _SUPPORTERS
    starts = np.concatenate([[0], holds.sum(axis=1).cumsum()]).astype(np.int32)
    return pa.ListArray.from_arrays(starts, labels.take(near[holds]))


def _sentences(found: Suggested, support: Support | None) -> pa.Array:
    if not support:
        return pa.nulls(len(found.terms), pa.string())
    cues = np.select(
        [found.questions == each for each in (PARENT, CHILD, LABEL)], [Cue.NARROWER, Cue.BROADER, Cue.SAME]
    )
    rows = support.find(found.terms, cues, found.others)
    return support.sentences.strings.take(pa.array(rows, mask=rows < 0)).cast(pa.string())


def _paths(found: Suggested, concepts: pa.Table, labels: list[str]) -> list[str]:
    """By first parents, and for a new concept by its likeliest."""
    parents = {row: own[0] for row, own in enumerate(concepts["parents"].to_pylist()) if own}
    placed = found.take(found.questions == PARENT)
    parents |= dict(zip(placed.terms[::-1].tolist(), placed.others[::-1].tolist(), strict=True))

    def path(entry: int) -> str:
        way = [entry]
        while way[-1] in parents and parents[way[-1]] not in way and len(way) < _LONGEST_PATH:
            way.append(parents[way[-1]])
        return PATH_SEPARATOR.join(labels[step] for step in reversed(way))

    paths = {entry: path(entry) for entry in np.unique(found.others).tolist()}
    return [paths[entry] for entry in found.others.tolist()]
