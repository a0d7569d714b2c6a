"""A slim file's backbone: the pretrained encoder that has all the weights which the file leaves out."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fairseq_qe.checkpoints.hub_cache import cached_folder, cached_folders
from fairseq_qe.checkpoints.hub_files import read_encoder
from fairseq_qe.checkpoints.mapped_files import map_floats, release_mapped_pages
from fairseq_qe.network.encoders.bert import PackedBert, is_plain_bert
from fairseq_qe.network.encoders.hub_models import Vocabulary, parse_config

_ROWS_AT_ONCE = 16_384


class _KnownTokeniser(NamedTuple):
    """A :class:`Vocabulary`, but for the text of its file."""

    special: dict[str, str]
    unknown: int
    frame: list[Any]


_XLMR_SPECIAL = {"bos": "<s>", "cls": "<s>", "eos": "</s>", "sep": "</s>"}
_XLMR_SPECIAL |= {role: f"<{role}>" for role in ("unk", "pad", "mask")}
_BERT_SPECIAL = {role: f"[{role.upper()}]" for role in ("cls", "sep", "unk", "pad", "mask")}
# transformers rewrites many a tokenizer.json as it loads it. It changes no token of XLM-R's,
# multilingual MiniLM's or LaBSE's. They are known by the SHA-256 of the file.
KNOWN_TOKENISERS = {
    "a898ea75433890f6610f4e470b8ebeb0c21dce5c8dd61f892eb09eb5919d2e2c": _KnownTokeniser(
        _XLMR_SPECIAL, 3, [0, [2, 2], 2, 0]
    ),
    "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8": _KnownTokeniser(
        _XLMR_SPECIAL, 3, [0, [2, 2], 2, 0]
    ),
    "d09046654dc5151fc313613f16768b6ecc1e5e3bddbc9c8aca209a5f23fe3cd3": _KnownTokeniser(
        _BERT_SPECIAL, 100, [101, [102], 102, 1]
    ),
}


class Backbone(NamedTuple):
    """An aligner reads the encoder's tokens, so it has no ``vocabulary`` of its own."""

    vocabulary: Vocabulary | None
    weights: dict[str, Tensor]

    def fingerprint(self) -> str:
        """A hash of the vocabulary and the weights, which is the same on any machine.

        It hashes the integer sum of each row's bits, which is far quicker than hashing all the bytes.
        """
        digest = hashlib.sha256(json.dumps(tokens_of(self.vocabulary) if self.vocabulary else []).encode())
        for _, value in sorted(self.weights.items()):
            for rows in value.split(_ROWS_AT_ONCE) if value.dim() > 1 else [value]:
                digest.update(rows.float().view(torch.int32).sum(dim=-1, dtype=torch.int32).numpy().tobytes())
                release_mapped_pages()
        return digest.hexdigest()


def read_backbone(name: str, revision: str | None, config: str, with_vocabulary: bool) -> Backbone:
    """The encoder in a folder, or on the hub at a revision.

    Args:
        config: The text of its ``config.json`` in training, where it may have been cut to fewer layers.
    """
    if backbone := _read_directly(cached_folder(name, revision) or name, json.loads(config), with_vocabulary):
        return backbone
    files, weights = read_encoder(name, parse_config(config).num_hidden_layers, revision)
    return Backbone(files["vocabulary"] if with_vocabulary else None, weights)


def find_backbone(
    name: str, revision: str | None, config: str, with_vocabulary: bool, fingerprint: str
) -> Backbone | None:
    """The encoder that has this fingerprint: any cached copy, or else that of :func:`read_backbone`."""
    for place in [*cached_folders(name, revision), name]:
        backbone = read_backbone(place, revision, config, with_vocabulary)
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


def _read_directly(folder: str, settings: Mapping[str, Any], with_vocabulary: bool) -> Backbone | None:
    """Read a plain BERT without transformers, which takes seconds to import. Any other gives ``None``."""
    weights = Path(folder, "model.safetensors")
    if not (is_plain_bert(settings) and weights.is_file()):
        return None
    vocabulary = _known_vocabulary(Path(folder, "tokenizer.json")) if with_vocabulary else None
    if with_vocabulary and not vocabulary:
        return None
    stored = {name.removeprefix("roberta."): value for name, value in map_floats(weights).items()}
    if not (names := PackedBert(settings).state_dict().keys()) <= stored.keys():
        return None
    return Backbone(vocabulary, {name: stored[name].float() for name in names})


def _known_vocabulary(path: Path) -> Vocabulary | None:
    definition = path.read_bytes() if path.is_file() else b""
    known = KNOWN_TOKENISERS.get(hashlib.sha256(definition).hexdigest())
    if not known:
        return None
    special = {f"{role}_token": token for role, token in known.special.items()}
    return Vocabulary(
        tokenizer=definition.decode(), special=special, unknown=known.unknown, frame=known.frame
    )
