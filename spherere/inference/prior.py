"""The prior: a distribution over the relations for each pair (section 3.2)."""

from collections.abc import Mapping

import numpy as np

from spherere.method.arrays import Array, with_prefix
from spherere.method.features import NEITHER, SAME_SIDE, UNSEEN
from spherere.method.network import as_weights, log_probabilities, network_inputs

EXPERTS = ("both_seen", "one_unseen", "both_unseen")


class PriorNetworks:
    """A network that leans on a term's own labelled pairs fails where the term has none.

    So each pair goes to networks that were trained with as much evidence as it has. A prior without
    evidence has only the first expert.
    """

    def __init__(self, arrays: Mapping[str, Array], device: str = "cpu") -> None:
        self.device, self.relations, self.needs = device, int(arrays["relations"]), arrays["needs"]
        stacks = [with_prefix(arrays, f"{expert}.") for expert in EXPERTS]
        self.experts = [as_weights(stack, device) for stack in stacks if stack]

    def __call__(
        self,
        vectors: Array,
        subjects: Array,
        objects: Array,
        features: Array,
        known: Array,
        members: Array | None = None,
    ) -> Array:
        """(n, |R|) log probabilities. `known` is the pairs' `familiarity`.

        `members` names one network to ask per pair, such as the one that was kept from it.
        """
        routes = np.minimum(route(known), len(self.experts) - 1)
        prior = np.empty((len(subjects), self.relations), np.float32)
        for expert in np.unique(routes):
            rows = np.flatnonzero(routes == expert)
            dense = expert_columns(features[rows], self.needs, expert)
            inputs = network_inputs(vectors, subjects[rows], objects[rows], dense, self.device)
            prior[rows] = log_probabilities(
                self.experts[expert], inputs, members=None if members is None else members[rows]
            )
        return prior


def route(known: Array) -> Array:
    """Each pair's expert. A term that was only ever an object has no evidence as a subject."""
    return 1 - (known == SAME_SIDE).all(axis=1) + (known == UNSEEN).all(axis=1)


def expert_columns(features: Array, needs: Array, expert: int) -> Array:
    return features[:, needs == NEITHER] if EXPERTS[expert] == "both_unseen" else features
