"""A cross-encoder as a safetensors file of only what differs from its backbone. See docs/formats.md."""

import json
import os
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from fairseq_qe.builtin import model_file
from fairseq_qe.checkpoints.backbones import Backbone, find_backbone, read_backbone, tokens_of
from fairseq_qe.checkpoints.fairseq_files import STATE_KEY, check_format, read_checkpoint
from fairseq_qe.checkpoints.hub_cache import revision_in_use
from fairseq_qe.checkpoints.stored_spec import spec_of_checkpoint, spec_to_state
from fairseq_qe.errors import InputError, MissingBackboneError
from fairseq_qe.io.lines import FilePath
from fairseq_qe.network.spec import ModelSpec

SUFFIX = ".safetensors"
BACKBONE_VARIABLE = "FAIRSEQ_QE_BACKBONE"
# For each pretrained part of a model, the key of its name in ``ModelSpec.network``.
BACKBONE_KEYS = {"encoder": "backbone", "aligner": "aligner_backbone"}
_ENCODER = "extractor.encoder.model."


def is_slim(path: FilePath) -> bool:
    return os.fspath(model_file(path)).endswith(SUFFIX)


def read_qe_model(path: FilePath) -> tuple[ModelSpec, dict[str, Tensor]]:
    """The spec and all the weights of a checkpoint, or of a slim file with its backbone."""
    checkpoint = _read_slim(path) if is_slim(path) else read_checkpoint(path)
    return spec_of_checkpoint(checkpoint, path), checkpoint["model"]


def slim_file(path: FilePath, backbone_name: str | None) -> bytes:
    """The content of a cross-encoder's slim file.

    By default its backbone is the encoder that it started from.
    """
    spec, weights = read_qe_model(path)
    if spec.model != "qe_cross_encoder":
        raise InputError(f"{path}: is a {spec.model}; only a qe_cross_encoder has a slim form")
    if not (name := backbone_name or spec.network.get("backbone")):
        raise InputError(f"{path}: does not name the encoder that it started from; give it as --backbone")
    files = spec.network["encoder"]
    revision = spec.network.get("backbone_revision") if name == spec.network.get("backbone") else None
    backbone = read_backbone(name, revision, files["config"])
    if tokens_of(backbone.vocabulary) != tokens_of(files["vocabulary"]):
        raise InputError(f"{name}: has another vocabulary than {path}, so it is not its backbone")
    pretrained = _with_prefix(backbone)
    changed = {
        # Rounding would lose a small change to a pretrained number, but not one to a number that began at 0.
        key: value.half() if key.endswith((".down", ".up")) or ".priors." in key else value.float().clone()
        for key, value in weights.items()
        if not (key in pretrained and value.equal(pretrained[key].to(value.dtype)))
    }
    network = spec.network | {
        "backbone": name,
        "backbone_revision": revision or revision_in_use(name),
        "encoder": {"config": files["config"]},
    }
    state = spec_to_state(spec) | {"network": network, "fingerprint": backbone.fingerprint()}
    return safetensors.torch.save(changed, {STATE_KEY: json.dumps(state)})


def _read_slim(path: FilePath) -> dict[str, Any]:
    """The file and its backbone, in the shape of a checkpoint."""
    try:
        with safetensors.safe_open(model_file(path), "pt") as file:
            state = json.loads((file.metadata() or {})[STATE_KEY])
            changed = {key: file.get_tensor(key).float() for key in file.keys()}  # noqa: SIM118
        checkpoint = {"task_state": {STATE_KEY: state}}
        check_format(checkpoint, path)
        network, fingerprint = state["network"], state["fingerprint"]
        stored_name, files = network["backbone"], network["encoder"]
    except InputError:
        raise
    except (safetensors.SafetensorError, OSError) as error:
        raise InputError(f"{path}: is missing, truncated or no safetensors file ({error})") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path}: not a model from fairseq-qe export") from None
    name = os.environ.get(BACKBONE_VARIABLE) or stored_name
    revision = network.get("backbone_revision") if name == stored_name else None
    try:
        backbone = find_backbone(name, revision, files["config"], fingerprint)
    except InputError as error:
        remedy = f"{BACKBONE_VARIABLE} can name a folder that holds {stored_name}"
        raise MissingBackboneError(f"{error}; {remedy}") from None
    if not backbone:
        raise InputError(
            f"{name}: has other weights or words than the {stored_name} that {path} was trained on"
        )
    files["vocabulary"] = backbone.vocabulary
    return checkpoint | {"model": _with_prefix(backbone) | changed}


def _with_prefix(backbone: Backbone) -> dict[str, Tensor]:
    """The backbone's weights under the names that they have in a QE model."""
    return {_ENCODER + key: value for key, value in backbone.weights.items()}
