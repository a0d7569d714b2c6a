"""The judge's extractor: a cross-encoder that is told how well each subword is matched."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_qe.network.encoders.bert import PackedBert
from fairseq_qe.network.encoders.hub_encoder import HubEncoder, join_texts
from fairseq_qe.network.encoders.matching import MatchedSide, TokenMatching
from fairseq_qe.network.encoders.packed import Packing
from fairseq_qe.network.interface import Extractor, Features, SideBatch, Windows
from fairseq_qe.network.sequences import length_mask
from fairseq_qe.tokens.hub_codec import MARKS
from fairseq_qe.tokens.text_codec import TextCodec

_HINT_WIDTH = 256


class JudgeExtractor(Extractor):
    """One encoder. From ``hint_layer`` up it reads both sides together, with a hint for each subword.

    A hint holds the subword's side, its marks, and its match on the other side if there are states to match.

    Args:
        reads_apart: The layers below ``hint_layer`` read each side alone, and their states are matched.
        aligner: A second encoder with the same vocabulary, which reads each side alone for the matching.
    """

    pads = False

    def __init__(
        self,
        encoder: HubEncoder,
        codec: TextCodec,
        hint_layer: int,
        reads_apart: bool,
        aligner: HubEncoder | None,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.aligner = aligner
        self.codecs = [codec, codec]
        self.src_width = encoder.width
        self.mt_columns = {"encoder": encoder.width}
        self.shares_sources = reads_apart
        self._hint_layer = hint_layer
        self._reads_apart = reads_apart
        self.hints = _Hints(encoder.width, (aligner or encoder).width if aligner or reads_apart else None)

    def forward(self, windows: Windows) -> Features:
        encoder = self.encoder
        line = _Line(windows)
        tokens = [_framed(encoder, windows["mt"]), _framed(encoder, windows["src"])]
        if self._reads_apart:
            lower = _read_apart(encoder, windows, self._hint_layer)
            layers = [line.pack(*lower)]
        else:
            lower = None
            layers = self._read_together(line, tokens)
        matched = _read_apart(self.aligner, windows, self.aligner.layers) if self.aligner else lower
        hints = self.hints(line, tokens, matched)
        states = layers[-1] + self.hints.to_encoder(hints)
        for layer in encoder.model.encoder.layer[self._hint_layer :]:
            states = layer(states, line.packing)
            layers.append(states)
        states = encoder.mixed(layers, line.pack(*tokens) % MARKS) + self.hints.to_heads(hints)
        mt, src = line.unpack(states)
        return Features(src, mt)

    def _read_together(self, line: "_Line", tokens: Sequence[Tensor]) -> list[Tensor]:
        """Return the states of each layer below ``hint_layer``, for both sides as one text."""
        model: PackedBert = self.encoder.model
        mt, src = tokens[0], tokens[1].clone()
        src[:, 0] = MARKS * self.encoder.frame.middle[-1]
        types = line.pack(torch.zeros_like(mt), torch.full_like(src, self.encoder.frame.second_type))
        states = [model.embed(line.packing, model.get_input_embeddings()(line.pack(mt, src) // MARKS), types)]
        for layer in model.encoder.layer[: self._hint_layer]:
            states.append(layer(states[-1], line.packing))
        return states[1:] or states


class _Line:
    """Converts between the two sides' padded tensors, and one packed tensor with both sides of each line."""

    def __init__(self, windows: Windows) -> None:
        sides = (windows["mt"], windows["src"])
        self.masks = [length_mask(side["lengths"] + 2, side["tokens"].size(1) + 2) for side in sides]
        self._mask = torch.cat(self.masks, dim=1)
        self._places = self._mask.flatten().nonzero().squeeze(1)
        lengths = self._mask.sum(dim=1)
        self.packing = Packing(lengths, int(lengths.max()))

    def pack(self, mt: Tensor, src: Tensor) -> Tensor:
        return torch.cat([mt, src], dim=1).flatten(0, 1).index_select(0, self._places)

    def unpack(self, packed: Tensor) -> Sequence[Tensor]:
        padded = packed.new_zeros(self._mask.numel(), packed.size(1)).index_copy(0, self._places, packed)
        return padded.unflatten(0, self._mask.shape).split([mask.size(1) for mask in self.masks], dim=1)


class _Hints(nn.Module):
    """Makes each subword's hint. The two layers that pass it on start at zero."""

    def __init__(self, encoder_width: int, matched_width: int | None) -> None:
        super().__init__()
        self.sides_and_marks = nn.Embedding(2 * MARKS, _HINT_WIDTH)
        nn.init.normal_(self.sides_and_marks.weight, std=0.5)
        self.matching = TokenMatching(matched_width, _HINT_WIDTH) if matched_width else None
        self.to_encoder = nn.Linear(_HINT_WIDTH, encoder_width, bias=False)
        self.to_heads = nn.Linear(_HINT_WIDTH, encoder_width, bias=False)
        nn.init.zeros_(self.to_encoder.weight)
        nn.init.zeros_(self.to_heads.weight)

    def forward(self, line: _Line, tokens: Sequence[Tensor], states: Sequence[Tensor] | None) -> Tensor:
        hints = self.sides_and_marks(line.pack(tokens[0] % MARKS, MARKS + tokens[1] % MARKS))
        if self.matching and states:
            sides = []
            for side_states, side_tokens, mask in zip(states, tokens, line.masks, strict=True):
                is_subword = functional.pad(mask[:, 2:], (1, 1))
                sides.append(MatchedSide(side_states, side_tokens // MARKS, is_subword))
            hints = hints + line.pack(*self.matching(*sides)).to(hints)
        # Scaled down, so that Adam's steps in the next layers stay small beside the encoder's states.
        return functional.gelu(hints) / 8


def _framed(encoder: HubEncoder, side: SideBatch) -> Tensor:
    """A side's tokens between the encoder's start and end: (rows, T + 2)."""
    controls = [[MARKS * encoder.frame.start], [MARKS * encoder.frame.end]]
    return join_texts(controls, (side["tokens"], side["lengths"]))[0]


def _read_apart(encoder: HubEncoder, windows: Windows, layers: int) -> list[Tensor]:
    """Return the states of the translation and of the source after so many layers, each read alone.

    A source that several translations share is read once.
    """
    model: PackedBert = encoder.model
    distinct = windows["distinct_sources"]
    mt, src = _framed(encoder, windows["mt"]), _framed(encoder, windows["src"])[distinct]
    size = max(mt.size(1), src.size(1))
    tokens = torch.cat([functional.pad(side, (0, size - side.size(1))) for side in (mt, src)])
    lengths = torch.cat([windows["mt"]["lengths"], windows["src"]["lengths"][distinct]]) + 2
    # Rows of one length share a call of attention if they are neighbours.
    order = lengths.argsort(stable=True)
    packing = Packing(lengths[order], size)
    states = model.embed(packing, model.get_input_embeddings()(packing.pack(tokens[order]) // MARKS))
    for layer in model.encoder.layer[:layers]:
        states = layer(states, packing)
    states, rows = packing.unpack(states), order.argsort()
    src_rows = rows[len(mt) :][windows["source_index"]]
    return [states[rows[: len(mt)], : mt.size(1)], states[src_rows, : src.size(1)]]
