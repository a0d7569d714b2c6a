"""Reading XLM-R, the built-in model's backbone, from its files. Through transformers that takes seconds."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from fairseq_qe.checkpoints.hub_files import Vocabulary
from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders.bert import PackedBert, is_plain_bert

# transformers rewrites many a tokenizer.json as it loads it. This one it leaves as it is.
TOKENIZER_SHA256 = "a898ea75433890f6610f4e470b8ebeb0c21dce5c8dd61f892eb09eb5919d2e2c"
_SPECIAL = {
    "bos": "<s>",
    "cls": "<s>",
    "eos": "</s>",
    "sep": "</s>",
    "unk": "<unk>",
    "pad": "<pad>",
    "mask": "<mask>",
}


def read_xlmr(folder: str, settings: Mapping[str, Any]) -> tuple[Vocabulary, dict[str, Tensor]] | None:
    """What ``read_encoder`` would give, with the weights mapped, or ``None`` if the folder holds no XLM-R."""
    tokenizer, weights = Path(folder, "tokenizer.json"), Path(folder, "model.safetensors")
    if not (is_plain_bert(settings) and tokenizer.is_file() and weights.is_file()):
        return None
    if hashlib.sha256(definition := tokenizer.read_bytes()).hexdigest() != TOKENIZER_SHA256:
        return None
    try:
        stored = {k.removeprefix("roberta."): v for k, v in safetensors.torch.load_file(weights).items()}
    except safetensors.SafetensorError as error:
        raise InputError(f"{weights}: is truncated or damaged ({error})") from None
    if not (names := PackedBert(settings).state_dict().keys()) <= stored.keys():
        return None
    special = {f"{role}_token": token for role, token in _SPECIAL.items()}
    vocabulary = Vocabulary(
        tokenizer=definition.decode(), special=special, unknown=3, frame=[0, [2, 2], 2, 0]
    )
    return vocabulary, {name: stored[name].float() for name in names}
