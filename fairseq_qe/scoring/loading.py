"""A model's file to a network that is ready to score."""

from itertools import chain

import torch
from torch import Tensor, nn

from fairseq_qe.checkpoints.slim_files import is_slim, read_qe_model
from fairseq_qe.errors import InputError
from fairseq_qe.imports import logging_left_alone
from fairseq_qe.io.lines import Path
from fairseq_qe.network.encoders.adapters import merge_adapters
from fairseq_qe.network.encoders.bert import PackedBert
from fairseq_qe.network.encoders.systems import ENCODER_SYSTEMS
from fairseq_qe.network.precision import DTYPES
from fairseq_qe.network.qe_network import QENetwork
from fairseq_qe.network.spec import ModelSpec


def load_network(path: Path, device: torch.device, precision: str) -> QENetwork:
    """The same function as in training, with its weights merged and converted once, not for each batch."""
    spec, weights = read_qe_model(path)
    with torch.random.fork_rng(devices=[]):  # Loading leaves the caller's random numbers alone.
        network = _build(spec, path)
    _check_weights(network, weights, path)
    floats = {name: x.float() if x.is_floating_point() else x for name, x in weights.items()}
    network.load_state_dict(floats, assign=True)
    merge_adapters(network)
    network.requires_grad_(False).eval()
    for module in list(network.modules()):
        if isinstance(module, PackedBert):
            module.fuse()
    if precision == "int8":
        network.use_int8()
    for module in network.extractor.modules():
        if isinstance(module, nn.Linear):
            module.to(DTYPES[precision])
    network.to(device)
    if not is_slim(path):  # Its tensors are mapped, and a checkpoint may be overwritten while it is in use.
        mapped = {x.data_ptr() for x in weights.values()}
        for tensor in chain(network.parameters(), network.buffers()):
            if tensor.data_ptr() in mapped:
                tensor.data = tensor.clone()
    return network


def _build(spec: ModelSpec, path: Path) -> QENetwork:
    if spec.model in ENCODER_SYSTEMS:
        return QENetwork(spec, *ENCODER_SYSTEMS[spec.model](spec, None))
    with logging_left_alone():
        from fairseq.models import MODEL_REGISTRY

        import fairseq_qe.plugin  # noqa: F401

    if spec.model not in MODEL_REGISTRY:
        raise InputError(f"{path}: is a {spec.model}, which this release does not have; upgrade fairseq_qe")
    model = MODEL_REGISTRY[spec.model].from_spec(spec)
    return QENetwork(spec, model.extractor, model.estimator)


def _check_weights(network: QENetwork, weights: dict[str, Tensor], path: Path) -> None:
    expected = network.state_dict()
    for name in sorted(expected.keys() | weights.keys()):
        if name not in expected or name not in weights or expected[name].shape != weights[name].shape:
            cause = "it lacks" if name not in weights else "its model has no place for"
            raise InputError(f"{path}: the checkpoint is damaged; {cause} {name}")
