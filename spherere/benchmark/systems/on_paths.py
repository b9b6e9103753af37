"""NPB and LexNET (Shwartz and Dagan, 2016), and their augmentation (Washio and Kato, 2018)."""

from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import coo_array, csr_array
from torch import Tensor, nn

from spherere.benchmark.systems.problem import Paths, TextProblem, fit, learnt, outputs
from spherere.evaluation.baselines import cosines
from spherere.method.arrays import Array, keyed_rng

_NODE_WIDTHS, _STATE, _HIDDEN = (50, 4, 5, 1), 60, 60
_EPOCHS, _RATE = 8, 0.005
_PAIR_WIDTH, _NEGATIVES, _ADDED = 100, 5, 3
_COSINE_SHARE = 0.7  # of the relatedness by which LexNET gates the shared task's pairs


class PathEncoder(nn.Module):
    """A pair's vector is the mean of its paths' last LSTM states, weighted by their counts."""

    def __init__(self, paths: Paths) -> None:
        super().__init__()
        self.counts, self.nodes = paths.counts, torch.from_numpy(paths.nodes.astype(np.int64))
        sizes = zip(paths.nodes.max(axis=(0, 1), initial=0) + 1, _NODE_WIDTHS, strict=True)
        self.tables = nn.ModuleList(nn.Embedding(size, width) for size, width in sizes)
        self.lstm = nn.LSTM(sum(_NODE_WIDTHS), _STATE, num_layers=2, batch_first=True)

    def forward(self, rows: Array) -> Tensor:
        counts = self.counts[rows]
        if not len(used := np.unique(counts.indices)):
            return torch.zeros(len(rows), _STATE)
        nodes, weights = self.nodes[used], torch.from_numpy(counts[:, used].toarray()).float()
        states, _ = self.lstm(torch.cat([table(nodes[..., at]) for at, table in enumerate(self.tables)], 2))
        last = states[torch.arange(len(used)), (nodes[..., 0] > 0).sum(1) - 1]
        return weights @ last / weights.sum(1, keepdim=True).clamp(min=1)


def _probabilities(
    problem: TextProblem, labels: Array, rows: Array, terms: bool = True, hidden: bool = False
) -> Array:
    torch.manual_seed(problem.seed)
    encoder, ends, classes = PathEncoder(problem.paths), problem.ends(), int(labels.max()) + 1
    width = _STATE + terms * 2 * ends.shape[2]
    layers = (
        [nn.Linear(width, _HIDDEN), nn.Tanh(), nn.Linear(_HIDDEN, classes)]
        if hidden
        else [nn.Linear(width, classes)]
    )
    head = nn.Sequential(*layers)

    def logits(batch: Array) -> Tensor:
        paths = encoder(batch)
        # The vectors are shrunk, or they would be learnt by heart before the LSTM has learnt anything.
        return head(torch.cat([0.3 * ends[batch, 0], paths, 0.3 * ends[batch, 1]], 1) if terms else paths)

    return learnt(nn.ModuleList([encoder, head]), logits, labels, rows, problem, _EPOCHS, _RATE)


def classify(
    problem: TextProblem, *, terms: bool = True, hidden: bool = False, augmented: bool = False
) -> Array:
    if augmented:
        problem = replace(
            problem, paths=replace(problem.paths, counts=problem.paths.counts + _likely_paths(problem))
        )
    return _probabilities(problem, problem.relations, problem.taught, terms, hidden)[problem.asked].argmax(1)


def lexnet(problem: TextProblem) -> Array:
    if not problem.is_shared_task:
        return classify(problem)
    related = _probabilities(problem, problem.is_related, problem.taught)[:, 1]
    relatedness = _COSINE_SHARE * cosines(problem.vectors, problem.pairs) + (1 - _COSINE_SHARE) * related
    relations = _probabilities(problem, problem.relations, problem.taught[problem.is_related])
    return problem.gated(relatedness, relations[problem.asked].argmax(1))


def _likely_paths(problem: TextProblem) -> csr_array:
    """For both orders of each pair, the paths that its vectors make likeliest. No label is read."""
    torch.manual_seed(problem.seed)
    seen, turned, ends = problem.paths.counts.tocoo(), problem.paths.turned, problem.ends()
    if not seen.nnz:
        return problem.paths.counts
    paths, (pairs, count) = np.stack([seen.col, turned[seen.col]]), seen.shape
    network = nn.Sequential(
        nn.Flatten(),
        nn.Linear(2 * ends.shape[2], _PAIR_WIDTH),
        nn.Tanh(),
        nn.Linear(_PAIR_WIDTH, _PAIR_WIDTH),
        nn.Tanh(),
    )
    table, rng = nn.Embedding(count, _PAIR_WIDTH), keyed_rng(problem.seed, "negative paths")
    nn.init.zeros_(table.weight)
    signs = torch.tensor([1.0] + [-1.0] * _NEGATIVES)

    def loss(batch: Array) -> Tensor:
        own = ends[seen.row[batch]]
        chosen = np.column_stack(
            [paths[:, batch].ravel(), rng.choice(paths.ravel(), (2 * len(batch), _NEGATIVES))]
        )
        scores = table(torch.from_numpy(chosen).long()) @ network(torch.cat([own, own.flip(1)]))[..., None]
        return -nn.functional.logsigmoid(signs * scores[..., 0]).sum(1).mean()

    fit(nn.ModuleList([network, table]), loss, np.arange(seen.nnz), _EPOCHS, _RATE, problem.seed)

    def best(rows: Array) -> Tensor:
        forward, back = (
            (network(own) @ table.weight.T).topk(min(_ADDED, count)).indices
            for own in (ends[rows], ends[rows].flip(1))
        )
        return torch.cat([forward, torch.from_numpy(turned).long()[back]], 1)

    added = outputs(best, pairs).numpy()
    rows = np.arange(pairs).repeat(added.shape[1])
    return coo_array((np.ones(added.size, np.float32), (rows, added.ravel())), seen.shape).tocsr()
