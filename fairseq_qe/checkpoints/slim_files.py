"""A cross-encoder as a safetensors file of only what differs from its backbone. See docs/formats.md."""

import hashlib
import json
import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from fairseq_qe.builtin import model_file
from fairseq_qe.checkpoints import hub_files
from fairseq_qe.checkpoints.fairseq_files import STATE_KEY, check_format, read_checkpoint
from fairseq_qe.checkpoints.xlmr_files import read_xlmr
from fairseq_qe.errors import InputError, MissingBackboneError
from fairseq_qe.io.lines import Path
from fairseq_qe.network.spec import ModelSpec

logger = logging.getLogger(__name__)

SUFFIX = ".safetensors"
BACKBONE_VARIABLE = "FAIRSEQ_QE_BACKBONE"
_ENCODER = "extractor.encoder.model."
_BACKBONE_FILES = ("config.json", "model.safetensors", "tokenizer.json")


def is_slim(path: Path) -> bool:
    return os.fspath(model_file(path)).endswith(SUFFIX)


def read_qe_model(path: Path) -> tuple[ModelSpec, dict[str, Tensor]]:
    """The spec and all the weights of a checkpoint, or of a slim file with its backbone."""
    checkpoint = _read_slim(path) if is_slim(path) else read_checkpoint(path)
    return ModelSpec.from_checkpoint(checkpoint, path), checkpoint["model"]


def slim_file(path: Path, backbone: str | None) -> bytes:
    spec, weights = read_qe_model(path)
    if spec.model != "qe_cross_encoder":
        raise InputError(f"{path}: is a {spec.model}; only a qe_cross_encoder has a slim form")
    if not (name := backbone or spec.network.get("backbone")):
        raise InputError(f"{path}: does not name the encoder that it started from; give it as --backbone")
    files = spec.network["encoder"]
    vocabulary, own = _backbone(name, files["config"])
    if _pieces(vocabulary["tokenizer"]) != _pieces(files["vocabulary"]["tokenizer"]):
        raise InputError(f"{name}: has another vocabulary than {path}, so it is not its backbone")
    changed = {
        # Rounding would lose a small change to a pretrained number, but not one to a number that began at 0.
        key: value.half() if key.endswith((".down", ".up")) or ".priors." in key else value.float().clone()
        for key, value in weights.items()
        if not (key in own and value.equal(own[key].to(value.dtype)))
    }
    network = spec.network | {"backbone": name, "encoder": {"config": files["config"]}}
    state = spec.to_state() | {"network": network, "fingerprint": _fingerprint(vocabulary, own)}
    return safetensors.torch.save(changed, {STATE_KEY: json.dumps(state)})


def _read_slim(path: Path) -> dict[str, Any]:
    try:
        with safetensors.safe_open(model_file(path), "pt") as file:
            state = json.loads((file.metadata() or {})[STATE_KEY])
            changed = {key: file.get_tensor(key).float() for key in file.keys()}  # noqa: SIM118
        checkpoint = {"task_state": {STATE_KEY: state}}
        check_format(checkpoint, path)
        usual, files, expected = (
            state["network"]["backbone"],
            state["network"]["encoder"],
            state["fingerprint"],
        )
    except InputError:
        raise
    except (safetensors.SafetensorError, OSError) as error:
        raise InputError(f"{path}: is missing, truncated or no safetensors file ({error})") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path}: not a model from fairseq-qe export") from None
    name = os.environ.get(BACKBONE_VARIABLE) or usual
    try:
        files["vocabulary"], own = _backbone(name, files["config"])
    except InputError as error:
        remedy = f"{BACKBONE_VARIABLE} can name a folder that holds {usual}"
        raise MissingBackboneError(f"{error}; {remedy}") from None
    if _fingerprint(files["vocabulary"], own) != expected:
        raise InputError(f"{name}: has other weights or words than the {usual} that {path} was trained on")
    return checkpoint | {"model": own | changed}


def _nearest(name: str) -> str:
    """The folder of an earlier download. The fingerprint fixes the weights, so the hub has nothing to add."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # It is no name on the hub.
        if not os.path.exists(name):
            found = [try_to_load_from_cache(name, file) for file in _BACKBONE_FILES]
            if all(isinstance(path, str) for path in found):
                return os.path.dirname(str(found[0]))
            logger.info(f"fetching the encoder {name} from the Hugging Face hub; later runs use that copy")
    return name


def _backbone(name: str, config: str) -> tuple[hub_files.Vocabulary, dict[str, Tensor]]:
    place = _nearest(name)
    if found := read_xlmr(place, json.loads(config)):
        vocabulary, weights = found
    else:
        files, weights = hub_files.read_encoder(place, hub_files.parse_config(config).num_hidden_layers)
        vocabulary = files["vocabulary"]
    return vocabulary, {_ENCODER + key: value for key, value in weights.items()}


def _pieces(tokenizer: str) -> list[str]:
    """By id. The rest of a ``tokenizer.json`` changes with the library that wrote it."""
    vocabulary = json.loads(tokenizer)["model"]["vocab"]
    return (
        sorted(vocabulary, key=vocabulary.__getitem__)
        if isinstance(vocabulary, dict)
        else [p for p, _ in vocabulary]
    )


def _fingerprint(vocabulary: hub_files.Vocabulary, weights: Mapping[str, Tensor]) -> str:
    """Hashes the integer sum of each row's bits: exact on any machine, and far quicker than all the bytes."""
    digest = hashlib.sha256(json.dumps(_pieces(vocabulary["tokenizer"])).encode())
    for _, value in sorted(weights.items()):
        digest.update(value.float().view(torch.int32).sum(dim=-1, dtype=torch.int32).numpy().tobytes())
    return digest.hexdigest()
