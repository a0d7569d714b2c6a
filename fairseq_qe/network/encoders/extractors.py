"""Extractors made of pretrained encoders."""

from collections.abc import Sequence

import torch
from torch import Tensor

from fairseq_qe.network.encoders.hub_encoder import HubEncoder
from fairseq_qe.network.interface import Extractor, Features, SideBatch, Windows
from fairseq_qe.tokens.codec import Codec


class CrossExtractor(Extractor):
    """One encoder reads the translation and then the source, as one text."""

    pads = shares_sources = False

    def __init__(self, encoder: HubEncoder, codec: Codec) -> None:
        super().__init__()
        self.encoder, self.codecs = encoder, [codec, codec]
        self.src_width, self.mt_columns = encoder.width, {"encoder": encoder.width}

    def forward(self, windows: Windows) -> Features:
        src, mt = windows["src"], windows["mt"]
        states = self.encoder((mt["tokens"], mt["lengths"]), (src["tokens"], src["lengths"]))
        before_src = mt["lengths"] + len(self.encoder.frame.middle)
        return Features(_stretch(states, before_src, src), states[:, : mt["tokens"].size(1) + 2])


class SeparateExtractor(Extractor):
    """Each side has an encoder of its own. A source that several translations share is read once."""

    pads = False

    def __init__(self, src: HubEncoder, mt: HubEncoder, codecs: Sequence[Codec]) -> None:
        super().__init__()
        self.src, self.mt, self.codecs = src, mt, codecs
        self.src_width, self.mt_columns = src.width, {"encoder": mt.width}

    def forward(self, windows: Windows) -> Features:
        src, mt, distinct = windows["src"], windows["mt"], windows["distinct_sources"]
        sources = self.src((src["tokens"][distinct], src["lengths"][distinct]))
        return Features(
            sources.index_select(0, windows["source_index"]), self.mt((mt["tokens"], mt["lengths"]))
        )


def _stretch(states: Tensor, starts: Tensor, side: SideBatch) -> Tensor:
    """The T + 2 places of ``side``, which begin at ``starts`` in each row of ``states``."""
    rows, size = states.shape[:2]
    places = starts[:, None] + torch.arange(side["tokens"].size(1) + 2, device=states.device)
    places = places.clamp(max=size - 1) + size * torch.arange(rows, device=states.device)[:, None]
    return states.flatten(0, 1).index_select(0, places.flatten()).unflatten(0, places.shape)
