"""An encoder, fine-tuned to put a term's gloss nearer to its parent than to the ranker's other choices."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import scipy.optimize
import torch
from scipy.special import expit, log_softmax, logit, logsumexp
from torch import Tensor, nn

from spherere.method.arrays import Array, rank_in_group
from spherere.method.encoder import upper_layers
from spherere.method.precision import mixed_precision
from spherere.storage.artifact import Artifact
from spherere.terms.sources.pretrained import load_pretrained
from spherere.training.descent import descend, shuffled_batches
from spherere.training.optimizer import Optimizer
from spherere.training.session import TrainingSession
from spherere.vocabulary.discovery.catalogue import PARENT, Catalogue
from spherere.vocabulary.discovery.lists import Rows, Scored

_FEW, _TOKENS, _SHARPNESS = 6, 48, 20
_BATCH, _EPOCHS, _LEAST_STEPS, _MOST_STEPS = 16, 2.5, 20, 400
_RATE, _FROZEN = 6e-5, 0.33
_READ_AT_ONCE = 64
# The weights of the ranker's and the encoder's log shares, where few held-out terms say otherwise.
_USUAL_BLEND, _TRUST = np.array([0.8, 0.4]), 40
_NONE = -1e4


@dataclass(frozen=True)
class Shortlists(Rows):
    """Each list's likeliest parents."""

    terms: Array
    rows: Array  # (n, _FEW) of the scores that they were taken from, and -1 where there are no more
    candidates: Array
    right: Array

    @classmethod
    def among(cls, scored: Scored) -> Self:
        rows = np.flatnonzero(scored.questions == PARENT)
        ranks = rank_in_group(scored.lists[rows], -scored.signs[rows, 0])
        rows, ranks = rows[ranks < _FEW], ranks[ranks < _FEW]
        lists, places = np.unique(scored.lists[rows], return_inverse=True)
        table = np.full((len(lists), _FEW), -1)
        table[places, ranks] = rows
        there = table >= 0
        return cls(
            scored.terms[table[:, 0]],
            table,
            np.where(there, scored.candidates[table], -1),
            scored.right[table] & there,
        )


@dataclass(frozen=True)
class RerankerWeights(Artifact):
    weights: Mapping[str, Array]  # only those that were trained


@dataclass(frozen=True)
class Opinions(Artifact):
    """The encoder's log shares among the candidates of some shortlists."""

    rows: Array
    shares: Array


