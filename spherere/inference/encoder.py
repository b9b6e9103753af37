"""The fine-tuned pair encoder as one safetensors file, with its config and tokenizer inside."""

import json
from functools import lru_cache

import numpy as np
import torch

from spherere.method.arrays import with_prefix
from spherere.method.encoder import PairEncoder, Prompter
from spherere.storage.location import Location


def save_encoder(encoder: PairEncoder, file: Location) -> None:
    config = encoder.backbone.config.to_dict() | {"_name_or_path": ""}
    texts = {"config": json.dumps(config), "tokenizer": encoder.prompter.tokenizer.to_str()}
    file.write_arrays(
        {
            **{name: np.frombuffer(text.encode(), np.uint8) for name, text in texts.items()},
            "special": encoder.prompter.special,
            **{f"weights.{name}": value.half().cpu().numpy() for name, value in encoder.state_dict().items()},
        }
    )


@lru_cache(maxsize=1)
def load_encoder(file: Location, templates: tuple[str, ...], device: str) -> PairEncoder:
    import tokenizers  # both take seconds, and most models have no encoder
    import transformers
    from transformers.initialization import no_init_weights

    arrays = file.read_arrays()
    weights = {name: torch.from_numpy(array) for name, array in with_prefix(arrays, "weights.").items()}
    config = transformers.AutoConfig.for_model(**json.loads(arrays["config"].tobytes()))
    prompter = Prompter(
        tokenizers.Tokenizer.from_buffer(arrays["tokenizer"].tobytes()), templates, arrays["special"]
    )
    with no_init_weights():
        backbone = transformers.AutoModel.from_config(config, trust_remote_code=False)
    encoder = PairEncoder(backbone, prompter, len(weights["head.bias"]) // prompter.views)
    encoder.load_state_dict(weights)
    return encoder.to(device).for_prediction()
