"""The deep pre-norm Transformer, with or without DLCL: an ordinary translation model."""

from argparse import ArgumentParser, Namespace

from fairseq.data import Dictionary
from fairseq.models import register_model, register_model_architecture
from fairseq.models.transformer import TransformerConfig, base_architecture
from fairseq.tasks import FairseqTask
from torch import nn

from fairseq_qe.errors import InputError
from fairseq_qe.plugin.compat.options import set_defaults
from fairseq_qe.plugin.translation.fast_transformer import FastTransformerModel
from fairseq_qe.plugin.translation.transformer_layers import DLCLDecoder, DLCLEncoder

# Each DLCL weight belongs to one layer, so layers cannot be skipped or removed.
_NEEDS_PLAIN_LAYERS = (
    "encoder_layerdrop",
    "encoder_layers_to_keep",
    "decoder_layerdrop",
    "decoder_layers_to_keep",
)


@register_model("transformer_dlcl")
class DLCLTransformerModel(FastTransformerModel):
    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        parser.add_argument("--no-dlcl", action="store_true", help="a plain pre-norm Transformer")

    @classmethod
    def build_model(cls, args: Namespace, task: FairseqTask) -> "DLCLTransformerModel":
        transformer_dlcl(args)
        for name in _NEEDS_PLAIN_LAYERS:
            if getattr(args, name) and not args.no_dlcl:
                raise InputError(
                    f"--{name.replace('_', '-')} cannot be used with DLCL, which sums all layers"
                )
        model: DLCLTransformerModel = super().build_model(args, task)
        return model

    @classmethod
    def build_encoder(cls, args: Namespace, dictionary: Dictionary, embed_tokens: nn.Embedding) -> nn.Module:
        if args.no_dlcl:
            return super().build_encoder(args, dictionary, embed_tokens)
        return DLCLEncoder(TransformerConfig.from_namespace(args), dictionary, embed_tokens)

    @classmethod
    def build_decoder(cls, args: Namespace, dictionary: Dictionary, embed_tokens: nn.Embedding) -> nn.Module:
        if args.no_dlcl:
            return super().build_decoder(args, dictionary, embed_tokens)
        return DLCLDecoder(TransformerConfig.from_namespace(args), dictionary, embed_tokens)


@register_model_architecture("transformer_dlcl", "transformer_dlcl")
def transformer_dlcl(args: Namespace) -> None:
    """Set the paper's size by default: 30 + 6 layers of width 512."""
    set_defaults(args, encoder_layers=30, no_dlcl=False, cpu_bf16=False)
    set_defaults(args, attention_dropout=0.1, activation_dropout=0.1)
    args.encoder_normalize_before = args.decoder_normalize_before = True
    base_architecture(args)


@register_model_architecture("transformer_dlcl", "transformer_dlcl_plain")
def transformer_dlcl_plain(args: Namespace) -> None:
    """Set the defaults of the ablation, which has the same depth but ordinary residual connections."""
    set_defaults(args, no_dlcl=True)
    transformer_dlcl(args)


@register_model_architecture("transformer_dlcl", "transformer_dlcl_small")
def transformer_dlcl_small(args: Namespace) -> None:
    """Set the defaults of a model for a CPU and a few million words."""
    set_defaults(args, encoder_layers=4, decoder_layers=2, encoder_embed_dim=128, encoder_ffn_embed_dim=384)
    set_defaults(args, encoder_attention_heads=4, decoder_attention_heads=4)
    set_defaults(args, attention_dropout=0.0, activation_dropout=0.0, share_decoder_input_output_embed=True)
    transformer_dlcl(args)
