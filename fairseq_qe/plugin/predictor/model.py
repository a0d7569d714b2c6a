"""The word predictor: a translation model for each reading direction."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.models.transformer import TransformerDecoderBase
from torch import Tensor, nn

from fairseq_qe.errors import InputError
from fairseq_qe.network.sequences import append_eos, reverse
from fairseq_qe.plugin.predictor.prefix_tree import prefix_trees
from fairseq_qe.plugin.translation.transformer_layers import speed_up


class DecoderPass(NamedTuple):
    """One direction's pass over a batch of translations, in its own reading order.

    Attributes:
        states: (batch, time + 1, width). State t has read t tokens, and predicts ``targets[:, t]``.
        targets: (batch, time + 1): the tokens, the end of the sentence, then padding.
        output_matrix: (vocabulary, width)
        source_states: (sources, source time, width), or ``None`` where the encoder is another direction's.
        shared: (batch, time + 1), equal numbers for states that are the same, or ``None`` if none are.
    """

    direction: str
    states: Tensor
    targets: Tensor
    output_matrix: Tensor
    source_states: Tensor | None
    shared: Tensor | None


class Predictor(FairseqEncoderDecoderModel):
    """A left-to-right translation model, and optionally a right-to-left one that may share its encoder.

    To fairseq's generation commands it is the left-to-right model, whose weights keep their names.
    """

    def __init__(self, l2r: Any, r2l: Any = None, share_encoder: bool = False) -> None:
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

    def encoders(self) -> list[Any]:
        return [encoder for encoder in (self.encoder, self.r2l_encoder) if encoder is not None]

    def decoders(self) -> list[Any]:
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
        return list(self._read(src_tokens, tokens, lengths, source_index))

    def _read(
        self, src_tokens: Tensor, tokens: Tensor, lengths: Tensor, source_index: Tensor | None
    ) -> Iterator[DecoderPass]:
        eos, pad = self.decoder.dictionary.eos(), self.decoder.dictionary.pad()
        encoders = (self.encoder, self.r2l_encoder)
        for direction, encoder, decoder in zip(("l2r", "r2l"), encoders, self.decoders(), strict=False):
            source_states = None
            if encoder is not None:
                reader, encoded = encoder, encoder(src_tokens)
                source_states = encoded["encoder_out"][0].transpose(0, 1)
            targets = append_eos(
                tokens if direction == "l2r" else reverse(tokens, lengths), lengths, eos, pad
            )
            inputs = torch.where(targets == pad, pad, targets.roll(1, dims=1))
            inputs[:, 0] = eos
            states, shared = self._decode(reader, decoder, inputs, encoded, source_index)
            yield DecoderPass(
                direction, states, targets, decoder.output_projection.weight, source_states, shared
            )

    def _decode(
        self, encoder: Any, decoder: Any, inputs: Tensor, encoded: dict[str, Any], source_index: Tensor | None
    ) -> tuple[Tensor, Tensor | None]:
        if source_index is not None:
            # Each row needs dropout of its own, and attention that spans the source needs its plain mask.
            plain = isinstance(decoder, TransformerDecoderBase) and not decoder.cross_self_attention
            if (
                plain
                and not decoder.training
                and (trees := prefix_trees(inputs, source_index, decoder.padding_idx))
            ):
                return trees.decode(decoder, encoded), trees.places
            encoded = encoder.reorder_encoder_out(encoded, source_index)
        # No layer has the index -1, so none computes attention weights for alignments.
        return decoder.extract_features(inputs, encoded, alignment_layer=-1)[0], None
