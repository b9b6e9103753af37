"""Algorithm 1: learn a SphereRE vector per pair from walks, on one rank or several."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from spherere.components.sphere import SkipGram
from spherere.errors import InputError
from spherere.method.arrays import Array, keyed_rng
from spherere.method.skipgram import CHUNK, SHARED_NEGATIVES, context_weights, skipgram_loss, skipgram_step
from spherere.training.collective import Collective
from spherere.training.session import TrainingSession

_BATCH_FLOATS = {"cpu": 2**18, "cuda": 2**24}  # on a CPU, a batch should stay in the cache
_FEW_PAIRS = 100
_DIVERGED = 10  # loss per score; it starts at log 2
_STEPS_PER_ROUND = 16  # ranks exchange once a round


@dataclass
class Embedding:
    vectors: Array
    contexts: Array
    losses: list[float]
    chunks_read: int


def train_skipgram(
    walks: Array,
    visits: Array,
    settings: SkipGram,
    seed: int,
    session: TrainingSession,
    frozen: tuple[Array, Array] | None = None,
    subwords: Array | None = None,
) -> Embedding:
    """`walks` are this rank's own; `visits` counts each pair over all ranks' walks.

    `frozen` gives the vectors and contexts of the first rows, the anchors, which then stay fixed.
    `subwords` is (words, n): the rows, a word's own among them, whose mean is its vector.
    """
    collective, device = session.collective, torch.device(session.device)
    chunks = _chunks(walks)
    parts = None if subwords is None else torch.tensor(subwords, device=device)
    size = len(visits) if subwords is None else int(subwords.max()) + 1
    tables = _initial_tables(size, settings.dimension, seed).to(device)
    anchors = None if frozen is None else torch.tensor(np.stack(frozen), device=device)
    first_round, state = session.restore()
    if state:
        tables = state["tables"].to(device)
    weights = context_weights(chunks.shape[1], settings.window, settings.negatives, taper=settings.taper).to(
        device
    )
    noise = np.cumsum(visits**0.75)
    free_visits = visits[0 if anchors is None else anchors.shape[1] :]
    batch = _batch_size(free_visits, settings.dimension, device.type)
    # Among very few pairs, each recurs within a single chunk and its negatives.
    first_rate = settings.rate * min(1, visits.sum() / visits.max() / _FEW_PAIRS)
    rounds = max(1, round(visits.sum() / chunks.shape[1] / collective.size / batch / _STEPS_PER_ROUND))
    shares = np.array_split(keyed_rng(seed, "chunks", collective.rank).permutation(len(chunks)), rounds)
    agreed = tables.clone() if collective.size > 1 else tables
    vectors, contexts = tables
    losses = []
    for number in range(first_round, settings.epochs * rounds):
        rng = keyed_rng(seed, "negatives", collective.rank, number)
        own = chunks[shares[number % rounds]]
        rows = torch.from_numpy(np.hstack([own, _negatives(noise, len(own), rng)])).to(device)
        rate = first_rate * (1 - number / (settings.epochs * rounds))
        for step_rows in rows.split(batch) if len(rows) else ():
            if anchors is not None:
                tables[:, : anchors.shape[1]] = anchors
            scores = skipgram_step(vectors, contexts, step_rows, weights, rate, parts)
        if len(rows):
            losses.append(skipgram_loss(scores, weights))
            if not losses[-1] < _DIVERGED * (1 + settings.negatives):
                raise InputError(f"The skip-gram diverged at rate {settings.rate}. Lower skipgram.rate.")
        if collective.size > 1:
            touched = rows if parts is None else parts[rows.unique()]
            _exchange(tables, agreed, touched, collective)
        session.report(number + 1, settings.epochs * rounds)
        if session.checkpoint_due():
            session.save(number + 1, {"tables": tables})
    if anchors is not None:
        tables[:, : anchors.shape[1]] = anchors
    vectors = vectors if parts is None else torch.nn.functional.embedding_bag(parts, vectors)
    return Embedding(vectors.cpu().numpy(), contexts.cpu().numpy(), losses, len(chunks))


def _chunks(walks: Array) -> Array:
    """Cut walks into equal chunks. Where the length does not divide, the last chunks overlap."""
    length = walks.shape[1]
    size = min(CHUNK, length)
    starts = np.linspace(0, length - size, -(-length // size)).astype(int)
    return walks[:, starts[:, None] + np.arange(size)].reshape(-1, size)


def _initial_tables(pairs: int, dimension: int, seed: int) -> Tensor:
    """(2, pairs, dimension): random vectors and zero contexts, the same on every rank."""
    tables = torch.zeros(2, pairs, dimension)
    tables[0].uniform_(-1 / dimension, 1 / dimension, generator=torch.Generator().manual_seed(seed))
    return tables


def _batch_size(visits: Array, dimension: int, device_type: str) -> int:
    """Updates within a batch add up unseen by each other, so no pair may recur in it too often."""
    stable = 1.5 * visits.sum() / max(visits.max(), 1) / CHUNK
    return int(np.clip(stable, 1, max(_BATCH_FLOATS[device_type] // (CHUNK * dimension), 1)))


def _negatives(noise: Array, chunks: int, rng: np.random.Generator) -> Array:
    points = np.sort(rng.random(chunks * SHARED_NEGATIVES)) * noise[-1]  # sorted searches are faster
    return rng.permutation(np.searchsorted(noise, points, side="right")).reshape(chunks, SHARED_NEGATIVES)


def _exchange(tables: Tensor, agreed: Tensor, rows: Tensor, collective: Collective) -> None:
    """Add up the ranks' changes to the rows that any of them touched."""
    touches = torch.zeros(tables.shape[1], dtype=torch.int32, device=tables.device)
    touches[rows.view(-1)] = 1
    collective.add_up(touches)
    touched = touches.nonzero().view(-1)
    before = agreed[:, touched]
    change = tables[:, touched] - before
    collective.add_up(change)
    # Between the sum, which overshoots where ranks agree, and the mean, which wastes their work.
    agreed[:, touched] = tables[:, touched] = before + change * touches[touched, None].float().rsqrt()
