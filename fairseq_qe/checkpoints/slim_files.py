"""A model as a safetensors file of only what differs from its backbones. See docs/formats.md."""

import json
import os
from collections.abc import Mapping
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
from fairseq_qe.network.spec import ModelSpec, Thresholds

SUFFIX = ".safetensors"
BACKBONE_VARIABLE = "FAIRSEQ_QE_BACKBONE"
# For each pretrained part of a model, the key of its name in ``ModelSpec.network``.
BACKBONE_KEYS = {"encoder": "backbone", "aligner": "aligner_backbone"}
# These environment variables can name a folder that holds the part.
_FOLDER_VARIABLES = {"encoder": BACKBONE_VARIABLE, "aligner": "FAIRSEQ_QE_ALIGNER"}
SLIM_MODELS = ("qe_cross_encoder", "qe_judge")
_LARGE_MATRIX = 50_000


def is_slim(path: FilePath) -> bool:
    return os.fspath(model_file(path)).endswith(SUFFIX)


def read_qe_model(path: FilePath) -> tuple[ModelSpec, dict[str, Tensor]]:
    """The spec and all the weights of a checkpoint, or of a slim file with its backbone."""
    checkpoint = _read_slim(path) if is_slim(path) else read_checkpoint(path)
    return spec_of_checkpoint(checkpoint, path), checkpoint["model"]


def slim_file(
    path: FilePath,
    backbone_name: str | None,
    thresholds: Thresholds | None = None,
    verdict_limits: Mapping[str, float] | None = None,
) -> bytes:
    """The content of a model's slim file.

    Args:
        backbone_name: Where the file finds its encoder. By default that is the one that it started from.
        thresholds: They replace those of the same outputs, for every language pair.
        verdict_limits: They replace the model's.
    """
    spec, weights = read_qe_model(path)
    if spec.model not in SLIM_MODELS:
        raise InputError(f"{path}: is a {spec.model}; only a {' or a '.join(SLIM_MODELS)} has a slim form")
    if not (backbone_name or spec.network.get("backbone")):
        raise InputError(f"{path}: does not name the encoder that it started from; give it as --backbone")
    _replace_thresholds(spec, thresholds or {}, path)
    spec.verdict_limits |= verdict_limits or {}
    network, fingerprints = dict(spec.network), {}
    pretrained: dict[str, Tensor] = {}
    for part in _parts_of(network):
        key = BACKBONE_KEYS[part]
        name = backbone_name if backbone_name and part == "encoder" else network[key]
        revision = network.get(f"{key}_revision") if name == network.get(key) else None
        backbone = read_backbone(name, revision, network[part]["config"], with_vocabulary=part == "encoder")
        if backbone.vocabulary and tokens_of(backbone.vocabulary) != tokens_of(network[part]["vocabulary"]):
            raise InputError(f"{name}: has another vocabulary than {path}, so it is not its backbone")
        pretrained |= _with_prefix(part, backbone)
        fingerprints[_fingerprint_key(part)] = backbone.fingerprint()
        network |= {
            key: name,
            f"{key}_revision": revision or revision_in_use(name),
            part: {"config": network[part]["config"]},
        }
    changed = {
        key: value.half() if _is_rounded(key, value, pretrained) else value.float().clone()
        for key, value in weights.items()
        if not (key in pretrained and value.equal(pretrained[key].to(value.dtype)))
    }
    state = spec_to_state(spec) | {"network": network} | fingerprints
    return safetensors.torch.save(changed, {STATE_KEY: json.dumps(state)})


def _is_rounded(key: str, value: Tensor, pretrained: Mapping[str, Tensor]) -> bool:
    """Rounding to 16 bits would lose a small change to a pretrained number, but not one to a new matrix."""
    is_new_matrix = key not in pretrained and value.numel() >= _LARGE_MATRIX
    return is_new_matrix or key.endswith((".down", ".up")) or ".priors." in key


def _replace_thresholds(spec: ModelSpec, thresholds: Thresholds, path: FilePath) -> None:
    for name in thresholds:
        if name not in spec.thresholds:
            raise InputError(f"{path}: has no threshold for {name}, only for {', '.join(spec.thresholds)}")
    for own in (spec.thresholds, *spec.pair_thresholds.values()):
        own |= thresholds


def _read_slim(path: FilePath) -> dict[str, Any]:
    """The file and its backbone, in the shape of a checkpoint."""
    try:
        with safetensors.safe_open(model_file(path), "pt") as file:
            state = json.loads((file.metadata() or {})[STATE_KEY])
            changed = {key: file.get_tensor(key).float() for key in file.keys()}  # noqa: SIM118
        checkpoint = {"task_state": {STATE_KEY: state}}
        check_format(checkpoint, path)
        network = state["network"]
        stored = {
            part: (network[BACKBONE_KEYS[part]], network[part]["config"], state[_fingerprint_key(part)])
            for part in _parts_of(network)
        }
    except InputError:
        raise
    except (safetensors.SafetensorError, OSError) as error:
        raise InputError(f"{path}: is missing, truncated or no safetensors file ({error})") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path}: not a model from fairseq-qe export") from None
    weights: dict[str, Tensor] = {}
    for part, (stored_name, config, fingerprint) in stored.items():
        variable = _FOLDER_VARIABLES[part]
        name = os.environ.get(variable) or stored_name
        revision = network.get(f"{BACKBONE_KEYS[part]}_revision") if name == stored_name else None
        try:
            backbone = find_backbone(name, revision, config, part == "encoder", fingerprint)
        except InputError as error:
            raise MissingBackboneError(
                f"{error}; {variable} can name a folder that holds {stored_name}"
            ) from None
        if not backbone:
            raise InputError(
                f"{name}: has other weights or words than the {stored_name} that {path} was trained on"
            )
        if part == "encoder":
            network[part]["vocabulary"] = backbone.vocabulary
        weights |= _with_prefix(part, backbone)
    return checkpoint | {"model": weights | changed}


def _parts_of(network: Mapping[str, Any]) -> list[str]:
    return [part for part in BACKBONE_KEYS if part == "encoder" or network.get(part)]


def _fingerprint_key(part: str) -> str:
    return "fingerprint" if part == "encoder" else f"{part}_fingerprint"


def _with_prefix(part: str, backbone: Backbone) -> dict[str, Tensor]:
    """The backbone's weights under the names that they have in a QE model."""
    return {f"extractor.{part}.model.{key}": value for key, value in backbone.weights.items()}
