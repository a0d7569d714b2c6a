"""The cross-encoder: one multilingual encoder over the translation and its source."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from fairseq.models import register_model, register_model_architecture
from torch import Tensor

from fairseq_qe.errors import InputError
from fairseq_qe.plugin.compat.options import set_defaults
from fairseq_qe.plugin.qe.systems.encoder_model import (
    ENCODER_HELP,
    EncoderModel,
    encoder_defaults,
    read_backbone_for,
)
from fairseq_qe.text.languages import LanguagePair


@register_model("qe_cross_encoder")
class CrossEncoder(EncoderModel):
    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        parser.add_argument("--encoder", metavar="NAME", help=ENCODER_HELP)
        parser.add_argument("--adapter-rank", type=int, metavar="R", help="train low-rank adapters alone")
        super().add_args(parser)

    @classmethod
    def describe(
        cls, args: Namespace, pairs: Sequence[LanguagePair]
    ) -> tuple[dict[str, Any], dict[str, Tensor]]:
        if args.adapter_rank < 0 or (args.adapter_rank and args.train_embeddings):
            raise InputError("--adapter-rank takes a number above 0, and leaves the embeddings as they are")
        network, weights = read_backbone_for("encoder", args.encoder, args.encoder_layers)
        return network | {"adapter_rank": args.adapter_rank} | cls.network_options(args), weights


@register_model_architecture("qe_cross_encoder", "qe_cross_encoder")
def qe_cross_encoder(args: Namespace) -> None:
    set_defaults(args, encoder="FacebookAI/xlm-roberta-base", mix_layers=False, score_from_tags=False)
    set_defaults(args, word_priors=False, train_embeddings=False, layer_lr_decay=0.9, dropout=0.0)
    set_defaults(args, adapter_rank=0)
    encoder_defaults(args)
