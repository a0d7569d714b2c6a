"""The base class of our Transformers for translation."""

from argparse import ArgumentParser, Namespace
from typing import Any

from fairseq.models.transformer import TransformerModel
from fairseq.tasks import FairseqTask
from torch import Tensor

from fairseq_qe.network.precision import CPU_BF16_HELP, cpu_bf16_autocast
from fairseq_qe.plugin.translation.transformer_layers import speed_up


class FastTransformerModel(TransformerModel):
    """fairseq's Transformer, with faster dropout and attention, and bf16 on a CPU."""

    @classmethod
    def hub_models(cls) -> dict[str, str]:
        return {}

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        parser.add_argument("--cpu-bf16", action="store_true", help=CPU_BF16_HELP)

    @classmethod
    def build_model(cls, args: Namespace, task: FairseqTask) -> Any:
        model = super().build_model(args, task)
        speed_up(model)
        return model

    def forward(self, src_tokens: Tensor, *args: Any, **kwargs: Any) -> Any:
        if self.training:
            # Name a layer past the last, so that none computes alignments. Nothing reads them in training,
            # and they would rule out the fused attention.
            kwargs.setdefault("alignment_layer", len(self.decoder.layers))
        with cpu_bf16_autocast(self.args.cpu_bf16 and self.training, src_tokens):
            return super().forward(src_tokens, *args, **kwargs)
