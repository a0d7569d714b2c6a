"""ELECTRA's two networks: a generator fills in masked tokens, and a discriminator finds what it changed."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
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
_SHOWN = 0.15


class Detection(NamedTuple):
    """
    Attributes:
        guesses: (chosen tokens, vocabulary), the generator's logits.
        originals: (chosen tokens,)
        logits: (tokens,), the discriminator's, of "replaced".
        replaced: (tokens,). A sample that equals the original is original.
    """

    guesses: Tensor
    originals: Tensor
    logits: Tensor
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
        room = min(max_length, self.discriminator.config.max_position_embeddings) - 2
        self.codec = HubCodec(vocabulary["tokenizer"], vocabulary["unknown"], room)
        self.mask = self.codec.control_id(vocabulary["special"]["mask_token"])

    def forward(self, tokens: Tensor, lengths: Tensor, mask_share: float) -> Detection:
        """``tokens`` is (rows, T), without control tokens. Each row has at least one token chosen."""
        draws = torch.rand(tokens.shape, device=tokens.device).masked_fill(
            ~length_mask(lengths, tokens.size(1)), 2
        )
        counts = (mask_share * lengths + torch.rand(len(lengths), device=tokens.device)).long().clamp(min=1)
        chosen = draws.argsort(dim=1).argsort(dim=1) < counts[:, None]
        padded, sizes = join_texts([[self.frame.start], [self.frame.end]], (tokens, lengths))
        packing = Packing(sizes, padded.size(1))
        ids, places = (
            packing.pack(padded),
            packing.pack(nn.functional.pad(chosen, (1, 1))).nonzero().squeeze(1),
        )
        originals = ids[places]
        masks = originals.masked_fill(torch.rand(len(places), device=ids.device) >= _SHOWN, self.mask)
        guesses = word_logits(self.generator, self._read(self.generator, packing, ids, places, masks)[places])
        samples = _sample(guesses.detach())
        states = self._read(self.discriminator, packing, ids, places, samples)
        logits = self.discriminator.discriminator_predictions(states).float()
        return Detection(guesses, originals, logits, ids.scatter(0, places, samples) != ids)

    @staticmethod
    def _read(network: Any, packing: Packing, ids: Tensor, places: Tensor, new: Tensor) -> Tensor:
        embedded = network.get_input_embeddings()(ids.scatter(0, places, new))
        return run_encoder(network.electra, packing, embedded)[-1]

    def load_state_dict(self, state_dict: dict[str, Tensor], strict: bool = True, **_: Any) -> Any:
        return nn.Module.load_state_dict(self, state_dict, strict)

    def max_positions(self) -> None:
        return None


def _sample(logits: Tensor) -> Tensor:
    """Unlike ``multinomial``, it draws one number a row, and lets an fp16 overflow reach the scaler."""
    ends = logits.softmax(dim=-1).cumsum(dim=-1)
    draws = torch.rand(len(logits), 1, device=logits.device) * ends[:, -1:]
    return torch.searchsorted(ends, draws).squeeze(1).clamp(max=logits.size(1) - 1)


def _preset(layers: int, width: int, generator_width: int, embedding_width: int, args: Namespace) -> None:
    set_defaults(
        args, discriminator=None, generator=None, vocabulary=None, vocabulary_size=30_000, dropout=0.1
    )
    set_defaults(args, encoder_dim=width, generator_dim=generator_width, embedding_dim=embedding_width)
    depth = None if args.discriminator else layers
    set_defaults(args, encoder_layers=depth, generator_layers=depth)


# The sizes of Clark et al. (2020).
_PRESETS: dict[str, Callable[[Namespace], None]] = {
    "electra": partial(_preset, 12, 768, 256, 768),
    "electra_small": partial(_preset, 12, 256, 64, 128),
    "electra_base": partial(_preset, 12, 768, 256, 768),
    "electra_large": partial(_preset, 24, 1024, 256, 1024),
}
for _name, _function in _PRESETS.items():
    register_model_architecture("electra", _name)(_function)
