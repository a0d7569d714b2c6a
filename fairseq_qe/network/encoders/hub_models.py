"""Building a Hugging Face model from what a checkpoint keeps of it.

transformers takes seconds to import, so it is imported only when a model needs it.
"""

import json
import re
from contextlib import nullcontext
from typing import Any, TypedDict

import torch

from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders.hub_encoder import first_position, use_cheap_dropout
from fairseq_qe.network.encoders.packed import PACKED_ATTENTION, PACKED_TYPES, packed_attention

MODEL_TYPES = sorted([*PACKED_TYPES, "deberta-v2", "distilbert", "mpnet", "rembert"])
_UNSAFE = re.compile("^_|implementation|auto_map|quantization")
# The kinds of model, by the class that transformers builds each with.
ENCODER, MASKED_LM, PRETRAINING = "AutoModel", "AutoModelForMaskedLM", "AutoModelForPreTraining"


class Vocabulary(TypedDict):
    """``tokenizer`` is the text of a ``tokenizer.json``, and ``special`` names its control tokens."""

    tokenizer: str
    special: dict[str, str]
    unknown: int
    frame: list[Any]


class EncoderFiles(TypedDict):
    """An encoder without its weights. ``config`` is the text of a ``config.json``."""

    config: str
    vocabulary: Vocabulary


def check_model_type(model_type: str, name: str) -> None:
    if model_type not in MODEL_TYPES:
        raise InputError(f"{name}: is a {model_type}; the encoders that work are {', '.join(MODEL_TYPES)}")


def config_text(config: Any) -> str:
    return json.dumps(_settings(config.to_json_string(use_diff=False)))


def parse_config(text: str) -> Any:
    from transformers import AutoConfig

    settings = _settings(text)
    check_model_type(settings["model_type"], "the checkpoint's encoder")
    return AutoConfig.for_model(**settings)


def _settings(text: str) -> dict[str, Any]:
    """Without the path that it was read from, or any setting that can name code to fetch and run."""
    return {name: value for name, value in json.loads(text).items() if not _UNSAFE.search(name)}


def build_model(config: Any, kind: str = ENCODER, dropout: float = 0.0, initialise: bool = False) -> Any:
    """A model for :func:`run_encoder`. Unless told to ``initialise``, it waits for weights to be loaded."""
    import transformers
    from transformers.initialization import no_init_weights

    transformers.AttentionInterface.register(PACKED_ATTENTION, packed_attention)
    attention = PACKED_ATTENTION if config.model_type in PACKED_TYPES else "eager"
    config.use_cache = False
    with nullcontext() if initialise else no_init_weights():
        model = getattr(transformers, kind).from_config(
            config, dtype=torch.float32, attn_implementation=attention, trust_remote_code=False
        )
    model.tie_weights()
    use_cheap_dropout(model, dropout)
    return without_pooler(model)


def max_positions(model: Any) -> int:
    return int(model.config.max_position_embeddings) - first_position(model.base_model)


def without_pooler(model: Any) -> Any:
    if hasattr(model, "pooler"):
        model.pooler = None
    return model
