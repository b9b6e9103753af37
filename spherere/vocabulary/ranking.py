"""Scores a new term's candidates: the model's prior first, then a ranker that sees the whole list.

The prior judges a pair alone. A term has few parents, though, so a candidate's standing among the
term's others matters as much. The ranker learns that from known terms hidden in turn, which also
calibrates it on candidates like those that it will meet.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from spherere.inference.predictor import Predictor
from spherere.method.arrays import Array, rank_in_group
from spherere.method.inputs import Inputs
from spherere.method.network import Recipe, Weights, log_probabilities
from spherere.method.spelling import spelling_features
from spherere.terms.labelled import pair_slices
from spherere.terms.lexicon import Knowledge
from spherere.terms.table import Block
from spherere.training.network import Examples, train_network
from spherere.training.session import TrainingSession
from spherere.vocabulary.candidates import Candidates
from spherere.vocabulary.directions import Directions

_LEAST_PRIOR = np.log(0.003)
_RANKER = Recipe(
    hidden=64,
    layers=2,
    epochs=12,
    min_steps=300,
    max_steps=2000,
    batch=512,
    rate=0.01,
    dropout=0.05,
    weight_decay=0.05,
)


class Proposals(NamedTuple):
    """A row per candidate, order and relation that the prior does not rule out."""

    terms: Array
    nodes: Array
    new_first: Array
    relations: Array
    features: Array


@dataclass(frozen=True)
class Scorer:
    predictor: Predictor
    knowledge: Knowledge
    directions: Directions
    hidden: Array | None = None  # marks the known terms that stand in for new ones

    def _priors(self, block: Block) -> tuple[Array, Array]:
        model, priors, spellings = self.predictor.model, [], []
        for _, pairs in block.batches(self.predictor.prior.batch):
            blind = None
            if self.hidden is not None:
                nodes = pairs.terms.read("nodes")
                nodes[self.hidden[nodes]] = -1
                blind = pair_slices(pairs.keys(), model.config.seed) % model.config.prior.folds
            priors.append(self.predictor.prior(pairs, self.knowledge, blind))
            spellings.append(spelling_features(*pairs.terms.code_points(), pairs.subjects, pairs.objects))
        return np.concatenate(priors).clip(-10), np.concatenate(spellings)

    def proposals(self, block: Block, candidates: Candidates) -> Proposals:
        """`block` holds the pairs (new term, candidate)."""
        (forward, spelling), (backward, _) = (
            self._priors(block),
            self._priors(replace(block, subjects=block.objects, objects=block.subjects)),
        )
        symmetric, relations = self.directions.of("symmetric"), forward.shape[1]
        forward[:, symmetric] = np.logaddexp(forward, backward)[:, symmetric] - np.log(2)
        both = np.hstack([forward, backward])
        eligible = np.concatenate([np.ones(relations, bool), ~symmetric]) & np.tile(
            np.arange(relations) != self.predictor.model.unrelated, 2
        )
        rows, kinds = np.nonzero((both > _LEAST_PRIOR) & eligible)
        own, terms, nodes = both[rows, kinds], candidates.terms[rows], candidates.nodes[rows]
        lists = np.unique(terms.astype(np.int64) * 2 * relations + kinds, return_inverse=True)[1]
        best = np.full(len(lists), -np.inf, np.float32)
        np.maximum.at(best, lists, own)
        mass = np.bincount(lists, np.exp(own))[lists]
        graph = self.knowledge.graph
        features = np.column_stack(
            [
                own,
                np.exp(own),
                own - best[lists],
                np.exp(own) / mass,
                np.log(mass),
                np.log1p(rank_in_group(lists, -own)),
                np.exp(both[rows]),
                np.eye(2 * relations)[kinds],
                np.sqrt(candidates.votes[rows]),
                np.log1p(candidates.ranks[rows]),
                np.log1p(graph.edge_starts[nodes + 1] - graph.edge_starts[nodes]),
                spelling[rows],
            ]
        )
        return Proposals(terms, nodes, kinds < relations, kinds % relations, features.astype(np.float32))


def fit_ranker(
    features: Array, right: Array, rows: Array, seed: int, session: TrainingSession
) -> dict[str, Array]:
    examples = Examples(2, right.astype(np.int64), lambda batch: (features[batch], None))
    return train_network(examples, rows, _RANKER, seed, session)[0]


def confidences(ranker: Weights, features: Array) -> Array:
    return np.exp(log_probabilities(ranker, Inputs(features))[:, 1])
