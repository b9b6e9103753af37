"""The mixture at work."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spherere.components.mixture import FAMILIES, Estimate, MixtureWeights
from spherere.errors import InputError
from spherere.method.arrays import Array, log_softmax, one_hot, scramble, unit
from spherere.method.decision import share_shift
from spherere.method.inputs import Inputs
from spherere.method.mixture import estimate_shares, with_beliefs
from spherere.method.network import as_weights, log_probabilities
from spherere.storage.artifact import Artifact
from spherere.storage.shards import Shards
from spherere.terms.table import Terms

SAMPLE_PAIRS = 5000
FEW_PAIRS = 50  # fewer cannot show that they are like the training pairs
# Up to these, a collection is like the training pairs. Fresh pairs of their kind read as up to .22 and .02.
_MOST_HIDDEN, _MOST_REVERSED, _MOST_SHIFT = 0.35, 0.07, 0.8
_DISPUTED = 0.3  # of the related answers, up to which two estimates agree
_COMPARED, _BATCH = 3, 4096
_NEVER = 1e-12


@dataclass(frozen=True)
class Sample(Artifact):
    ratios: Array  # (n, relations + hidden kinds) log likelihoods
    beliefs: Array  # (n, relations) log probabilities, were the collection like the training pairs


def in_sample(pair_keys: Array, all_pairs: int) -> Array:
    """By the pair alone, so that neither the files' order nor their cut matters."""
    return scramble(pair_keys, 11) / 2.0**64 <= SAMPLE_PAIRS / max(all_pairs, 1)


def mixture_inputs(features: Array, seen: Array) -> Array:
    return np.concatenate([features, seen], axis=1, dtype=np.float32)


def likeness(terms: Terms, known: Shards) -> Array:
    """Each term's highest cosine with its nearest labelled ones.

    It is taken before the vectors are reduced, which drops just what is unlike the labelled terms.
    """
    best = np.zeros(len(terms.rows), np.float32)
    for start in range(0, len(best), _BATCH):
        part = slice(start, start + _BATCH)
        table = terms.table.take(terms.rows[part], ["sources", "near"])
        own = unit(table["sources"])
        for near in table["near"].T[:_COMPARED]:
            cosines = np.einsum("nd,nd->n", own, unit(known.take(near, ["sources"])["sources"]))
            best[part] = np.maximum(best[part], cosines)
    return best


class MixturePredictor:
    """Its labels are the model's relations, followed by unrelated if they hold no such class."""

    def __init__(self, weights: MixtureWeights, unrelated: int | None, device: str = "cpu") -> None:
        self._network, self._trained = as_weights(weights.network, device), weights.trained
        self.least_likeness, self._families = float(weights.least_likeness), np.array(weights.families[:])
        relations = len(self._trained)
        self.unrelated = relations if unrelated is None else unrelated
        labels = np.concatenate([np.arange(relations), np.full(len(self._families), self.unrelated)])
        self._labels, self._is_unrelated = one_hot(labels, labels.max() + 1), labels == self.unrelated
        # Without a sample, half the pairs are taken to be like training's, and each family to be as common.
        hidden = np.array([bool(own) / np.sum(self._families == own) for own in self._families]) + _NEVER
        self._usual = np.concatenate([self._trained, hidden / hidden.sum()]) / 2

    def ratios(self, features: Array, seen: Array) -> Array:
        return log_probabilities(self._network, Inputs(mixture_inputs(features, seen)))

    def with_beliefs(self, ratios: Array, beliefs: Array) -> Array:
        return with_beliefs(ratios, beliefs, self._trained)

    def trust(self, ratios: Array) -> Array:
        """The chance that each pair is of the sheet's own classes, and of no hidden kind."""
        return np.exp(log_softmax(ratios + np.log(self._usual)))[:, : len(self._trained)].sum(axis=1) + 1e-6

    def probabilities(self, ratios: Array, estimate: Estimate) -> Array:
        if len(estimate) != len(self._usual) or min(estimate) < 0 or not sum(estimate):
            raise InputError(f"mixture.estimate: is not this model's, which has {len(self._usual)} shares.")
        kinds = np.exp(log_softmax(ratios + np.log(np.maximum(estimate, _NEVER))))
        return (kinds @ self._labels).astype(np.float32)

    def unrelated_share(self, estimate: Estimate) -> float:
        return float(np.clip(np.array(estimate) @ self._is_unrelated / sum(estimate), 1e-4, 1 - 1e-4))

    def joined(self, samples: Sequence[Sample]) -> Sample:
        none = Sample(
            np.zeros((0, len(self._usual)), np.float32), np.zeros((0, len(self._trained)), np.float32)
        )
        return Sample.joined([none, *samples])

    def estimate(self, sample: Sample, unrelated_share: float | None) -> Estimate:
        """`unrelated_share` is the user's own figure."""
        shares = estimate_shares(sample.ratios, self._usual, self._is_unrelated, unrelated_share)
        estimate = tuple(shares.round(5).tolist())
        may_be_usual = unrelated_share is None and len(sample.ratios) >= FEW_PAIRS
        return () if may_be_usual and self._is_like_training(sample, shares) else estimate

    def _is_like_training(self, sample: Sample, shares: Array) -> bool:
        """Then the other components are right as they stand, and are better judges than this one."""
        hidden, relations = shares[len(self._trained) :], np.arange(len(self._trained))
        if hidden[self._families == "reversed"].sum() > _MOST_REVERSED:
            return False
        if self.unrelated not in relations:
            return bool(hidden.sum() < _MOST_HIDDEN)
        # They have met random pairs, and can count those for themselves.
        own = estimate_shares(sample.beliefs - np.log(self._trained), self._trained, relations < 0, None)
        shift = share_shift(self._trained[self.unrelated], own[self.unrelated])
        return bool(hidden[self._families != "random"].sum() < _MOST_HIDDEN and abs(shift) < _MOST_SHIFT)

    def agree(self, sample: Sample, one: Estimate, other: Estimate) -> bool:
        """Whether two estimates call much the same pairs related."""
        first, second = (
            (self.probabilities(sample.ratios, each) if each else sample.beliefs).argmax(1) != self.unrelated
            for each in (one, other)
        )
        return bool(np.sum(first != second) <= _DISPUTED * np.sum(first | second))

    def described(self, estimate: Estimate) -> dict[str, float]:
        """The share of each family of hidden kinds. The sheet's own unrelated pairs count as random."""
        hidden = np.array(estimate[len(self._trained) :]) / sum(estimate)
        shares = {family: float(hidden[self._families == family].sum()) for family in FAMILIES}
        return shares | {"random": shares["random"] + self.unrelated_share(estimate) - hidden.sum()}
