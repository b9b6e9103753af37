"""Discovery on arrays: rehearse on hidden known terms, then suggest relations for new ones."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from spherere.inference.predictor import Predictor
from spherere.inference.similar import training_block
from spherere.method.arrays import Array, rank_in_group
from spherere.method.graph import build_graph
from spherere.method.network import Weights
from spherere.storage.artifact import Artifact
from spherere.storage.terms import Texts, find
from spherere.terms.table import Block
from spherere.vocabulary.candidates import Candidates, Proposer, term_folds
from spherere.vocabulary.directions import find_directions
from spherere.vocabulary.ranking import Proposals, Scorer, confidences
from spherere.vocabulary.sheet import Sheet

MAX_HIDDEN_PER_FOLD = 600
_BEST_FEW = 5
_SUPPORTERS = 3


@dataclass(frozen=True)
class Rehearsal(Artifact):
    """A row for each proposal that hidden terms got."""

    features: Array
    right: Array
    terms: Array
    hidden: Array  # the terms that were hidden, each once


def model_sheet(predictor: Predictor) -> tuple[Sheet, Array]:
    """The model's related training pairs as a sheet, and all its training pairs' edges."""
    model, (block, relations) = predictor.model, training_block(predictor)
    edges = np.column_stack([block.subjects, block.objects, relations])
    directions = find_directions(model.labels, edges, model.config.relations)
    return Sheet(block.texts[:], block.keys, edges[relations != model.unrelated], directions), edges


@dataclass(frozen=True)
class Discoverer:
    predictor: Predictor

    @cached_property
    def _known(self) -> tuple[Sheet, Array]:
        return model_sheet(self.predictor)

    @cached_property
    def _proposer(self) -> Proposer:
        return Proposer(self._known[0], self.predictor.lexicon.known.node_vectors)

    def rehearse(self, fold: int) -> Rehearsal | None:
        """Hide a fold of the known terms, score their candidates, and mark the right ones."""
        (sheet, edges), lexicon, model = self._known, self.predictor.lexicon, self.predictor.model
        hidden = term_folds(sheet.keys, model.config.seed) == fold
        rest, vectors = sheet.without(hidden), lexicon.known.node_vectors
        terms = np.intersect1d(np.flatnonzero(hidden), sheet.edges[:, :2])[:MAX_HIDDEN_PER_FOLD]
        if not len(terms) or not len(rest.edges):
            return None
        candidates = Proposer(rest, vectors).propose(
            [sheet.terms[term] for term in terms], vectors[terms], terms, model.config.discovery.candidates
        )
        graph = build_graph(edges[~hidden[edges[:, :2]].any(axis=1)], len(sheet.terms), len(model.relations))
        scorer = Scorer(self.predictor, replace(lexicon.knowledge, graph=graph), sheet.directions, hidden)
        block = replace(
            training_block(self.predictor)[0], subjects=terms[candidates.terms], objects=candidates.nodes
        )
        proposals = scorer.proposals(block, candidates)
        new = terms[proposals.terms]
        right = sheet.holds(*_oriented(proposals, new, proposals.nodes), proposals.relations)
        return Rehearsal(proposals.features, right, new, terms)

    def suggest(self, new: Block, spellings: pa.Array, ranker: Weights) -> pa.Table:
        """Suggestions for the subjects of `new`, which `spellings` spell. Known pairs are left out."""
        (sheet, edges), model = self._known, self.predictor.model
        usable = np.flatnonzero(new.table.take(new.table_rows[new.subjects], ["found"])["found"])
        terms, own_nodes = new.subjects[usable], find(sheet.keys, new.keys[new.subjects[usable]])
        if not len(terms):
            return SUGGESTIONS.empty_table()
        candidates = self._proposer.propose(
            new.texts[terms], new.subject_vectors(usable), own_nodes, model.config.discovery.candidates
        )
        known, places = np.unique(candidates.nodes, return_inverse=True)
        block = Block(
            new.table,
            np.concatenate([new.table_rows[terms], known]),
            Texts(new.texts[terms] + [sheet.terms[node] for node in known]),
            np.concatenate([new.keys[terms], sheet.keys[known]]),
            candidates.terms,
            len(terms) + places,
        )
        proposals = Scorer(self.predictor, self.predictor.lexicon.knowledge, sheet.directions).proposals(
            block, candidates
        )
        confidence, own = confidences(ranker, proposals.features), own_nodes[proposals.terms]
        subjects, objects = _oriented(proposals, own, proposals.nodes)
        listed, size = edges[:, :2].astype(np.int64), len(sheet.terms)
        judged = np.isin(subjects.astype(np.int64) * size + objects, listed @ [size, 1])
        judged |= sheet.directions.of("symmetric")[proposals.relations] & np.isin(
            objects.astype(np.int64) * size + subjects, listed @ [size, 1]
        )
        fresh = np.flatnonzero(~(judged & (own >= 0)))
        lists = (
            proposals.terms.astype(np.int64) * len(model.relations) + proposals.relations
        ) * 2 + proposals.new_first
        among_best = rank_in_group(lists[fresh], -confidence[fresh]) < _BEST_FEW
        settings = model.config.discovery
        rows = fresh[
            confidence[fresh] >= np.where(among_best, settings.min_confidence / 10, settings.min_confidence)
        ]
        proposals = Proposals(*(column[rows] for column in proposals))
        term = np.array(spellings.take(usable[proposals.terms]).to_pylist(), object)
        other = np.array([sheet.terms[node] for node in proposals.nodes], object)
        columns = [
            term,
            *_oriented(proposals, term, other),
            [model.relations[number] for number in proposals.relations],
            confidence[rows],
            _supporters(sheet, proposals, candidates),
        ]
        return pa.table(dict(zip(SUGGESTIONS.names, columns, strict=True)), SUGGESTIONS)


SUGGESTIONS = pa.schema({
    "term": pa.string(), "subject": pa.string(), "object": pa.string(), "relation": pa.string(),
    "confidence": pa.float32(), "supported_by": pa.list_(pa.string()),
})  # fmt: skip


def _oriented(proposals: Proposals, new: Array, known: Array) -> tuple[Array, Array]:
    return np.where(proposals.new_first, new, known), np.where(proposals.new_first, known, new)


def _supporters(sheet: Sheet, proposals: Proposals, candidates: Candidates) -> list[list[str]]:
    """The new term's neighbours that have the same relation to the same known term."""
    near = candidates.neighbours[proposals.terms]
    subjects, objects = _oriented(proposals, near.T, proposals.nodes)
    holds = sheet.holds(subjects.T, objects.T, proposals.relations[:, None])
    return [
        [sheet.terms[node] for node in nodes[hold][:_SUPPORTERS]]
        for nodes, hold in zip(near, holds, strict=True)
    ]
