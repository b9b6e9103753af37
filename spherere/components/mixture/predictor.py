"""The mixture at work."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from spherere.components.decision import Decision
from spherere.components.mixture import FAMILIES, FOUND, Estimate, MixtureWeights
from spherere.errors import InputError
from spherere.method.arrays import Array, log_softmax, one_hot, scramble, unit
from spherere.method.decision import share_shift
from spherere.method.inputs import Inputs
from spherere.method.mixture import estimate_shares, with_beliefs
from spherere.method.network import as_weights, log_probabilities
from spherere.storage.artifact import Artifact
from spherere.storage.shards import Shards
from spherere.terms.table import Pairs, Terms

SAMPLE_PAIRS = 5000
# Up to these, a collection is like the training pairs. Fresh ones read as up to .22, .02, .45 and .2.
_MOST_HIDDEN, _MOST_REVERSED, _MOST_SHIFT, _MOST_MOVED = 0.35, 0.07, 0.6, 0.45
# In a pair's log likelihood. On validation, related pairs of new terms gain up to .083 by the networks' own
# error. With half as many random pairs, of which training had none, they gain at least .26.
_LEAST_GAIN = 0.15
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


def lettered(pairs: Pairs) -> Array:
    """(n, 2): whether each term has a letter. Two numbers are as near as any two synonyms."""
    marks = np.asarray(pc.match_substring_regex(pairs.terms.texts.strings, r"\pL"))
    return marks[np.stack([pairs.subjects, pairs.objects], axis=1)]


def mixture_inputs(features: Array, lettered: Array, seen: Array) -> Array:
    return np.concatenate([features, lettered, seen], axis=1, dtype=np.float32)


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
        made_up = np.full(len(self._families) - relations, self.unrelated)
        labels = np.concatenate([np.arange(relations), made_up, np.arange(relations)])
        self._labels, self._is_unrelated = one_hot(labels, labels.max() + 1), labels == self.unrelated
        # Without a sample, half the pairs are taken to be like training's, and each family to be as common.
        hidden = np.array([bool(own) / np.sum(self._families == own) for own in self._families]) + _NEVER
        hidden[-relations:] *= self._trained * relations
        self._usual = np.concatenate([self._trained, hidden / hidden.sum()]) / 2

    def ratios(self, inputs: Array) -> Array:
        return log_probabilities(self._network, Inputs(inputs))

    def with_beliefs(self, ratios: Array, beliefs: Array) -> Array:
        return with_beliefs(ratios, beliefs, self._trained)

    def trust(self, ratios: Array) -> Array:
        """The chance that each pair is of the sheet's own classes, and of no hidden kind."""
        is_own = np.concatenate([np.ones(len(self._trained)), self._families == FOUND])
        return np.exp(log_softmax(ratios + np.log(self._usual))) @ is_own + 1e-6

    def _shares(self, estimate: Estimate) -> Array:
        if len(estimate) != len(self._usual) or min(estimate) < 0 or not sum(estimate):
            raise InputError(f"mixture.estimate: is not this model's, which has {len(self._usual)} shares.")
        return np.array(estimate)

    def _kinds(self, ratios: Array, estimate: Estimate) -> Array:
        return np.exp(
            log_softmax(ratios + np.log(np.maximum(self._shares(estimate), _NEVER), dtype=np.float32))
        )

    def probabilities(self, ratios: Array, estimate: Estimate) -> Array:
        return (self._kinds(ratios, estimate) @ self._labels).astype(np.float32)

    def chance_of_random(self, ratios: Array, estimate: Estimate) -> Array:
        """Or of noise. A pair of another hidden kind may be a symmetric one in its rarer order."""
        is_random = np.concatenate(
            [np.ones(len(self._trained)), np.isin(self._families, ["random", "noise"])]
        )
        return self._kinds(ratios, estimate) @ (is_random * self._is_unrelated)

    def beliefs(self, ratios: Array) -> Array:
        """Its own log probabilities of the relations, under training's shares, as a prior gives them."""
        return log_softmax(ratios[:, : len(self._trained)] + np.log(self._trained))

    def unrelated_share(self, estimate: Estimate) -> float:
        return float(np.clip(self._shares(estimate) @ self._is_unrelated / sum(estimate), 1e-4, 1 - 1e-4))

    def joined(self, samples: Sequence[Sample]) -> Sample:
        none = Sample(
            np.zeros((0, len(self._usual)), np.float32), np.zeros((0, len(self._trained)), np.float32)
        )
        return Sample.joined([none, *samples])

    def estimate(self, sample: Sample, settings: Decision) -> Estimate:
        unrelated_share = settings.unrelated_share  # the user's own figure
        shares = estimate_shares(sample.ratios, self._usual, self._is_unrelated, unrelated_share)
        estimate = tuple(shares.round(5).tolist())
        may_be_usual = unrelated_share is None and len(sample.ratios) >= settings.least_sample
        return () if may_be_usual and self._is_like_training(sample, shares) else estimate

    def _is_like_training(self, sample: Sample, shares: Array) -> bool:
        """Then the other components are right as they stand, and are better judges than this one."""
        likelihoods = np.exp(log_softmax(sample.ratios.astype(np.float64)))
        as_trained = likelihoods[:, : len(self._trained)] @ self._trained
        if np.log(likelihoods @ shares / (as_trained + _NEVER)).mean() < _LEAST_GAIN:
            return True
        hidden, relations = (
            shares[len(self._trained) :] * (self._families != FOUND),
            np.arange(len(self._trained)),
        )
        if hidden[self._families == "reversed"].sum() > _MOST_REVERSED:
            return False
        if self.unrelated not in relations:
            return bool(hidden.sum() < _MOST_HIDDEN)
        # They have met random pairs, and can count those for themselves.
        own = np.exp(sample.beliefs).mean(axis=0).clip(1e-6, 1 - 1e-6)
        shift = share_shift(self._trained[self.unrelated], own[self.unrelated])
        related = [np.delete(each, self.unrelated) for each in (own, self._trained)]
        moved = np.abs(related[0] / related[0].sum() - related[1] / related[1].sum()).sum() / 2
        others = hidden[self._families != "random"].sum()
        return bool(others < _MOST_HIDDEN and abs(shift) < _MOST_SHIFT and moved < _MOST_MOVED)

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
        return shares | {"random": shares["random"] + self.unrelated_share(estimate) - sum(shares.values())}
