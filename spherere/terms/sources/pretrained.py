"""Loads a model's folder, and refuses one that would load with parts made up."""

import json
import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy import transformers
lazy from sentence_transformers import SentenceTransformer
lazy from sentence_transformers.sentence_transformer import modules

from spherere.errors import InputError, SphereREError
from spherere.storage.location import Location
from spherere.terms.sources.model_folder import MODULES, module_paths

_NO_CODE: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
# Left to itself, transformers fetches kernels for CUDA from the hub.
_WEIGHTS: dict[str, Any] = {"use_safetensors": True, "use_kernels": False}


def load_pretrained(folder: Path, name: str, kind: str = "AutoModel") -> tuple[Any, Any]:
    """A folder's tokenizer, and its bare encoder or another of transformers' kinds of model."""
    with _loading(folder, name):
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **_NO_CODE)
        encoder, report = getattr(transformers, kind).from_pretrained(
            folder, dtype="float32", output_loading_info=True, **_WEIGHTS, **_NO_CODE
        )
    _require_whole(name, tokenizer, report["missing_keys"])
    return tokenizer, encoder


def load_sentence_model(folder: Path, name: str, device: str) -> tuple[Any, Any]:
    """A folder's tokenizer, and its `SentenceTransformer`."""
    with _loading(folder, name):
        if config := _model2vec_config(folder):
            normalising = [modules.Normalize()] if config.get("normalize") else []
            static = modules.StaticEmbedding.load(str(folder), local_files_only=True)
            model = SentenceTransformer(modules=[static, *normalising], device="cpu", local_files_only=True)
        else:
            options = {"dtype": "float32", **_WEIGHTS}
            model = SentenceTransformer(str(folder), device="cpu", model_kwargs=options, **_NO_CODE)
        first = model[0]
        if isinstance(first, modules.StaticEmbedding):
            tokenizer = _static_tokenizer(first.tokenizer)
        elif isinstance(first, modules.Transformer) and first.tokenizer is not None:
            tokenizer = first.tokenizer
            encoder_folder = folder / module_paths(Location.of(folder))[0]
            _require_whole(name, tokenizer, _missing_weights(first.auto_model, encoder_folder))
            tokenizer.split_special_tokens = True  # so that a term such as [SEP] stays a term
            tokenizer.pad_token = tokenizer.pad_token or tokenizer.convert_ids_to_tokens(0)
        else:
            raise InputError(f"{name}: begins with a {type(first).__name__}, not with one encoder of text.")
    return tokenizer, model.float().to(device).eval()


@contextmanager
def _loading(folder: Path, name: str) -> Iterator[None]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("sentence_transformers").setLevel(logging.ERROR)
    try:
        yield
    except SphereREError, MemoryError:
        raise
    except Exception as error:  # tokenizers raises nothing more particular
        cause = " ".join(str(error).replace(str(folder), name).split())[:300]
        if "trust_remote_code" in str(error):
            raise InputError(f"{name}: needs code of its own, which is never run.") from None
        if "Unrecognized processing class" in cause:
            raise InputError(f"{name}: has no tokenizer, such as tokenizer.json.") from None
        if "ignore_mismatched_sizes" in cause:
            raise InputError(f"{name}: its weights are not of the sizes in its config.json.") from None
        raise InputError(
            f"{name}: is damaged, or no model of text that can be loaded ({type(error).__name__}: {cause})."
        ) from None


def _model2vec_config(folder: Path) -> dict[str, Any] | None:
    """The config of a static model that lists no modules, which would be taken for a transformer."""
    if (folder / MODULES).exists():
        return None
    config = json.loads((folder / "config.json").read_bytes())
    return config if config.get("model_type") == "model2vec" else None


def _static_tokenizer(backend: Any) -> Any:
    backend.encode_special_tokens = True
    model = json.loads(backend.to_str())["model"]
    unknown = model.get("unk_token") if model.get("unk_id") is None else backend.id_to_token(model["unk_id"])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, unk_token=unknown)


def _missing_weights(encoder: Any, folder: Path) -> Collection[str]:
    """sentence-transformers drops the load report. Weights are mapped, so loading again costs little."""
    _, report = type(encoder).from_pretrained(
        folder, config=encoder.config, output_loading_info=True, local_files_only=True, **_WEIGHTS
    )
    return report["missing_keys"]


def _require_whole(name: str, tokenizer: Any, missing: Collection[str]) -> None:
    if len(tokenizer) <= len(set(tokenizer.all_special_ids) | tokenizer.added_tokens_decoder.keys()) + 1:
        raise InputError(f"{name}: its tokenizer has no vocabulary, such as tokenizer.json holds.")
    if lacking := sorted(key for key in missing if "pooler" not in key.split(".")):  # which is not used
        raise InputError(
            f"{name}: {len(lacking):,} of its weights are missing or under other names, "
            f"such as {lacking[0]}. They would be random."
        )
