"""Fine-tunes the pair encoder, spending scarce steps on the pairs that the prior is unsure of."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from spherere.components.encoder import Encoder
from spherere.errors import InputError
from spherere.method.arrays import Array, keyed_rng
from spherere.method.encoder import PairEncoder, Prompter, upper_layers
from spherere.terms.sources.pretrained import load_pretrained
from spherere.training.descent import descend
from spherere.training.optimizer import Optimizer
from spherere.training.session import TrainingRecord, TrainingSession

_BUCKET_BATCHES = 20
_HEAD_RATE = 3e-4
_DROPOUT = 0.1
_FROZEN = 0.1  # the share of the layers, from the bottom, that is not trained
_SMOOTHING = 0.05  # without it the encoder learns to be certain, and fusing discounts it
_FULL_DOUBT, _LEAST_WEIGHT, _AMPLE_DRAWS = 0.1, 0.03, 6


def pretrained_encoder(folder: Path, settings: Encoder, relations: int, seed: int) -> PairEncoder:
    torch.manual_seed(seed)
    tokenizer, backbone = load_pretrained(folder, f"encoder.model={settings.model}")
    ends = tokenizer("")["input_ids"]
    if tokenizer.mask_token_id is None or len(ends) != 2:
        raise InputError(f"encoder.model={settings.model}: is not a masked language model such as RoBERTa.")
    special = np.array([*ends, tokenizer.mask_token_id, tokenizer.pad_token_id])
    for name, module in backbone.named_modules():
        if isinstance(module, nn.Dropout):
            module.p = 0 if name.endswith("self.dropout") else _DROPOUT
    return PairEncoder(
        backbone, Prompter(tokenizer.backend_tokenizer, settings.templates, special), relations
    )


def fine_tune(
    encoder: PairEncoder,
    pair: Callable[[int], tuple[str, str]],
    relations: Array,
    confidence: Array,
    settings: Encoder,
    seed: int,
    session: TrainingSession,
) -> TrainingRecord:
    """`pair(row)` gives a pair's terms, and `confidence` is the prior's in its likeliest relation.

    Small relations are drawn more often, and the loss allows for it, so the probabilities stay unbiased.
    """
    steps = int(np.clip(settings.epochs * len(relations) / settings.batch, 1, settings.max_steps))
    rng, draws = keyed_rng(seed, "encoder"), steps * settings.batch
    # With steps for every pair, doubt is no guide: the most doubtful are often mislabelled.
    least = np.clip((draws / len(relations) / _AMPLE_DRAWS) ** 2, _LEAST_WEIGHT, 1)
    doubt = np.clip((1 - confidence) / _FULL_DOUBT, least, 1)
    rarity = (np.bincount(relations, doubt, encoder.relations) + 1) ** -0.5
    weights = np.cumsum(doubt * rarity[relations], dtype=np.float64)
    drawn_odds = torch.tensor(np.log(rarity), dtype=torch.float32, device=session.device)
    rows = np.searchsorted(weights, (np.arange(draws) + 0.5) / draws * weights[-1])
    # A row's draws take its views in turn, and are spread evenly over the steps.
    first, count = np.searchsorted(rows, rows), np.bincount(rows)[rows]
    views = np.arange(draws) % encoder.prompter.views
    order = np.argsort((np.arange(draws) - first + rng.random(draws)) / count)
    rows, views = rows[order], views[order]
    prompts = [
        encoder.prompter(pair(row), view) for row, view in zip(rows.tolist(), views.tolist(), strict=True)
    ]
    batches = _length_buckets(np.array([len(prompt) for prompt in prompts]), settings.batch, rng)

    rank, size = session.collective.rank, session.collective.size

    def mean_loss(batch: Array, _: np.random.Generator) -> Tensor:
        logits = encoder([prompts[draw] for draw in batch])[np.arange(len(batch)), views[batch]] + drawn_odds
        targets = torch.tensor(relations[rows[batch]], dtype=torch.int64, device=session.device)
        return (
            nn.functional.cross_entropy(logits, targets, reduction="sum", label_smoothing=_SMOOTHING)
            * size
            / settings.batch
        )

    encoder.to(session.device).train()
    groups = [
        (upper_layers(encoder.backbone, _FROZEN), settings.rate),
        (list(encoder.head.parameters()), _HEAD_RATE),
    ]
    optimizer = Optimizer(groups, weight_decay=0.01)
    descent = descend(
        optimizer, lambda step: batches[step, rank::size], mean_loss, steps, seed, session, max_norm=1
    )
    final = (parameter.detach().cpu().numpy() for parameter in encoder.parameters())
    return session.record(descent.losses, descent.rows_read, final)


def _length_buckets(lengths: Array, size: int, rng: np.random.Generator) -> Array:
    """(steps, size) draws, sorted by length within each stretch so that batches pad little."""
    batches = np.lexsort((lengths, np.arange(len(lengths)) // (size * _BUCKET_BATCHES))).reshape(-1, size)
    stretches = np.arange(len(batches)) // _BUCKET_BATCHES
    return batches[np.lexsort((rng.random(len(batches)), stretches))]
