"""ELECTRA's two networks: a generator fills in masked tokens, and a discriminator finds what it changed."""

from argparse import ArgumentParser, Namespace
from functools import partial
from typing import Any, NamedTuple

import torch
from fairseq.models import BaseFairseqModel, register_model, register_model_architecture
from torch import Tensor, nn

from fairseq_qe.network.encoders.hub_encoder import Frame, join_texts, run_encoder, word_logits
from fairseq_qe.network.encoders.hub_models import MASKED_LM, PRETRAINING, build_model, parse_config
from fairseq_qe.network.encoders.packed import Packing
from fairseq_qe.network.sequences import length_mask
from fairseq_qe.plugin.compat.options import set_defaults
from fairseq_qe.tokens.hub_codec import HubCodec

# Of the tokens that are chosen, this share is shown as it is, so the generator can also read unmasked text.
_UNMASKED_SHARE = 0.15


class Detection(NamedTuple):
    """What the generator and the discriminator predict for a batch, and the right answers.

    Attributes:
        generator_logits: (chosen tokens, vocabulary)
        originals: (chosen tokens,)
        discriminator_logits: (tokens,), the log-odds that each token was replaced.
        replaced: (tokens,). A sampled token that equals the original does not count as replaced.
    """

    generator_logits: Tensor
    originals: Tensor
    discriminator_logits: Tensor
    replaced: Tensor


@register_model("electra")
class Electra(BaseFairseqModel):
    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--discriminator", metavar="NAME", help="ELECTRA or BERT weights to continue from")
        add("--generator", metavar="NAME", help="the generator's (default: the same)")
        add("--vocabulary", metavar="NAME", help="from scratch: a model whose tokeniser to use")
        add("--vocabulary-size", type=int, metavar="N", help="from scratch: the WordPiece tokens to learn")
        add("--encoder-layers", type=int, metavar="N", help="the discriminator's; pretrained ones are cut")
        add("--generator-layers", type=int, metavar="N")
        add("--encoder-dim", type=int, metavar="N", help="from scratch: the discriminator's width")
        add("--generator-dim", type=int, metavar="N", help="from scratch: the generator's width")
        add("--embedding-dim", type=int, metavar="N", help="from scratch: that of their shared embeddings")
        add("--dropout", type=float, metavar="P")

    def __init__(self, network: dict[str, Any], max_length: int, dropout: float, initialise: bool) -> None:
        super().__init__()
        vocabulary = network["vocabulary"]
        self.discriminator = build_model(
            parse_config(network["discriminator"]), PRETRAINING, dropout, initialise
        )
        self.generator = build_model(parse_config(network["generator"]), MASKED_LM, dropout, initialise)
        self.generator.electra.embeddings = self.discriminator.electra.embeddings
        self.generator.generator_lm_head.weight = self.discriminator.get_input_embeddings().weight
        self.frame = Frame(*vocabulary["frame"])
        max_tokens = min(max_length, self.discriminator.config.max_position_embeddings) - 2
        self.codec = HubCodec(vocabulary["tokenizer"], vocabulary["unknown"], max_tokens)
        self.mask = self.codec.control_id(vocabulary["special"]["mask_token"])

    def forward(self, tokens: Tensor, lengths: Tensor, mask_share: float) -> Detection:
        """Mask some tokens, let the generator fill them in, and let the discriminator judge the result.

        ``tokens`` is (rows, T), without control tokens.
        """
        chosen = _choose_tokens(tokens, lengths, mask_share)
        padded, padded_lengths = join_texts([[self.frame.start], [self.frame.end]], (tokens, lengths))
        packing = Packing(padded_lengths, padded.size(1))
        ids = packing.pack(padded)
        chosen_indices = packing.pack(nn.functional.pad(chosen, (1, 1))).nonzero().squeeze(1)
        originals = ids[chosen_indices]

        is_masked = torch.rand(len(chosen_indices), device=ids.device) >= _UNMASKED_SHARE
        masked_ids = ids.scatter(0, chosen_indices, originals.masked_fill(is_masked, self.mask))
        states = _last_states(self.generator, packing, masked_ids)
        generator_logits = word_logits(self.generator, states[chosen_indices])

        corrupted_ids = ids.scatter(0, chosen_indices, _sample(generator_logits.detach()))
        states = _last_states(self.discriminator, packing, corrupted_ids)
        discriminator_logits = self.discriminator.discriminator_predictions(states).float()
        return Detection(generator_logits, originals, discriminator_logits, replaced=corrupted_ids != ids)

    def load_state_dict(self, state_dict: dict[str, Tensor], strict: bool = True, **_: Any) -> Any:
        return nn.Module.load_state_dict(self, state_dict, strict)

    def max_positions(self) -> None:
        return None


def _choose_tokens(tokens: Tensor, lengths: Tensor, share: float) -> Tensor:
    """Return a mask that is true for a random share of each row's tokens, and for at least one."""
    is_padding = ~length_mask(lengths, tokens.size(1))
    draws = torch.rand(tokens.shape, device=tokens.device).masked_fill(is_padding, 2)  # Padding ranks last.
    counts = (share * lengths + torch.rand(len(lengths), device=tokens.device)).long().clamp(min=1)
    ranks = draws.argsort(dim=1).argsort(dim=1)
    return ranks < counts[:, None]


def _last_states(network: Any, packing: Packing, ids: Tensor) -> Tensor:
    """Return the last layer's states of the generator or the discriminator, for packed token ids."""
    embedded = network.get_input_embeddings()(ids)
    return run_encoder(network.electra, packing, embedded)[-1]


def _sample(logits: Tensor) -> Tensor:
    """Sample a token from each row of logits.

    Unlike ``multinomial``, this draws one number a row, and lets an fp16 overflow reach the loss scaler.
    """
    cumulative = logits.softmax(dim=-1).cumsum(dim=-1)
    draws = torch.rand(len(logits), 1, device=logits.device) * cumulative[:, -1:]
    return torch.searchsorted(cumulative, draws).squeeze(1).clamp(max=logits.size(1) - 1)


def _set_preset(args: Namespace, layers: int, width: int, generator_width: int, embedding_width: int) -> None:
    set_defaults(args, discriminator=None, generator=None, vocabulary=None)
    set_defaults(args, vocabulary_size=30_000, dropout=0.1)
    set_defaults(args, encoder_dim=width, generator_dim=generator_width, embedding_dim=embedding_width)
    depth = None if args.discriminator else layers  # Pretrained networks keep all their layers.
    set_defaults(args, encoder_layers=depth, generator_layers=depth)


# The sizes of Clark et al. (2020).
_PRESETS = {
    "electra": partial(_set_preset, layers=12, width=768, generator_width=256, embedding_width=768),
    "electra_small": partial(_set_preset, layers=12, width=256, generator_width=64, embedding_width=128),
    "electra_base": partial(_set_preset, layers=12, width=768, generator_width=256, embedding_width=768),
    "electra_large": partial(_set_preset, layers=24, width=1024, generator_width=256, embedding_width=1024),
}
for _name, _preset in _PRESETS.items():
    register_model_architecture("electra", _name)(_preset)
