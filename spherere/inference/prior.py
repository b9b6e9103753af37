"""The prior: a distribution over the relations for each pair (section 3.2)."""

from collections.abc import Mapping

import numpy as np

from spherere.method.arrays import Array, with_prefix
from spherere.method.features import NEITHER
from spherere.method.network import as_weights, log_probabilities, network_inputs

EXPERTS = ("seen", "unseen")


class PriorNetworks:
    """A network that leans on a term's own labelled pairs fails where neither term has any.

    So such pairs go to networks that never had that evidence, if there are any.
    """

    def __init__(self, arrays: Mapping[str, Array], device: str = "cpu") -> None:
        self.device, self.relations = device, int(arrays["relations"])
        self.general_columns = np.flatnonzero(arrays["needs"] == NEITHER)
        stacks = {expert: with_prefix(arrays, f"{expert}.") for expert in EXPERTS}
        self.experts = {
            expert: as_weights(stack, device) for expert, stack in stacks.items() if stack
        }

    def __call__(
        self, vectors: Array, subjects: Array, objects: Array, features: Array, seen: Array
    ) -> Array:
        """(n, |R|) log probabilities. `seen` is (n, 2), for the subject and the object."""
        unseen = ~seen.any(axis=1) & ("unseen" in self.experts)
        prior = np.empty((len(subjects), self.relations), np.float32)
        for expert, rows in (("seen", np.flatnonzero(~unseen)), ("unseen", np.flatnonzero(unseen))):
            if len(rows):
                dense = features if len(rows) == len(features) else features[rows]
                dense = dense[:, self.general_columns] if expert == "unseen" else dense
                inputs = network_inputs(vectors, subjects[rows], objects[rows], dense, self.device)
                prior[rows] = log_probabilities(self.experts[expert], inputs)
        return prior
