"""ALBERT with its two pre-training heads."""

from argparse import ArgumentParser, Namespace
from functools import partial
from typing import Any

import torch
from fairseq.models import BaseFairseqModel, register_model, register_model_architecture
from torch import Tensor, nn

from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders.hub_encoder import run_encoder
from fairseq_qe.network.encoders.hub_models import PRETRAINING, Vocabulary, build_model, parse_config
from fairseq_qe.network.encoders.packed import Packing
from fairseq_qe.plugin.compat.options import set_defaults

_WAVES, _OFFSETS = 16, (1, -1, 2, -2)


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
        self, tokens: Tensor, types: Tensor, lengths: Tensor, places: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Joined rows to logits: (places, vocabulary) of the token, and (rows, 2) of the order."""
        albert, packing = self.network.albert, Packing(lengths, int(lengths.max()))
        states = run_encoder(albert, packing, albert.get_input_embeddings()(tokens), types)[-1]
        pooled = albert.pooler_activation(albert.pooler(states[lengths.cumsum(0) - lengths]))
        return self.network.predictions(states[places]).float(), self.network.sop_classifier(pooled).float()

    def load_state_dict(self, state_dict: dict[str, Tensor], strict: bool = True, **_: Any) -> Any:
        return nn.Module.load_state_dict(self, state_dict, strict)

    def max_positions(self) -> None:
        return None


def albert_config(args: Namespace, vocabulary: Vocabulary, positions: int) -> Any:
    from tokenizers import Tokenizer
    from transformers import AlbertConfig

    if args.encoder_dim % args.encoder_attention_heads:
        raise InputError(
            f"a width of {args.encoder_dim} cannot be split into {args.encoder_attention_heads} heads"
        )
    tokenizer = Tokenizer.from_str(vocabulary["tokenizer"])
    return AlbertConfig(
        vocab_size=tokenizer.get_vocab_size(),
        pad_token_id=tokenizer.token_to_id(vocabulary["special"].get("pad_token", "")),
        bos_token_id=vocabulary["frame"][0],
        eos_token_id=vocabulary["frame"][2],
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
    """Start with positions as waves in a few dimensions, and heads that shift them by a token or two.

    Masked LM learns little until attention has found the neighbouring words, and that is slow by chance.
    """
    config, embeddings = albert.config, albert.embeddings
    attention = albert.encoder.albert_layer_groups[0].albert_layers[0].attention
    head = attention.attention_head_size
    waves = min(_WAVES, head // 2, config.embedding_size // 4)
    own, frequencies = slice(2 * waves), torch.logspace(0.2, -1.3, waves)
    angles = torch.arange(config.max_position_embeddings)[:, None] * frequencies
    positions = embeddings.position_embeddings.weight.zero_()
    positions[:, own] = 3 * config.initializer_range * torch.cat([angles.sin(), angles.cos()], dim=1)
    embeddings.word_embeddings.weight[:, own] *= 0.2
    embeddings.token_type_embeddings.weight.mul_(0.2)
    nn.init.eye_(albert.encoder.embedding_hidden_mapping_in.weight[: config.embedding_size])
    queries, keys = (layer.weight.split(head) for layer in (attention.query, attention.key))
    for offset, query, key in zip(_OFFSETS, queries, keys, strict=False):
        cos, sin = (offset * frequencies).cos().diag(), (offset * frequencies).sin().diag()
        query.mul_(0.3)[own, own] += torch.cat([torch.cat([cos, sin], dim=1), torch.cat([-sin, cos], dim=1)])
        key.mul_(0.3)[own, own] += torch.eye(2 * waves)


def _preset(layers: int, width: int, heads: int, args: Namespace) -> None:
    set_defaults(args, encoder_layers=layers, encoder_dim=width, encoder_attention_heads=heads)
    set_defaults(args, embedding_dim=128, dropout=0.0)


# Base and large are the sizes of Lan et al. (2020).
_PRESETS = {"albert": (12, 768, 12), "albert_small": (3, 128, 4)}
_PRESETS |= {"albert_base": _PRESETS["albert"], "albert_large": (24, 1024, 16)}
for _name, _sizes in _PRESETS.items():
    register_model_architecture("albert", _name)(partial(_preset, *_sizes))
