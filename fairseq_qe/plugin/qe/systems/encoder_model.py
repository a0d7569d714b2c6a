"""What the QE systems on pretrained encoders share: their options, and how they are fine-tuned."""

import os
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any, ClassVar

from torch import Tensor, nn

from fairseq_qe.checkpoints.hub_cache import revision_in_use
from fairseq_qe.checkpoints.hub_files import read_encoder
from fairseq_qe.checkpoints.slim_files import BACKBONE_KEYS
from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders.adapters import AdaptedLinear
from fairseq_qe.network.encoders.hub_encoder import HubEncoder
from fairseq_qe.network.encoders.hub_models import EncoderFiles
from fairseq_qe.network.encoders.systems import ENCODER_SYSTEMS
from fairseq_qe.network.spec import ModelSpec
from fairseq_qe.outputs import DA, GAPS, HTER, SOURCE_WORDS
from fairseq_qe.plugin.compat.options import set_defaults
from fairseq_qe.plugin.optim.scaled import scale_learning_rate
from fairseq_qe.plugin.qe.model import QEModel

ENCODER_HELP = "a Hugging Face name or folder, or a checkpoint of ELECTRA or ALBERT"
# Adam moves every number by about its learning rate. A number that acts alone needs larger steps than the
# hundreds of a head do, so it gets this many times their rate.
_SCALAR_RATE = 20


class EncoderModel(QEModel):
    # A line has one noisy score and many tags. With more weight, the score's gradient drowns theirs.
    loss_weights: ClassVar[dict[str, float]] = {
        HTER.name: 1.5,
        DA.name: 0.15,
        GAPS.name: 0.25,
        SOURCE_WORDS.name: 0.25,
    }

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--encoder-layers", type=int, metavar="N", help="keep only the lowest N layers")
        add("--mix-layers", action=BooleanOptionalAction, help="average all layers, not the last alone")
        add("--score-from-tags", action=BooleanOptionalAction, help="the sentence heads read the tags too")
        add("--word-priors", action=BooleanOptionalAction, help="blend in how often each word was BAD")
        add("--gross-da", type=float, metavar="Z", help="in scoring, hter rises as da falls below Z")
        add("--freeze-encoder", action="store_true", help="train the heads alone")
        add("--freeze-layers", type=int, metavar="N", help="leave the lowest N layers as they are")
        add("--train-embeddings", action=BooleanOptionalAction, help="fine-tune the word embeddings too")
        add("--layer-lr-decay", type=float, metavar="F", help="a layer's rate over that of the one above")
        add("--head-lr", type=float, metavar="LR", help="the peak rate of all that is not pretrained")
        add("--dropout", type=float, metavar="P")

    @staticmethod
    def read_encoder(name: str, args: Namespace, prefix: str) -> tuple[EncoderFiles, dict[str, Tensor]]:
        """Read a pretrained encoder, and name its weights as those of the extractor's ``prefix``."""
        files, weights = read_encoder(name, args.encoder_layers)
        return files, {f"extractor.{prefix}.model.{key}": value for key, value in weights.items()}

    @staticmethod
    def network_options(args: Namespace) -> dict[str, Any]:
        """Return the options that ``ModelSpec.network`` stores for every such system."""
        names = ("mix_layers", "score_from_tags", "word_priors", "gross_da")
        return {name: getattr(args, name) for name in names}

    @classmethod
    def from_spec(cls, spec: ModelSpec, args: Namespace | None = None) -> "EncoderModel":
        extractor, estimator = ENCODER_SYSTEMS[spec.model](spec, args.dropout if args else None)
        if args:
            for encoder in extractor.children():
                assert isinstance(encoder, HubEncoder)
                frozen_layers = encoder.layers if args.freeze_encoder else args.freeze_layers
                prepare_fine_tuning(encoder, args, frozen_layers, args.train_embeddings)
            set_head_rates(estimator, args)
        return cls(spec, extractor, estimator)


def read_backbone_for(part: str, name: str, layers: int | None) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Read an ``encoder`` or an ``aligner``. Return its entries in ``ModelSpec.network``, and its weights."""
    files, weights = read_encoder(name, layers)
    key = BACKBONE_KEYS[part]
    network = {
        part: files,
        key: os.path.abspath(name) if os.path.exists(name) else name,
        f"{key}_revision": revision_in_use(name),
    }
    return network, {f"extractor.{part}.model.{key}": value for key, value in weights.items()}


def set_head_rates(estimator: nn.Module, args: Namespace) -> None:
    scale_learning_rate(estimator.parameters(), args.head_lr / args.lr[0])
    links = [parameter for name, parameter in estimator.named_parameters() if "links." in name]
    scale_learning_rate(links, _SCALAR_RATE * args.head_lr / args.lr[0])


def prepare_fine_tuning(
    encoder: HubEncoder, args: Namespace, frozen_layers: int, train_embeddings: bool
) -> None:
    """Freeze the parameters that are not to be trained, and give each of the others its learning rate."""
    if not 0 <= frozen_layers <= encoder.layers:
        raise InputError(f"--freeze-layers {frozen_layers}: the encoder has {encoder.layers} layers")
    if not 0 < args.layer_lr_decay <= 1:
        raise InputError(f"--layer-lr-decay {args.layer_lr_decay}: expected a number above 0, and at most 1")
    scale_learning_rate(encoder.parameters(recurse=False), args.head_lr / args.lr[0])
    if encoder.mix is not None:
        scale_learning_rate([encoder.mix], _SCALAR_RATE * args.head_lr / args.lr[0])
    word_embeddings = encoder.model.get_input_embeddings().weight
    adapters = [layer for layer in encoder.modules() if isinstance(layer, AdaptedLinear)]
    adapter_ids = {id(parameter) for layer in adapters for parameter in (layer.down, layer.up)}
    for depth, parameter in encoder.parameters_with_depth():
        scale_learning_rate([parameter], args.layer_lr_decay ** (encoder.layers - depth))
        in_frozen_layer = frozen_layers > 0 and depth <= frozen_layers
        is_frozen_embedding = parameter is word_embeddings and not train_embeddings
        is_left_to_adapters = bool(adapters) and id(parameter) not in adapter_ids
        parameter.requires_grad_(not (in_frozen_layer or is_frozen_embedding or is_left_to_adapters))
    # Training the marks' input embeddings would need a backward pass through the frozen layers.
    encoder.marks_in.requires_grad_(frozen_layers == 0)


def encoder_defaults(args: Namespace) -> None:
    """Set the defaults that the systems on pretrained encoders share."""
    set_defaults(args, encoder_layers=None, freeze_encoder=False, freeze_layers=0)
    set_defaults(args, head_lr=5e-4, gross_da=None)
