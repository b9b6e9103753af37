"""Fills a prompt with each term, and keeps the states of its masks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from spherere.errors import InputError
from spherere.method.arrays import Array
from spherere.method.batches import equal_batches
from spherere.method.probes import Answers
from spherere.terms.sources.encoders import require_halves
from spherere.terms.sources.model_folder import checked_folder
from spherere.terms.sources.onednn import use_onednn
from spherere.terms.sources.pretrained import load_pretrained
from spherere.terms.sources.readable import is_readable
from spherere.terms.sources.source import Source

_MAX_TOKENS = 16  # of a term, which stands in the prompt several times


@dataclass(frozen=True)
class _MaskedModel:
    tokenizer: Any
    network: Any  # its logits are the states that its output layer would read
    embeddings: Array  # that layer's weights
    biases: Array

    def tokens(self, text: str) -> list[int]:
        """A term such as [MASK] stays a term."""
        encoded = self.tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)
        return list(encoded["input_ids"])


def ask(source: Source, prompt: str, terms: Sequence[str], cache: Path, device: str) -> Answers:
    model = _loaded(source, cache, device)
    (start, end), mask = model.tokenizer("")["input_ids"], model.tokenizer.mask_token_id
    pieces = re.split(r"\s*(\{term\}|\{mask\})", prompt)
    fixed = {piece: model.tokens(piece) for piece in pieces} | {"{mask}": [mask]}
    # With its space, a term has the tokens that it would have within a sentence.
    own = [model.tokens(f" {term}")[:_MAX_TOKENS] for term in terms]
    own = [
        ids if is_readable(term, ids, model.tokenizer) else [] for term, ids in zip(terms, own, strict=True)
    ]
    counts, width = np.array(list(map(len, own))), model.embeddings.shape[1]
    answers = Answers(
        np.zeros((len(terms), pieces.count("{mask}"), width), np.float32),
        np.zeros((len(terms), width), np.float32),
        np.zeros(len(terms), np.float32),
        counts,
    )

    def filled(ids: list[int]) -> list[int]:
        return [start, *(*(ids if piece == "{term}" else fixed[piece]) for piece in pieces), end]

    prompts, most = list(map(filled, own)), getattr(model.network.config, "max_position_embeddings", np.inf)
    if max(map(len, prompts)) > min(most, model.tokenizer.model_max_length):
        raise InputError(f"terms.prompt: filled with a term, it is longer than {source.name} can read.")
    for rows in equal_batches(np.array(list(map(len, prompts))) * (counts > 0), device):
        with torch.inference_mode():
            texts = torch.tensor([prompts[row] for row in rows], device=device)
            states = model.network(input_ids=texts).logits[texts == mask]
        tokens = np.array([own[row] for row in rows])
        answers.states[rows] = states.unflatten(0, (len(rows), -1)).cpu().numpy()
        answers.words[rows] = model.embeddings[tokens].mean(axis=1)
        answers.biases[rows] = model.biases[tokens].mean(axis=1)
    require_halves(answers.vectors.reshape(len(terms), -1), terms, source)
    return answers


@lru_cache(maxsize=1)
def _loaded(source: Source, cache: Path, device: str) -> _MaskedModel:
    with checked_folder(source, cache) as folder:
        tokenizer, network = load_pretrained(folder, source.name, "AutoModelForMaskedLM")
    output = network.get_output_embeddings()
    if tokenizer.mask_token_id is None or len(tokenizer("")["input_ids"]) != 2 or output is None:
        raise InputError(f"terms.masked_model={source.name}: is not a masked language model such as BERT.")
    if len(tokenizer) > output.out_features:
        raise InputError(f"{source.name}: its tokenizer has tokens that its weights lack.")
    embeddings = output.weight.detach().numpy()
    biases = np.zeros(len(embeddings)) if output.bias is None else output.bias.detach().numpy()
    # Scoring the whole vocabulary would take half as long again, and only terms are ever scored.
    unchanged = torch.nn.Linear(output.in_features, output.in_features)
    torch.nn.init.eye_(unchanged.weight)
    torch.nn.init.zeros_(unchanged.bias)
    network.set_output_embeddings(unchanged)
    if device == "cpu":
        use_onednn(network)
    return _MaskedModel(tokenizer, network.to(device).eval(), embeddings, biases)
