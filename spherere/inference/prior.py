"""The prior: a distribution over the relations for each pair (section 3.2)."""

from collections.abc import Mapping

import numpy as np

from spherere.method.arrays import Array, log_softmax, with_prefix
from spherere.method.features import NEITHER, SAME_SIDE, UNSEEN
from spherere.method.inputs import Inputs
from spherere.method.network import as_weights, log_probabilities, stack_members, unstack_members

EXPERTS = ("both_seen", "one_unseen", "both_unseen")
_SURE = np.log(0.99)  # where the first network is surer than this, the others are not asked


class PriorNetworks:
    """A network that leans on a term's own labelled pairs fails where the term has none.

    So each pair goes to networks that were trained with as much evidence as it has. A prior without
    evidence has only the first expert.
    """

    def __init__(self, arrays: Mapping[str, Array], device: str = "cpu") -> None:
        self.device, self.relations, self.needs = device, int(arrays["relations"]), arrays["needs"]
        stacks = [with_prefix(arrays, f"{expert}.") for expert in EXPERTS]
        self.experts = [as_weights(stack, device) for stack in stacks if stack]
        members = [unstack_members(stack) for stack in stacks if stack]
        self.firsts = [as_weights(first, device) for first, *_ in members]
        self.others = [as_weights(stack_members(others), device) for _, *others in members if others]

    def __call__(self, inputs: Inputs, known: Array, members: Array | None = None) -> Array:
        """(n, |R|) log probabilities. `known` is the pairs' `familiarity`.

        `members` names one network to ask per pair, such as the one that was kept from it.
        """
        routes = np.minimum(route(known), len(self.experts) - 1)
        prior = np.empty((len(known), self.relations), np.float32)
        for expert in np.unique(routes):
            rows, stack = np.flatnonzero(routes == expert), self.experts[expert]
            routed = inputs.take(rows)
            routed = routed._replace(dense=expert_columns(routed.dense, self.needs, expert))
            if members is not None:
                prior[rows] = log_probabilities(stack, routed, members=members[rows])
                continue
            prior[rows] = first = log_probabilities(self.firsts[expert], routed)
            unsure = np.flatnonzero(first.max(axis=1) < _SURE)
            if len(unsure) and self.others:
                others, share = (
                    log_probabilities(self.others[expert], routed.take(unsure)),
                    1 / int(stack["members"]),
                )
                prior[rows[unsure]] = log_softmax(share * first[unsure] + (1 - share) * others)
        return prior


def route(known: Array) -> Array:
    """Each pair's expert. A term that was only ever an object has no evidence as a subject."""
    return 1 - (known == SAME_SIDE).all(axis=1) + (known == UNSEEN).all(axis=1)


def expert_columns(features: Array, needs: Array, expert: int) -> Array:
    return features.compress(needs == NEITHER, axis=1) if EXPERTS[expert] == "both_unseen" else features
