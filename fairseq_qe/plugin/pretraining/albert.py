"""ALBERT with its two pre-training heads."""

from argparse import ArgumentParser, Namespace
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from fairseq.models import BaseFairseqModel, register_model, register_model_architecture
from torch import Tensor, nn

from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders.hub_encoder import Frame, run_encoder
from fairseq_qe.network.encoders.hub_models import PRETRAINING, Vocabulary, build_model, parse_config
from fairseq_qe.network.encoders.packed import Packing
from fairseq_qe.plugin.compat.options import set_defaults

if TYPE_CHECKING:
    from transformers import AlbertConfig

# At the start, positions are made of at most this many sine and cosine pairs.
_MAX_WAVES = 16
# At the start, the first attention heads look this many tokens away.
_HEAD_OFFSETS = (1, -1, 2, -2)


@register_model("albert")
class Albert(BaseFairseqModel):
    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--encoder-layers", type=int, metavar="N", help="how often the shared layer runs")
        add("--encoder-dim", type=int, metavar="N")
        add("--encoder-attention-heads", type=int, metavar="N")
        add("--embedding-dim", type=int, metavar="N")
        add("--dropout", type=float, metavar="P")

    def __init__(self, config: str, dropout: float) -> None:
        super().__init__()
        self.network = build_model(parse_config(config), PRETRAINING, dropout, initialise=True)
        _look_at_neighbours(self.network.albert)

    def forward(
        self, tokens: Tensor, types: Tensor, lengths: Tensor, target_indices: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Predict the tokens at ``target_indices``, and whether each row's two segments were swapped.

        The rows' tokens come end to end, without padding.

        Returns:
            The logits of the tokens, (targets, vocabulary), and those of the order, (rows, 2).
        """
        albert = self.network.albert
        packing = Packing(lengths, int(lengths.max()))
        states = run_encoder(albert, packing, albert.get_input_embeddings()(tokens), types)[-1]
        row_starts = lengths.cumsum(0) - lengths
        pooled = albert.pooler_activation(albert.pooler(states[row_starts]))
        token_logits = self.network.predictions(states[target_indices]).float()
        order_logits = self.network.sop_classifier(pooled).float()
        return token_logits, order_logits

    def load_state_dict(self, state_dict: dict[str, Tensor], strict: bool = True, **_: Any) -> Any:
        return nn.Module.load_state_dict(self, state_dict, strict)

    def max_positions(self) -> None:
        return None


def albert_config(args: Namespace, vocabulary: Vocabulary, positions: int) -> "AlbertConfig":
    """Return the configuration of a new ALBERT with the sizes that the options give."""
    from tokenizers import Tokenizer
    from transformers import AlbertConfig

    if args.encoder_dim % args.encoder_attention_heads:
        raise InputError(
            f"a width of {args.encoder_dim} cannot be split into {args.encoder_attention_heads} heads"
        )
    tokenizer = Tokenizer.from_str(vocabulary["tokenizer"])
    frame = Frame(*vocabulary["frame"])
    return AlbertConfig(
        vocab_size=tokenizer.get_vocab_size(),
        pad_token_id=tokenizer.token_to_id(vocabulary["special"].get("pad_token", "")),
        bos_token_id=frame.start,
        eos_token_id=frame.end,
        embedding_size=args.embedding_dim,
        hidden_size=args.encoder_dim,
        num_hidden_layers=args.encoder_layers,
        num_attention_heads=args.encoder_attention_heads,
        intermediate_size=4 * args.encoder_dim,
        max_position_embeddings=positions,
        hidden_act="gelu",
        initializer_range=0.02 * (768 / args.encoder_dim) ** 0.5,
    )


@torch.no_grad()
def _look_at_neighbours(albert: Any) -> None:
    """Initialise positions as waves in a few dimensions, and heads that shift them by a token or two.

    Masked LM learns little until attention has found the neighbouring words, and that is slow by chance.
    """
    config, embeddings = albert.config, albert.embeddings
    attention = albert.encoder.albert_layer_groups[0].albert_layers[0].attention
    head_width = attention.attention_head_size
    waves = min(_MAX_WAVES, head_width // 2, config.embedding_size // 4)
    wave_dims = slice(2 * waves)
    frequencies = torch.logspace(0.2, -1.3, waves)

    angles = torch.arange(config.max_position_embeddings)[:, None] * frequencies
    positions = embeddings.position_embeddings.weight.zero_()
    positions[:, wave_dims] = 3 * config.initializer_range * torch.cat([angles.sin(), angles.cos()], dim=1)
    embeddings.word_embeddings.weight[:, wave_dims] *= 0.2
    embeddings.token_type_embeddings.weight.mul_(0.2)
    nn.init.eye_(albert.encoder.embedding_hidden_mapping_in.weight[: config.embedding_size])

    queries = attention.query.weight.split(head_width)
    keys = attention.key.weight.split(head_width)
    for offset, query, key in zip(_HEAD_OFFSETS, queries, keys, strict=False):
        cos = (offset * frequencies).cos().diag()
        sin = (offset * frequencies).sin().diag()
        rotation = torch.cat([torch.cat([cos, sin], dim=1), torch.cat([-sin, cos], dim=1)])
        query.mul_(0.3)[wave_dims, wave_dims] += rotation
        key.mul_(0.3)[wave_dims, wave_dims] += torch.eye(2 * waves)


def _set_preset(args: Namespace, layers: int, width: int, heads: int) -> None:
    set_defaults(args, encoder_layers=layers, encoder_dim=width, encoder_attention_heads=heads)
    set_defaults(args, embedding_dim=128, dropout=0.0)


# Base and large are the sizes of Lan et al. (2020).
_PRESETS = {
    "albert": partial(_set_preset, layers=12, width=768, heads=12),
    "albert_small": partial(_set_preset, layers=3, width=128, heads=4),
    "albert_base": partial(_set_preset, layers=12, width=768, heads=12),
    "albert_large": partial(_set_preset, layers=24, width=1024, heads=16),
}
for _name, _preset in _PRESETS.items():
    register_model_architecture("albert", _name)(_preset)
