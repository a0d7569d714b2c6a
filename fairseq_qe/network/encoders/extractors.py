"""Extractors made of pretrained encoders."""

from collections.abc import Sequence

import torch
from torch import Tensor

from fairseq_qe.network.encoders.hub_encoder import HubEncoder
from fairseq_qe.network.interface import Extractor, Features, SideBatch, Windows
from fairseq_qe.tokens.codec import Codec


class CrossExtractor(Extractor):
    """One encoder reads the translation and then the source, as one text."""

    pads = False
    shares_sources = False

    def __init__(self, encoder: HubEncoder, codec: Codec) -> None:
        super().__init__()
        self.encoder = encoder
        self.codecs = [codec, codec]
        self.src_width = encoder.width
        self.mt_columns = {"encoder": encoder.width}

    def forward(self, windows: Windows) -> Features:
        src, mt = windows["src"], windows["mt"]
        states = self.encoder((mt["tokens"], mt["lengths"]), (src["tokens"], src["lengths"]))
        # The position of the last control token before each row's source.
        src_starts = mt["lengths"] + len(self.encoder.frame.middle)
        src_states = _states_of_side(states, src_starts, src)
        mt_states = states[:, : mt["tokens"].size(1) + 2]
        return Features(src_states, mt_states)


class SeparateExtractor(Extractor):
    """Each side has an encoder of its own. A source that several translations share is read once."""

    pads = False

    def __init__(self, src: HubEncoder, mt: HubEncoder, codecs: Sequence[Codec]) -> None:
        super().__init__()
        self.src = src
        self.mt = mt
        self.codecs = codecs
        self.src_width = src.width
        self.mt_columns = {"encoder": mt.width}

    def forward(self, windows: Windows) -> Features:
        src, mt = windows["src"], windows["mt"]
        distinct = windows["distinct_sources"]
        distinct_states = self.src((src["tokens"][distinct], src["lengths"][distinct]))
        src_states = distinct_states.index_select(0, windows["source_index"])
        mt_states = self.mt((mt["tokens"], mt["lengths"]))
        return Features(src_states, mt_states)


def _states_of_side(states: Tensor, starts: Tensor, side: SideBatch) -> Tensor:
    """Return the T + 2 states of a side of T tokens, which begin at ``starts`` in each row of ``states``."""
    rows, row_length = states.shape[:2]
    positions = starts[:, None] + torch.arange(side["tokens"].size(1) + 2, device=states.device)
    row_offsets = row_length * torch.arange(rows, device=states.device)[:, None]
    indices = positions.clamp(max=row_length - 1) + row_offsets
    return states.flatten(0, 1).index_select(0, indices.flatten()).unflatten(0, indices.shape)
