"""The attentional GRU: an ordinary translation model, and UNQE's predictor."""

from argparse import ArgumentParser, Namespace

from fairseq.models import FairseqEncoderDecoderModel, register_model, register_model_architecture
from fairseq.tasks import FairseqTask

from fairseq_qe.plugin.compat.options import set_defaults
from fairseq_qe.plugin.translation.gru_layers import AttentionGRUDecoder, GRUEncoder


@register_model("attention_gru")
class AttentionGRUModel(FairseqEncoderDecoderModel):
    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--embed-dim", type=int, metavar="N", help="of both sides' embeddings")
        add("--hidden-dim", type=int, metavar="N", help="of the decoder, and each direction of the encoder")
        add("--readout-dim", type=int, metavar="N", help="of the readout, and so of UNQE's quality vectors")
        add("--dropout", type=float, metavar="P")

    @classmethod
    def build_model(cls, args: Namespace, task: FairseqTask) -> "AttentionGRUModel":
        attention_gru(args)
        encoder = GRUEncoder(task.source_dictionary, args.embed_dim, args.hidden_dim, args.dropout)
        decoder = AttentionGRUDecoder(
            task.target_dictionary, args.embed_dim, args.hidden_dim, args.readout_dim, args.dropout
        )
        return cls(encoder, decoder)


@register_model_architecture("attention_gru", "attention_gru_500")
@register_model_architecture("attention_gru", "attention_gru")
def attention_gru(args: Namespace) -> None:
    set_defaults(args, embed_dim=512, hidden_dim=512, readout_dim=500, dropout=0.2)


@register_model_architecture("attention_gru", "attention_gru_700")
def attention_gru_700(args: Namespace) -> None:
    set_defaults(args, readout_dim=700)
    attention_gru(args)
