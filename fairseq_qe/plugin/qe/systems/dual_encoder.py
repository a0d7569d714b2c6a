"""``qe_electra``: a pretrained encoder for each side, compared by their mean states."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from fairseq.models import register_model, register_model_architecture
from torch import Tensor

from fairseq_qe.errors import InputError
from fairseq_qe.outputs import SIDES
from fairseq_qe.plugin.compat.options import set_defaults
from fairseq_qe.plugin.qe.systems.encoder_model import ENCODER_HELP, EncoderModel, encoder_defaults
from fairseq_qe.text.languages import LanguagePair


@register_model("qe_electra")
class DualEncoder(EncoderModel):
    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        parser.add_argument("--src-encoder", metavar="NAME", help=ENCODER_HELP)
        parser.add_argument("--mt-encoder", metavar="NAME", help="the same for the target language")
        super().add_args(parser)

    @classmethod
    def describe(
        cls, args: Namespace, pairs: Sequence[LanguagePair]
    ) -> tuple[dict[str, Any], dict[str, Tensor]]:
        if not (args.src_encoder and args.mt_encoder):
            raise InputError(f"qe_electra needs --src-encoder and --mt-encoder, each {ENCODER_HELP}")
        network = cls.network_options(args)
        pretrained: dict[str, Tensor] = {}
        for side, name in zip(SIDES, (args.src_encoder, args.mt_encoder), strict=True):
            network[side], weights = cls.read_encoder(name, args, side)
            pretrained |= weights
        return network, pretrained


@register_model_architecture("qe_electra", "qe_electra")
def qe_electra(args: Namespace) -> None:
    set_defaults(args, src_encoder=None, mt_encoder=None, mix_layers=False, score_from_tags=False)
    set_defaults(args, word_priors=False, train_embeddings=True, layer_lr_decay=1.0, dropout=0.1)
    encoder_defaults(args)
