"""The fine-tuned pair encoder at work. It is one safetensors file, with its config and tokenizer inside."""

import json
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
lazy import tokenizers
lazy import transformers
lazy from transformers.initialization import no_init_weights

from spherere.components.decision.predictor import Decider
from spherere.components.encoder import Encoder, EncoderWeights
from spherere.method.arrays import Array
from spherere.method.encoder import PairEncoder, Prompter
from spherere.storage.artifact import Stored


def weights_of(encoder: PairEncoder) -> EncoderWeights:
    config = encoder.backbone.config.to_dict() | {"_name_or_path": ""}
    return EncoderWeights(
        np.frombuffer(json.dumps(config).encode(), np.uint8),
        np.frombuffer(encoder.prompter.tokenizer.to_str().encode(), np.uint8),
        encoder.prompter.special,
        {name: value.half().cpu().numpy() for name, value in encoder.state_dict().items()},
    )


@lru_cache(maxsize=1)
def load_encoder(stored: Stored[EncoderWeights], templates: tuple[str, ...], device: str) -> PairEncoder:
    saved = stored.load()
    weights = {name: torch.from_numpy(array) for name, array in saved.weights.items()}
    config = transformers.AutoConfig.for_model(**json.loads(saved.config.tobytes()))
    prompter = Prompter(tokenizers.Tokenizer.from_buffer(saved.tokenizer.tobytes()), templates, saved.special)
    with no_init_weights():
        backbone = transformers.AutoModel.from_config(config, trust_remote_code=False)
    encoder = PairEncoder(backbone, prompter, len(weights["head.bias"]) // prompter.views)
    encoder.load_state_dict(weights)
    return encoder.to(device).for_prediction()


def fused_with_encoder(
    encoder: PairEncoder,
    pairs: Sequence[tuple[str, str]],
    beliefs: Array,
    decider: Decider,
    settings: Encoder,
    beside_mixture: bool,
) -> Array:
    """The beliefs, joined with as many readings of each pair as could change its label."""
    if settings.lead is None or settings.sure_above == 1:
        return decider.fused(beliefs, encoder.log_probabilities(pairs, settings.sure_above))
    # The mixture has half the say, and a second reading then seldom changes a label.
    lead = 0 if beside_mixture else settings.lead

    def is_close(rows: Array, opinions: Array, reading: int) -> Array:
        return np.less(decider.leads(decider.fused(beliefs[rows], opinions)), lead / 2**reading)

    return decider.fused(beliefs, encoder.log_probabilities(pairs, settings.sure_above, is_close))
