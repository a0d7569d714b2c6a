"""Building a Hugging Face model from what a checkpoint keeps of it.

transformers takes seconds to import, so it is imported only when a model needs it.
"""

import json
import re
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, TypedDict

import torch

from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders.hub_encoder import first_position, use_cheap_dropout
from fairseq_qe.network.encoders.packed import PACKED_ATTENTION, PACKED_TYPES, packed_attention

if TYPE_CHECKING:
    from transformers import PretrainedConfig, PreTrainedModel

MODEL_TYPES = sorted([*PACKED_TYPES, "deberta-v2", "distilbert", "mpnet", "rembert"])
_UNSAFE_SETTING = re.compile("^_|implementation|auto_map|quantization")
# The kinds of model, by the class that transformers builds each with.
ENCODER = "AutoModel"
MASKED_LM = "AutoModelForMaskedLM"
PRETRAINING = "AutoModelForPreTraining"


class Vocabulary(TypedDict):
    """An encoder's tokeniser, as a checkpoint stores it.

    Attributes:
        tokenizer: The text of a ``tokenizer.json``.
        special: The control tokens by their roles, such as ``mask_token``.
        unknown: The id of the unknown token.
        frame: The fields of a :class:`Frame`.
    """

    tokenizer: str
    special: dict[str, str]
    unknown: int
    frame: list[Any]


class EncoderFiles(TypedDict):
    """All of an encoder but its weights. ``config`` is the text of a ``config.json``."""

    config: str
    vocabulary: Vocabulary


def check_model_type(model_type: str, name: str) -> None:
    if model_type not in MODEL_TYPES:
        raise InputError(f"{name}: is a {model_type}; the encoders that work are {', '.join(MODEL_TYPES)}")


def config_text(config: "PretrainedConfig") -> str:
    """Return the configuration as the JSON that a checkpoint stores."""
    return json.dumps(_safe_settings(config.to_json_string(use_diff=False)))


def parse_config(text: str) -> "PretrainedConfig":
    """Return the configuration that :func:`config_text` wrote."""
    from transformers import AutoConfig

    settings = _safe_settings(text)
    check_model_type(settings["model_type"], "the checkpoint's encoder")
    return AutoConfig.for_model(**settings)


def _safe_settings(text: str) -> dict[str, Any]:
    """Parse a ``config.json``, leaving out its path and any setting that can name code to fetch and run."""
    return {name: value for name, value in json.loads(text).items() if not _UNSAFE_SETTING.search(name)}


def build_model(
    config: "PretrainedConfig", kind: str = ENCODER, dropout: float = 0.0, initialise: bool = False
) -> Any:
    """Build a model for :func:`run_encoder`. Without ``initialise``, its weights must be loaded next."""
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


def max_positions(model: "PreTrainedModel") -> int:
    """Return the most tokens that the model reads at once, including control tokens."""
    return int(model.config.max_position_embeddings) - first_position(model.base_model)


def without_pooler(model: Any) -> Any:
    """Remove the model's pooling layer, if it has one, and return the model."""
    if hasattr(model, "pooler"):
        model.pooler = None
    return model
