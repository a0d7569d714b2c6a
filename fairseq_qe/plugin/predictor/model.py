"""The word predictor: a translation model for each reading direction."""

from typing import NamedTuple

import torch
from fairseq.models import FairseqDecoder, FairseqEncoder, FairseqEncoderDecoderModel
from fairseq.models.transformer import TransformerDecoderBase
from torch import Tensor, nn

from fairseq_qe.errors import InputError
from fairseq_qe.network.sequences import append_eos, reverse
from fairseq_qe.plugin.predictor.prefix_tree import prefix_trees
from fairseq_qe.plugin.translation.gru_layers import EncoderOutput
from fairseq_qe.plugin.translation.transformer_layers import speed_up

DIRECTIONS = ("l2r", "r2l")


class DecoderPass(NamedTuple):
    """One direction's pass over a batch of translations, in its own reading order.

    Attributes:
        states: (batch, time + 1, width). State t has read t tokens, and predicts ``targets[:, t]``.
        targets: (batch, time + 1): the tokens, the end of the sentence, then padding.
        output_matrix: (vocabulary, width)
        source_states: (sources, source time, width), or ``None`` where the encoder is another direction's.
        state_ids: (batch, time + 1), equal numbers for states that are the same, or ``None`` if none are.
    """

    direction: str
    states: Tensor
    targets: Tensor
    output_matrix: Tensor
    source_states: Tensor | None
    state_ids: Tensor | None


class Predictor(FairseqEncoderDecoderModel):
    """A left-to-right translation model, and optionally a right-to-left one that may share its encoder.

    To fairseq's generation commands it is the left-to-right model, whose weights keep their names.
    """

    def __init__(
        self,
        l2r: FairseqEncoderDecoderModel,
        r2l: FairseqEncoderDecoderModel | None = None,
        share_encoder: bool = False,
    ) -> None:
        super().__init__(l2r.encoder, l2r.decoder)
        self.r2l_encoder = None if r2l is None or share_encoder else r2l.encoder
        self.r2l_decoder = None if r2l is None else r2l.decoder
        for decoder in self.decoders():
            projection = getattr(decoder, "output_projection", None)
            if not isinstance(projection, nn.Linear) or projection.bias is not None:
                raise InputError(
                    "a predictor must be a Transformer or an attention_gru, with a plain softmax"
                )
        speed_up(self)
        for module in self.modules():
            if hasattr(module, "need_attn"):
                module.need_attn = False  # Generation turns this on again if it wants alignments.

    def encoders(self) -> list[FairseqEncoder]:
        return [encoder for encoder in (self.encoder, self.r2l_encoder) if encoder is not None]

    def decoders(self) -> list[FairseqDecoder]:
        return [decoder for decoder in (self.decoder, self.r2l_decoder) if decoder is not None]

    def forward(
        self, src_tokens: Tensor, tokens: Tensor, lengths: Tensor, source_index: Tensor | None = None
    ) -> list[DecoderPass]:
        """Read translations in each direction.

        Args:
            src_tokens: (sources, source time), ending in end-of-sentence tokens.
            tokens: (batch, time), padded on the right. Whatever follows ``lengths`` is ignored.
            lengths: (batch,), not counting an end-of-sentence token.
            source_index: (batch,), each translation's source, if some share one.
        """
        eos, pad = self.decoder.dictionary.eos(), self.decoder.dictionary.pad()
        own_encoders = (self.encoder, self.r2l_encoder)
        passes = []
        for direction, own_encoder, decoder in zip(DIRECTIONS, own_encoders, self.decoders(), strict=False):
            source_states = None
            # A direction without an encoder of its own reuses the previous direction's, and its output.
            if own_encoder is not None:
                encoder = own_encoder
                encoded = encoder(src_tokens)
                source_states = encoded["encoder_out"][0].transpose(0, 1)
            in_reading_order = tokens if direction == "l2r" else reverse(tokens, lengths)
            targets = append_eos(in_reading_order, lengths, eos, pad)
            inputs = torch.where(targets == pad, pad, targets.roll(1, dims=1))
            inputs[:, 0] = eos
            states, state_ids = self._decode(encoder, decoder, inputs, encoded, source_index)
            output_matrix = decoder.output_projection.weight
            passes.append(DecoderPass(direction, states, targets, output_matrix, source_states, state_ids))
        return passes

    def _decode(
        self,
        encoder: FairseqEncoder,
        decoder: FairseqDecoder,
        inputs: Tensor,
        encoded: EncoderOutput,
        source_index: Tensor | None,
    ) -> tuple[Tensor, Tensor | None]:
        """Return a decoder's ``states`` and ``state_ids``, as :class:`DecoderPass` describes them."""
        if source_index is not None:
            if _can_share_prefixes(decoder):
                trees = prefix_trees(inputs, source_index, decoder.padding_idx)
                if trees is not None:
                    return trees.decode(decoder, encoded), trees.token_nodes
            encoded = encoder.reorder_encoder_out(encoded, source_index)
        # No layer has the index -1, so none computes attention weights for alignments.
        return decoder.extract_features(inputs, encoded, alignment_layer=-1)[0], None


def _can_share_prefixes(decoder: FairseqDecoder) -> bool:
    """Return whether the decoder can read translations as prefix trees.

    In training each row needs dropout of its own, and attention that spans the source needs its plain mask.
    """
    if not isinstance(decoder, TransformerDecoderBase):
        return False
    return not decoder.training and not decoder.cross_self_attention
