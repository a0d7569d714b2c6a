"""The judge: a cross-encoder that reads the line as written, matches its subwords, and marks error spans."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any, ClassVar

from fairseq.models import register_model, register_model_architecture
from torch import Tensor

from fairseq_qe.checkpoints.backbones import tokens_of
from fairseq_qe.checkpoints.slim_files import read_qe_model
from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders.adapters import with_higher_rank
from fairseq_qe.network.encoders.bert import is_plain_bert
from fairseq_qe.network.encoders.hub_models import EncoderFiles
from fairseq_qe.network.encoders.judge import JudgeExtractor
from fairseq_qe.network.encoders.systems import ENCODER_SYSTEMS
from fairseq_qe.network.spec import ModelSpec
from fairseq_qe.outputs import DA, GAPS, HTER, MT_ERRORS, MT_WORDS, QUALITY, SOURCE_ERRORS, SOURCE_WORDS
from fairseq_qe.plugin.compat.options import set_defaults
from fairseq_qe.plugin.optim.scaled import scale_learning_rate
from fairseq_qe.plugin.qe.model import QEModel
from fairseq_qe.plugin.qe.systems.encoder_model import (
    ENCODER_HELP,
    prepare_fine_tuning,
    read_backbone_for,
    set_head_rates,
)
from fairseq_qe.text.languages import LanguagePair

_ADAPTER_RANK = 16


@register_model("qe_judge")
class Judge(QEModel):
    marks_spans = True
    loss_weights: ClassVar[dict[str, float]] = {
        QUALITY.name: 3.0,
        HTER.name: 2.0,
        DA.name: 0.1,
        MT_WORDS.name: 0.8,
        GAPS.name: 0.25,
        SOURCE_WORDS.name: 0.2,
        MT_ERRORS.name: 2.5,
        SOURCE_ERRORS.name: 2.0,
    }
    # A source's translations are put in order by quality alone. The other scores follow other raters' habits.
    rank_weights: ClassVar[dict[str, float]] = {QUALITY.name: 0.5, HTER.name: 0.0, DA.name: 0.0}

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--encoder", metavar="NAME", help=ENCODER_HELP)
        add(
            "--encoder-from",
            metavar="MODEL",
            help="take the encoder, adapters and heads of a qe_cross_encoder",
        )
        add("--encoder-layers", type=int, metavar="N", help="keep only the lowest N layers")
        add("--adapter-rank", type=int, metavar="R", help="of the adapters; 0 trains the layers themselves")
        add("--aligner", metavar="NAME", help="an encoder of the same vocabulary, whose states are matched")
        add("--aligner-layers", type=int, metavar="N", help="match the aligner's states after N layers")
        add("--hint-layer", type=int, metavar="N", help="the hints are added after N layers")
        add("--read-apart", action="store_true", help="those N layers read each side alone, and are matched")
        add(
            "--freeze-layers", type=int, metavar="N", help="leave the lowest N layers (default: --hint-layer)"
        )
        add("--layer-lr-decay", type=float, metavar="F", help="a layer's rate over that of the one above")
        add("--head-lr", type=float, metavar="LR", help="the peak rate of all that is not pretrained")

    @classmethod
    def describe(
        cls, args: Namespace, pairs: Sequence[LanguagePair]
    ) -> tuple[dict[str, Any], dict[str, Tensor]]:
        if (args.adapter_rank or 0) < 0:
            raise InputError("--adapter-rank takes a number of 0 or more")
        if args.encoder_from:
            network, weights = _take_encoder(args.encoder_from, args.adapter_rank or 0)
        else:
            network, weights = read_backbone_for("encoder", args.encoder, args.encoder_layers)
            # Frozen layers would keep their adapters at zero, so they get none.
            network |= {
                "adapter_rank": _ADAPTER_RANK if args.adapter_rank is None else args.adapter_rank,
                "plain_layers": _frozen_layers(args, args.hint_layer),
            }
        layers = _check_family(network["encoder"], args.encoder_from or args.encoder)
        if not 0 <= args.hint_layer < layers:
            raise InputError(f"--hint-layer {args.hint_layer}: the encoder has {layers} layers")
        if args.aligner:
            aligner, aligner_weights = read_backbone_for("aligner", args.aligner, args.aligner_layers)
            _check_family(aligner["aligner"], args.aligner)
            if tokens_of(aligner["aligner"]["vocabulary"]) != tokens_of(network["encoder"]["vocabulary"]):
                raise InputError(f"--aligner {args.aligner}: has another vocabulary than the encoder")
            # The aligner reads the encoder's tokens, so its own tokeniser is not kept.
            aligner["aligner"] = {"config": aligner["aligner"]["config"]}
            network, weights = network | aligner, weights | aligner_weights
        return network | {"hint_layer": args.hint_layer, "reads_apart": args.read_apart}, weights

    @classmethod
    def from_spec(cls, spec: ModelSpec, args: Namespace | None = None) -> "Judge":
        extractor, estimator = ENCODER_SYSTEMS[spec.model](spec, None)
        if args:
            assert isinstance(extractor, JudgeExtractor)
            frozen_layers = _frozen_layers(args, spec.network["hint_layer"])
            prepare_fine_tuning(extractor.encoder, args, frozen_layers, train_embeddings=False)
            extractor.encoder.marks_in.requires_grad_(False)  # The hints carry the marks.
            if extractor.aligner:
                extractor.aligner.requires_grad_(False)
            scale_learning_rate(extractor.hints.parameters(), args.head_lr / args.lr[0])
            set_head_rates(estimator, args)
        return cls(spec, extractor, estimator)


def _frozen_layers(args: Namespace, hint_layer: int) -> int:
    return hint_layer if args.freeze_layers is None else int(args.freeze_layers)


def _take_encoder(path: str, lowest_rank: int) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Return the description of a cross-encoder's encoder and its weights, with wide enough adapters."""
    spec, weights = read_qe_model(path)
    if spec.model != "qe_cross_encoder":
        raise InputError(f"--encoder-from {path}: is a {spec.model}; to go on with a judge, use --start-from")
    kept = ("encoder", "backbone", "backbone_revision")
    network = {key: spec.network.get(key) for key in kept}
    rank = max(spec.network.get("adapter_rank", 0), lowest_rank)
    return network | {"adapter_rank": rank, "plain_layers": 0}, with_higher_rank(weights, rank)


def _check_family(files: EncoderFiles, name: str) -> int:
    """Refuse an encoder that the judge cannot run, and return its number of layers."""
    settings = json.loads(files["config"])
    if not is_plain_bert(settings):
        raise InputError(f"{name}: is a {settings['model_type']}; qe_judge needs BERT, ELECTRA or XLM-R")
    return int(settings["num_hidden_layers"])


@register_model_architecture("qe_judge", "qe_judge")
def qe_judge(args: Namespace) -> None:
    set_defaults(args, encoder="FacebookAI/xlm-roberta-base", encoder_from=None, encoder_layers=None)
    set_defaults(args, adapter_rank=None, aligner=None, aligner_layers=None)
    set_defaults(args, hint_layer=4, read_apart=False, freeze_layers=None, layer_lr_decay=0.95, head_lr=5e-4)