class Reranker:
    def __init__(self, folder: Path, name: str, catalogue: Catalogue, device: str) -> None:
        self.tokenizer, backbone = load_pretrained(folder, f"discovery.reranker={name}")
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.convert_ids_to_tokens(0)
        self.backbone, self.catalogue, self.device = (
            backbone.to(device).eval(),
            catalogue,
            torch.device(device),
        )

    def _vectors(self, texts: list[str]) -> Tensor:
        """Texts of like length are read together, since most of a batch would otherwise be padding."""
        order, vectors = np.argsort(list(map(len, texts)), kind="stable"), []
        for rows in np.array_split(order, max(-(-len(texts) // _READ_AT_ONCE), min(len(texts), 2))):
            tokens = self.tokenizer(
                [texts[row] for row in rows],
                padding=True,
                truncation=True,
                max_length=_TOKENS,
                split_special_tokens=True,
                return_tensors="pt",
            )
            ids, mask = (tokens[name].to(self.device) for name in ("input_ids", "attention_mask"))
            with mixed_precision(self.device):
                states = self.backbone(input_ids=ids, attention_mask=mask).last_hidden_state
            vectors.append((states.float() * mask[..., None]).sum(1))
        return nn.functional.normalize(torch.cat(vectors)[np.argsort(order)], dim=1)

    def log_shares(self, lists: Shortlists) -> Tensor:
        parents, places = np.unique(lists.candidates.clip(0), return_inverse=True)
        terms = self._vectors(self.catalogue.glosses(lists.terms))
        kinds = self._vectors([f"kinds of {label}" for label in self.catalogue.labels[parents]])
        cosines = (terms[:, None] * kinds[places.reshape(lists.candidates.shape)]).sum(2)
        lacking = torch.tensor(lists.candidates < 0, device=self.device)
        return (_SHARPNESS * cosines).masked_fill(lacking, _NONE).log_softmax(1)

    def fine_tune(self, lists: Shortlists, seed: int, session: TrainingSession) -> RerankerWeights:
        rows, rank, size = (
            np.flatnonzero(lists.right.any(axis=1)),
            session.collective.rank,
            session.collective.size,
        )
        if not len(rows):
            return RerankerWeights({})

        def mean_loss(chosen: Array, _: np.random.Generator) -> Tensor:
            batch = lists.take(chosen)
            wrong = torch.tensor(~batch.right, device=self.device)
            return -self.log_shares(batch).masked_fill(wrong, _NONE).logsumexp(1).sum() * size / _BATCH

        steps = int(np.clip(_EPOCHS * len(np.unique(lists.terms[rows])) / _BATCH, _LEAST_STEPS, _MOST_STEPS))
        optimizer = Optimizer([(upper_layers(self.backbone, _FROZEN), _RATE)], weight_decay=0.01)
        batches = shuffled_batches(rows, _BATCH, seed)
        descend(
            optimizer, lambda step: batches(step)[rank::size], mean_loss, steps, seed, session, max_norm=1
        )
        trained = ((name, each) for name, each in self.backbone.named_parameters() if each.requires_grad)
        return RerankerWeights({name: each.detach().cpu().numpy() for name, each in trained})

    def load(self, trained: RerankerWeights) -> None:
        weights = {name: torch.from_numpy(array) for name, array in trained.weights.items()}
        self.backbone.load_state_dict(weights, strict=False)

    def opinions(self, lists: Shortlists) -> Opinions:
        with torch.inference_mode():
            shares = (
                self.log_shares(lists).cpu().numpy() if len(lists.terms) else np.empty((0, _FEW), np.float32)
            )
        return Opinions(lists.rows, shares)


def _both_shares(chances: Array, opinions: Opinions) -> Array:
    own = np.where(opinions.rows >= 0, np.log(chances[opinions.rows] + 1e-9), _NONE)
    return np.stack([log_softmax(own, axis=1), opinions.shares], axis=2)


def fit_blend(chances: Array, right: Array, opinions: Opinions) -> Array:
    """On hidden concepts that neither the ranker nor the encoder was trained on."""
    is_right = right[opinions.rows] & (opinions.rows >= 0)
    shares, is_right = _both_shares(chances, opinions)[is_right.any(axis=1)], is_right[is_right.any(axis=1)]

    def loss(blend: Array) -> float:
        scores = shares @ blend
        gap = logsumexp(scores, axis=1) - logsumexp(scores, axis=1, b=is_right)
        return float(gap.sum() + _TRUST * np.square(blend - _USUAL_BLEND).sum())

    return (
        scipy.optimize.minimize(loss, _USUAL_BLEND, bounds=[(0.1, 2), (0, 2)]).x
        if len(shares)
        else _USUAL_BLEND
    )


def reranked(chances: Array, opinions: Opinions, blend: Array) -> Array:
    """Each shortlist's confidence is shared out anew among its candidates."""
    shares, there, result = _both_shares(chances, opinions), opinions.rows >= 0, chances.copy()
    gains, rows = (log_softmax(shares @ blend, axis=1) - shares[..., 0])[there], opinions.rows[there]
    before = chances[rows].clip(1e-9, 1 - 1e-6)
    # A term may have two parents that are both sure, so it is the odds that are scaled.
    result[rows] = expit(logit(before) + gains / np.maximum(1 - before, 0.5))
    return result
