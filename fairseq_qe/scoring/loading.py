"""Turning a model's file into a network that is ready to score."""

from itertools import chain

import torch
from torch import Tensor, nn

from fairseq_qe.checkpoints.mapped_files import release_mapped_pages
from fairseq_qe.checkpoints.slim_files import is_slim, read_qe_model
from fairseq_qe.errors import InputError
from fairseq_qe.imports import logging_left_alone, require_fairseq
from fairseq_qe.io.lines import FilePath
from fairseq_qe.network.encoders.adapters import merge_adapters
from fairseq_qe.network.encoders.bert import PackedBert
from fairseq_qe.network.encoders.systems import ENCODER_SYSTEMS
from fairseq_qe.network.precision import DTYPES
from fairseq_qe.network.qe_network import QENetwork
from fairseq_qe.network.spec import ModelSpec
from fairseq_qe.scoring.backend import LogProbModel


def load_network(path: FilePath, device: torch.device, precision: str) -> QENetwork:
    """The network in a model's file, with its adapters merged and its weights in the given precision."""
    spec, weights = read_qe_model(path)
    with torch.random.fork_rng(devices=[]):  # Loading leaves the caller's random numbers alone.
        network = _build(spec, path)
    _check_weights(network, weights, path)
    floats = {name: x.float() if x.is_floating_point() else x for name, x in weights.items()}
    network.load_state_dict(floats, assign=True)
    for module in list(network.modules()):
        if isinstance(module, PackedBert):
            for layer in module.encoder.layer:  # One at a time, so that no second copy of them all is held.
                merge_adapters(layer)
                layer.fuse()
                _convert_linear_layers(layer, precision)
                release_mapped_pages()
    merge_adapters(network)
    network.requires_grad_(False).eval()
    if precision == "int8":
        network.use_int8()
    _convert_linear_layers(network.extractor, precision)
    network.to(device)
    if not is_slim(path):  # Its tensors are mapped, and a checkpoint may be overwritten while it is in use.
        mapped = {x.data_ptr() for x in weights.values()}
        for tensor in chain(network.parameters(), network.buffers()):
            if tensor.data_ptr() in mapped:
                tensor.data = tensor.clone()
    return network


def load_predictor(path: FilePath, device: torch.device) -> LogProbModel:
    require_fairseq(f"{path}: a predictor")
    with logging_left_alone():
        from fairseq_qe.plugin.predictor.log_probs import PredictorLogProbs

    return PredictorLogProbs(path, device)


def _convert_linear_layers(part: nn.Module, precision: str) -> None:
    for module in part.modules():
        if isinstance(module, nn.Linear):
            module.to(DTYPES[precision])


def _build(spec: ModelSpec, path: FilePath) -> QENetwork:
    if spec.model in ENCODER_SYSTEMS:
        return QENetwork(spec, *ENCODER_SYSTEMS[spec.model](spec, None))
    require_fairseq(f"{path}: a {spec.model} model")
    with logging_left_alone():  # A predictor is a fairseq model, so only these systems wait for its import.
        from fairseq_qe.plugin.qe.model import model_from_spec

    model = model_from_spec(spec, path)
    return QENetwork(spec, model.extractor, model.estimator)


def _check_weights(network: QENetwork, weights: dict[str, Tensor], path: FilePath) -> None:
    expected = network.state_dict()
    for name in sorted(expected.keys() | weights.keys()):
        if name not in expected or name not in weights or expected[name].shape != weights[name].shape:
            cause = "it lacks" if name not in weights else "its model has no place for"
            raise InputError(f"{path}: the checkpoint is damaged; {cause} {name}")
