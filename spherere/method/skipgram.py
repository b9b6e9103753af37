"""The skip-gram update of Algorithm 1, with negatives shared within a chunk of a walk.

Sharing turns many dot products into three batched matrix products, and needs no autograd.
"""

import torch
from torch import Tensor

CHUNK = 25
SHARED_NEGATIVES = 16


def context_weights(length: int, window: int, negatives: int, *, taper: bool) -> Tensor:
    """(length, length + SHARED_NEGATIVES): how often each context and negative counts for a centre.

    `taper` gives the expectation of word2vec's randomly shrunk window.
    """
    places = torch.arange(length)
    distance = (places[:, None] - places).abs()
    positive = ((distance > 0) & (distance <= window)).float()
    if taper:
        positive *= (window + 1 - distance) / window
    negative = positive.sum(1, keepdim=True) * negatives / SHARED_NEGATIVES
    return torch.cat([positive, negative.expand(-1, SHARED_NEGATIVES)], dim=1)


def skipgram_step(
    vectors: Tensor, contexts: Tensor, rows: Tensor, weights: Tensor, rate: float, parts: Tensor | None = None
) -> Tensor:
    """One SGD step in place. `rows` is (chunks, length + SHARED_NEGATIVES): a chunk, then its negatives.

    With `parts`, a centre's vector is the mean of those rows, as a word's is of its subwords' in fastText.
    Returns the scores that the step began from, for `skipgram_loss`.
    """
    length, dimension = len(weights), vectors.shape[1]
    centres, others = rows[:, :length].reshape(-1), rows.view(-1)
    bags = centres[:, None] if parts is None else parts.index_select(0, centres)
    means = (
        vectors.index_select(0, centres)
        if parts is None
        else torch.nn.functional.embedding_bag(bags, vectors)
    )
    centre_vectors = means.view(len(rows), -1, dimension)
    other_vectors = contexts.index_select(0, others).view(len(rows), -1, dimension)
    scores = torch.bmm(centre_vectors, other_vectors.transpose(1, 2))
    errors = torch.sigmoid(scores)
    errors[:, :, :length] -= 1
    errors *= weights * -rate
    change = torch.bmm(errors, other_vectors).view(-1, dimension)
    for part in bags.T:
        vectors.index_add_(0, part, change)
    contexts.index_add_(0, others, torch.bmm(errors.transpose(1, 2), centre_vectors).view(-1, dimension))
    return scores


def skipgram_loss(scores: Tensor, weights: Tensor) -> float:
    """The negative-sampling loss per context."""
    length = len(weights)
    signed = torch.cat([-scores[:, :, :length], scores[:, :, length:]], dim=2)
    total = (torch.nn.functional.softplus(signed) * weights).sum()
    return float(total / (len(scores) * weights[:, :length].sum()))
