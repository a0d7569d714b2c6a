"""A pre-norm Transformer whose source embeddings can start from ALBERT."""

from argparse import ArgumentParser, Namespace

from fairseq.data import Dictionary
from fairseq.models import register_model, register_model_architecture
from fairseq.models.transformer import TransformerConfig, TransformerEncoderBase, base_architecture
from fairseq.tasks import FairseqTask
from torch import nn

from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders import hub_models
from fairseq_qe.plugin.compat.options import set_defaults
from fairseq_qe.plugin.translation.albert_embedding import ContextualEmbedding, FactorisedEmbedding
from fairseq_qe.plugin.translation.fast_transformer import FastTransformerModel

_DEFAULT_TABLE_WIDTH = 128
# These options cannot be used, since the source has an embedding table of its own.
_UNSUPPORTED_OPTIONS = ("share_all_embeddings", "merge_src_tgt_embed", "encoder_embed_path")


@register_model("transformer_albert")
class AlbertTransformerModel(FastTransformerModel):
    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        add = parser.add_argument
        add("--albert", metavar="NAME", help="a checkpoint of albert_pretraining, or a Hugging Face ALBERT")
        add("--albert-states", action="store_true", help="also feed the encoder ALBERT's contextual states")
        add("--source-embed-dim", type=int, metavar="N", help="the table's width (default: ALBERT's, or 128)")
        add(
            "--source-embed-rate",
            type=float,
            metavar="F",
            help="its share of --lr (default: 1; 0.1 from ALBERT)",
        )

    @classmethod
    def build_model(cls, args: Namespace, task: FairseqTask) -> "AlbertTransformerModel":
        transformer_albert_base(args)
        for name in _UNSUPPORTED_OPTIONS:
            if getattr(args, name, None):
                raise InputError(f"--{name.replace('_', '-')}: this model's source has a table of its own")
        if not args.source_embed_rate > 0:
            raise InputError(f"--source-embed-rate {args.source_embed_rate}: expected a number above 0")
        # fairseq stores these options in the checkpoint, which therefore never asks for ALBERT's files.
        albert_name = args.albert
        args.albert = None
        if albert_name:
            from fairseq_qe.plugin.translation.albert_import import AlbertImport

            imported = AlbertImport.read(albert_name, task.source_dictionary)
            imported.record_options(args)
        elif args.albert_states and not args.albert_config:
            raise InputError("--albert-states needs --albert")
        model: AlbertTransformerModel = super().build_model(args, task)
        if albert_name:
            imported.fill(model.encoder.embed_tokens)
        return model

    @classmethod
    def build_encoder(cls, args: Namespace, dictionary: Dictionary, embed_tokens: nn.Embedding) -> nn.Module:
        width = embed_tokens.embedding_dim
        rate = args.source_embed_rate
        embedding: FactorisedEmbedding
        if args.albert_states:
            albert = hub_models.build_model(hub_models.parse_config(args.albert_config))
            embedding = ContextualEmbedding(albert, width, dictionary.pad(), rate, dictionary.bos())
        else:
            table_width = args.source_embed_dim or _DEFAULT_TABLE_WIDTH
            embedding = FactorisedEmbedding(len(dictionary), table_width, width, dictionary.pad(), rate)
        return TransformerEncoderBase(TransformerConfig.from_namespace(args), dictionary, embedding)


def _set_default_size(args: Namespace, layers: int, width: int, heads: int) -> None:
    set_defaults(args, encoder_layers=layers, decoder_layers=layers, encoder_embed_dim=width)
    set_defaults(args, encoder_ffn_embed_dim=4 * args.encoder_embed_dim)
    set_defaults(args, encoder_attention_heads=heads, decoder_attention_heads=heads)


@register_model_architecture("transformer_albert", "transformer_albert_base")
def transformer_albert_base(args: Namespace) -> None:
    _set_default_size(args, layers=8, width=512, heads=8)
    set_defaults(args, albert=None, albert_states=False, albert_config=None, source_embed_dim=None)
    # At the full rate, training soon overwrites what was imported.
    set_defaults(args, source_embed_rate=0.1 if args.albert else 1.0)
    set_defaults(args, share_decoder_input_output_embed=True, cpu_bf16=False)
    args.encoder_normalize_before = args.decoder_normalize_before = True
    base_architecture(args)


@register_model_architecture("transformer_albert", "transformer_albert_big")
def transformer_albert_big(args: Namespace) -> None:
    _set_default_size(args, layers=16, width=1024, heads=16)
    set_defaults(args, dropout=0.3)
    transformer_albert_base(args)


@register_model_architecture("transformer_albert", "transformer_albert_small")
def transformer_albert_small(args: Namespace) -> None:
    """Set the defaults of a model for a CPU and a million words."""
    set_defaults(args, encoder_ffn_embed_dim=256)
    _set_default_size(args, layers=2, width=128, heads=4)
    transformer_albert_base(args)


register_model_architecture("transformer_albert", "transformer_albert")(transformer_albert_base)
