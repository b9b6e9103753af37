"""A Hugging Face model of a few thousand random weights, which reads character by character."""

import json
import string

import torch
from safetensors.torch import load, save
from transformers import BertConfig, BertModel, BertTokenizer


def save_tiny_encoder(folder):
    characters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *(f"##{one}" for one in characters)]
    BertTokenizer({token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(tokens), **sizes)).save_pretrained(folder)
    return folder


def prescribe_pooling(folder, mode="cls_token", prompt=None):
    """Adds the files of sentence-transformers, in the form that most models on the hub have."""
    kinds = {"": "Transformer", "1_Pooling": "Pooling"}
    modules = [
        {"idx": at, "name": str(at), "path": path, "type": f"sentence_transformers.models.{kind}"}
        for at, (path, kind) in enumerate(kinds.items())
    ]
    pooling = {
        "word_embedding_dimension": 32,
        "pooling_mode_mean_tokens": False,
        f"pooling_mode_{mode}": True,
    }
    files = {"modules.json": modules, "1_Pooling/config.json": pooling}
    if prompt:
        files["config_sentence_transformers.json"] = {
            "prompts": {"term": prompt},
            "default_prompt_name": "term",
        }
    (folder / "1_Pooling").mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return folder


def change_weights(folder, change):
    """Rewrites the weights in place, as `change` returns them."""
    file = folder / "model.safetensors"
    file.write_bytes(save(change(load(file.read_bytes())), {"format": "pt"}))
    return folder


def tuned(weights):
    """A light fine-tuning, which leaves the sizes and the end of the file alone."""
    name = "embeddings.word_embeddings.weight"
    noise = torch.randn(weights[name].shape, generator=torch.Generator().manual_seed(0))
    return weights | {name: weights[name] + 0.001 * noise}
