"""The prior at work."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from spherere.components.prior import PriorWeights, TextlessWeights
from spherere.features.group import BOTH, NEITHER, TEXT
from spherere.features.pairs import SAME_SIDE, UNSEEN, PairFeatures, familiarity, never_meet
from spherere.method.arrays import Array, log_softmax
from spherere.method.inputs import Inputs
from spherere.method.network import as_weights, log_probabilities, stack_members, unstack_members
from spherere.storage.artifact import Stored
from spherere.terms.lexicon import Lexicon
from spherere.terms.table import Block, Pairs

_SURE = np.log(0.99)  # where the first network is surer than this, the others are not asked


class Expert(IntEnum):
    """A network that leans on a term's own labelled pairs fails where the term has none.

    So each pair goes to networks that were trained with as much evidence as it has.
    """

    BOTH_SEEN = 0
    ONE_UNSEEN = 1
    BOTH_UNSEEN = 2


def route(known: Array) -> Array:
    """Each pair's expert. A term that was only ever an object has no evidence as a subject."""
    both_seen, both_unseen = (known == SAME_SIDE).all(axis=1), (known == UNSEEN).all(axis=1)
    return np.select([both_seen, both_unseen], [Expert.BOTH_SEEN, Expert.BOTH_UNSEEN], Expert.ONE_UNSEEN)


def expert_columns(needs: Array, expert: int, reads_text: bool) -> Array:
    """Marks the columns that an expert reads."""
    unread = (BOTH if expert == Expert.BOTH_UNSEEN else NEITHER) | (NEITHER if reads_text else TEXT)
    return np.equal(needs & unread, NEITHER)


class PriorNetworks:
    def __init__(self, weights: PriorWeights, device: str = "cpu") -> None:
        self.relations, self.needs = int(weights.relations), weights.needs
        self.columns = [expert_columns(weights.needs, expert, weights.READS_TEXT) for expert in Expert]
        stacks = [stack for stack in (weights.both_seen, weights.one_unseen, weights.both_unseen) if stack]
        self.experts = [as_weights(stack, device) for stack in stacks]
        members = list(map(unstack_members, stacks))
        self.firsts = [as_weights(first, device) for first, *_ in members]
        self.others = [as_weights(stack_members(others), device) for _, *others in members if others]

    def __call__(self, inputs: Inputs, known: Array) -> Array:
        """(n, |R|) log probabilities. `known` is the pairs' `familiarity`."""
        routes = np.minimum(route(known), len(self.experts) - 1)
        prior = np.empty((len(known), self.relations), np.float32)
        for expert in np.unique(routes):
            rows, stack = np.flatnonzero(routes == expert), self.experts[expert]
            routed = inputs.take(rows)
            if not (read := self.columns[expert]).all():
                routed = routed._replace(dense=routed.dense.compress(read, axis=1))
            prior[rows] = first = log_probabilities(self.firsts[expert], routed)
            unsure = np.flatnonzero(first.max(axis=1) < _SURE)
            if len(unsure) and self.others:
                others, share = (
                    log_probabilities(self.others[expert], routed.take(unsure)),
                    1 / int(stack["members"]),
                )
                prior[rows[unsure]] = log_softmax(share * first[unsure] + (1 - share) * others)
        return prior


@dataclass(frozen=True)
class PriorModel:
    """No more than giving priors takes, so that the stages which do outlive other changes."""

    lexicon: Lexicon
    weights: Stored[PriorWeights]
    textless: Stored[TextlessWeights] | None
    groups: tuple[str, ...]


class PriorPredictor:
    def __init__(self, model: PriorModel, device: str, memory_mb: int) -> None:
        self.model, self.batch = model, model.lexicon.batch_size(memory_mb)
        self.networks = PriorNetworks(model.weights.load(), device)
        self.textless = PriorNetworks(model.textless.load(), device) if model.textless else None

    def of_inputs(self, inputs: Inputs, known: Array) -> Array:
        if not self.textless:
            return self.networks(inputs, known)
        prior = np.empty((len(known), self.networks.relations), np.float32)
        apart = never_meet(inputs.dense, self.networks.needs)
        for networks, rows in ((self.textless, apart), (self.networks, ~apart)):
            prior[rows] = networks(inputs.take(rows), known[rows])
        return prior

    def __call__(self, pairs: Pairs) -> Array:
        """Log probabilities."""
        knowledge = self.model.lexicon.knowledge
        known, ends = familiarity(knowledge, pairs), pairs.ends()
        prior = np.empty((len(known), self.networks.relations), np.float32)
        for rows, features in PairFeatures(knowledge, pairs, self.model.groups).batches():
            prior[rows] = self.of_inputs(Inputs(features, ends.take(rows)), known[rows])
        return prior

    def of_block(self, block: Block, rows: Array | None = None) -> Array:
        rows = np.arange(len(block)) if rows is None else rows
        prior = np.empty((len(block), self.networks.relations), np.float32)
        for batch, pairs in block.batches(self.batch, block.by_subject(rows)):
            prior[batch] = self(pairs)
        return prior[rows]
