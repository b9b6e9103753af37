"""A masked language model that reads both terms of a pair at once."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from spherere.method.arrays import Array, log_softmax
from spherere.method.batches import equal_batches
from spherere.method.decision import unsure_rows
from spherere.method.precision import has_bfloat16, mixed_precision

MAX_TERM_TOKENS = 24
_MOST_REMEMBERED = 100_000  # texts
_PADDING, _OTHER, _FIRST, _SECOND, _MASK = range(5)
_PLACES = {"{subject}": _FIRST, "{object}": _SECOND, "{mask}": _MASK}

Prompt = list[tuple[int, int]]  # each token's id and role
# Given some rows, their opinions so far and the reading's number, marks those that another could overturn.
IsClose = Callable[[Array, Array, int], Array]


@dataclass(frozen=True)
class Prompter:
    """Fills a template piece by piece, so that a term such as <mask> stays a term.

    A view of a pair is one template with the terms in one order.
    """

    tokenizer: Any  # a `tokenizers.Tokenizer`
    templates: Sequence[str]
    special: Array  # the ids of the start, end, mask and padding tokens

    @property
    def views(self) -> int:
        return 2 * len(self.templates)

    def __call__(self, pair: tuple[str, str], view: int) -> Prompt:
        template, (first, second) = self.templates[view // 2], pair[:: -1 if view % 2 else 1]
        start, end, mask, _ = self.special.tolist()
        self.tokenizer.encode_special_tokens = True
        prompt = [(start, _OTHER)]
        for piece in filter(None, re.split(r"(\s*\{(?:subject|object|mask)\})", template)):
            place = piece.lstrip()
            role = _PLACES.get(place, _OTHER)
            text = piece.replace(place, {_FIRST: first, _SECOND: second}.get(role, place))
            ids = [mask] if role == _MASK else self.tokenizer.encode(text, add_special_tokens=False).ids
            prompt += [(token, role) for token in ids[:MAX_TERM_TOKENS]]
        return [*prompt, (end, _OTHER)]


class PairEncoder(nn.Module):
    """Reads a pair in several views, with an output layer for each."""

    def __init__(self, backbone: Any, prompter: Prompter, relations: int) -> None:
        super().__init__()
        backbone.pooler = None
        self.backbone, self.prompter, self.relations = backbone, prompter, relations
        self.head = nn.Linear(6 * backbone.config.hidden_size, prompter.views * relations)
        nn.init.normal_(self.head.weight, std=0.02)
        self._remembered: dict[tuple[int, str, str], Array] = {}

    def for_prediction(self) -> Self:
        """Round the weights once, where mixed precision would for every batch."""
        if has_bfloat16(self.head.weight.device):
            for module in self.backbone.modules():
                if isinstance(module, nn.Linear):
                    module.bfloat16()
        return self.eval()

    def forward(self, prompts: Sequence[Prompt]) -> Tensor:
        """(n, views, |R|) logits. Each text is of two views: of a pair, and of its reverse."""
        device, longest = self.head.weight.device, max(map(len, prompts))
        padding = [(int(self.prompter.special[3]), _PADDING)]
        ids, roles = torch.tensor(
            [prompt + padding * (longest - len(prompt)) for prompt in prompts], device=device
        ).unbind(2)
        with mixed_precision(device):
            states = self.backbone(input_ids=ids, attention_mask=roles != _PADDING).last_hidden_state.float()
        groups = torch.stack(
            [roles != _PADDING, roles == _MASK, roles == _FIRST, roles == _SECOND], dim=1
        ).float()
        whole, mask, first, second = (groups @ states / groups.sum(2, keepdim=True).clamp(min=1)).unbind(1)
        # Comparing the two terms' states outright gets past the plateau that the mask alone starts on.
        pooled = torch.cat(
            [whole, mask, first, second, 2 * (first - second).abs(), (first * second).tanh()], dim=1
        )
        logits: Tensor = self.head(pooled).unflatten(1, (-1, self.relations))
        return logits

    def log_probabilities(
        self, pairs: Sequence[tuple[str, str]], sure_above: float, is_close: IsClose | None = None
    ) -> Array:
        """(n, |R|): the mean over the views, of which a pair gets more only while it is in doubt."""
        means, rows = np.zeros((len(pairs), self.relations), np.float32), np.arange(len(pairs))
        # Where most pairs are read once, both orders begin with the same text, so the second costs nothing.
        turned = np.array([bool(is_close) and first > second for first, second in pairs], int)
        for reading in range(self.prompter.views):
            opinions = self._opinions([pairs[row] for row in rows.tolist()], reading ^ turned[rows])
            means[rows] += (opinions - means[rows]) / (reading + 1)
            rows = rows[unsure_rows(log_softmax(means[rows]), sure_above)]
            if is_close:
                rows = rows[is_close(rows, means[rows], reading)]
        return means

    def _opinions(self, pairs: Sequence[tuple[str, str]], views: Array) -> Array:
        """Texts are remembered, since a pair's reverse is asked about next, and has the same ones."""
        if len(self._remembered) > _MOST_REMEMBERED:
            self._remembered.clear()
        texts = [
            (view // 2, y, x) if view % 2 else (view // 2, x, y)
            for (x, y), view in zip(pairs, views.tolist(), strict=True)
        ]
        new = list(dict.fromkeys(text for text in texts if text not in self._remembered))
        prompts = [self.prompter((first, second), 2 * template) for template, first, second in new]
        self._remembered.update(zip(new, self._read(prompts), strict=True))
        opinions = [self._remembered[text][view] for text, view in zip(texts, views, strict=True)]
        return np.array(opinions).reshape(-1, self.relations)

    def _read(self, prompts: Sequence[Prompt]) -> Array:
        lengths = np.array([len(prompt) for prompt in prompts])
        opinions = np.empty((len(prompts), self.prompter.views, self.relations), np.float32)
        for batch in equal_batches(lengths, self.head.weight.device.type):
            with torch.inference_mode():
                logits = self([prompts[row] for row in batch.tolist()])
            opinions[batch] = logits.log_softmax(dim=2).cpu().numpy()
        return opinions


def upper_layers(backbone: nn.Module, frozen: float) -> list[nn.Parameter]:
    """Freezes the rest. Embeddings stay as they are, so that terms which training never saw still compare."""
    layers = max((module for module in backbone.modules() if isinstance(module, nn.ModuleList)), key=len)
    backbone.requires_grad_(False)
    return list(layers[round(frozen * len(layers)) :].requires_grad_(True).parameters())
