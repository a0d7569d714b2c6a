"""A slim file's backbone: the pretrained encoder that has all the weights which the file leaves out."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from fairseq_qe.checkpoints.hub_cache import cached_folder, cached_folders
from fairseq_qe.checkpoints.hub_files import read_encoder
from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders.bert import PackedBert, is_plain_bert
from fairseq_qe.network.encoders.hub_models import Vocabulary, parse_config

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


class Backbone(NamedTuple):
    vocabulary: Vocabulary
    weights: dict[str, Tensor]

    def fingerprint(self) -> str:
        """A hash of the vocabulary and the weights, which is the same on any machine.

        It hashes the integer sum of each row's bits, which is far quicker than hashing all the bytes.
        """
        digest = hashlib.sha256(json.dumps(tokens_of(self.vocabulary)).encode())
        for _, value in sorted(self.weights.items()):
            digest.update(value.float().view(torch.int32).sum(dim=-1, dtype=torch.int32).numpy().tobytes())
        return digest.hexdigest()


def read_backbone(name: str, revision: str | None, config: str) -> Backbone:
    """The encoder in a folder, or on the hub at a revision.

    Args:
        config: The text of its ``config.json`` in training, where it may have been cut to fewer layers.
    """
    if backbone := _read_xlmr(cached_folder(name, revision) or name, json.loads(config)):
        return backbone
    files, weights = read_encoder(name, parse_config(config).num_hidden_layers, revision)
    return Backbone(files["vocabulary"], weights)


def find_backbone(name: str, revision: str | None, config: str, fingerprint: str) -> Backbone | None:
    """The encoder that has this fingerprint: any cached copy, or else that of :func:`read_backbone`."""
    for place in [*cached_folders(name, revision), name]:
        backbone = read_backbone(place, revision, config)
        if backbone.fingerprint() == fingerprint:
            return backbone
    return None


def tokens_of(vocabulary: Vocabulary) -> list[str]:
    """The tokens in the order of their ids.

    The rest of a tokeniser's file varies with the library's version.
    """
    tokens = json.loads(vocabulary["tokenizer"])["model"]["vocab"]
    if isinstance(tokens, dict):
        return sorted(tokens, key=tokens.__getitem__)
    return [token for token, _ in tokens]


def _read_xlmr(folder: str, settings: Mapping[str, Any]) -> Backbone | None:
    """Read XLM-R without transformers, which takes seconds to import. Any other encoder gives ``None``."""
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
    return Backbone(vocabulary, {name: stored[name].float() for name in names})
