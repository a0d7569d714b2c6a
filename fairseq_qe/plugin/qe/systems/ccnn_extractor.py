"""CCNN's frozen extractors: a predictor's quality vectors beside BERT's states, word by word."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fairseq_qe.network.encoders.hub_encoder import HubEncoder
from fairseq_qe.network.heads import word_rows, words_per_row
from fairseq_qe.network.interface import Extractor, Features, SideBatch, Windows, pool_words
from fairseq_qe.network.sequences import length_mask
from fairseq_qe.outputs import SIDES, SideName
from fairseq_qe.plugin.predictor.qefv import QEFVExtractor
from fairseq_qe.plugin.qe.systems.feature_cache import FeatureCache
from fairseq_qe.tokens.codec import Codec
from fairseq_qe.tokens.paired_codec import PairedCodec

TOP_LAYERS = 4


class CCNNExtractor(Extractor):
    """The two networks cut words differently, so each token gets its word's mean vector from both.

    Args:
        layers: BERT's layers to average, counted from -1 at the top.
    """

    def __init__(
        self,
        quality: QEFVExtractor,
        bert: HubEncoder,
        bert_codec: Codec,
        layers: Sequence[int],
        cache: FeatureCache | None,
    ) -> None:
        super().__init__()
        self.quality, self.bert, self.layers, self.cache = quality, bert, list(layers), cache
        self.codecs = [quality.codecs[0], PairedCodec(quality.codecs[1], bert_codec)]
        self.src_width, self.mt_columns = quality.src_width, {**quality.mt_columns, "encoder": bert.width}
        self.requires_grad_(False)

    def forward(self, windows: Windows) -> Features:
        src, mt = self._cached(self.cache, windows) if self.cache else self._vectors(windows)
        width = self.mt_columns["pre_l2r"]
        chosen = mt[:, width:].unflatten(1, (-1, self.bert.width))[:, self.layers].mean(dim=1)
        mt = torch.cat([mt[:, :width], chosen], dim=1)
        return Features(_to_tokens(src, "src", windows), _to_tokens(mt, "mt", windows))

    def _vectors(self, windows: Windows) -> tuple[Tensor, Tensor]:
        """For each side, a vector for each word and end of a row. The MT's has all of BERT's top layers."""
        own, berts = (windows | {"mt": _tokens_of(windows["mt"], which)} for which in (0, 1))
        features = self.quality(own)
        packing, _, layers = self.bert.run_layers((berts["mt"]["tokens"], berts["mt"]["lengths"]))
        top = packing.unpack(torch.cat(layers[-TOP_LAYERS:], dim=1))
        mt = torch.cat([_to_words(features.mt, "mt", own), _to_words(top, "mt", berts)], dim=1)
        return _to_words(features.src, "src", own), mt

    def _cached(self, cache: FeatureCache, windows: Windows) -> tuple[Tensor, Tensor]:
        src_counts, mt_counts = ((words_per_row(name, windows) + 1).tolist() for name in SIDES)
        texts = zip(_row_texts("src", windows), _row_texts("mt", windows), strict=True)
        keys = cache.keys(self, windows["source_index"].device, [repr(text).encode() for text in texts])
        if values := cache.get(keys):
            rows = [
                np.split(np.frombuffer(value, np.float32), [count * self.src_width])
                for value, count in zip(values, src_counts, strict=True)
            ]
            device = windows["source_index"].device
            src, mt = (torch.from_numpy(np.concatenate(side)).to(device) for side in zip(*rows, strict=True))
            return src.view(sum(src_counts), -1), mt.view(sum(mt_counts), -1)
        src, mt = self._vectors(windows)
        pairs = zip(src.cpu().split(src_counts), mt.cpu().split(mt_counts), strict=True)
        cache.put(keys, [a.numpy().tobytes() + b.numpy().tobytes() for a, b in pairs])
        return src, mt


def _row_texts(name: SideName, windows: Windows) -> list[tuple[list[int], list[int]]]:
    """Each row's tokens, and the lengths of its words."""
    side = windows[name]
    words = side["word_lengths"].cpu().split(words_per_row(name, windows).tolist())
    rows = zip(side["tokens"].tolist(), side["lengths"].tolist(), words, strict=True)
    return [(tokens[:length], lengths.tolist()) for tokens, length, lengths in rows]


def _tokens_of(side: SideBatch, which: int) -> SideBatch:
    """The side as the first or the second of a :class:`PairedCodec` cuts it."""
    real = length_mask(side["lengths"], side["tokens"].size(1))
    chosen = real & (side["tokens"] % 2 == which)
    lengths = chosen.sum(dim=1)
    mask = length_mask(lengths, int(lengths.max()))
    places = functional.pad(mask, (1, 1)).flatten().nonzero().squeeze(1)
    words = side["token_words"][chosen[real]]
    word_lengths = words.bincount(minlength=len(side["word_lengths"]))
    starts = torch.arange(len(mask), device=mask.device) * (mask.size(1) + 2)
    return SideBatch(
        tokens=lengths.new_zeros(mask.shape).masked_scatter(mask, side["tokens"][chosen] // 2),
        lengths=lengths,
        token_places=places,
        token_words=words,
        word_lengths=word_lengths,
        gap_places=torch.cat([starts, places[word_lengths.cumsum(0) - 1]]).sort().values,
    )


def _word_slots(name: SideName, windows: Windows) -> Tensor:
    """Where each word lies among the words and the rows' ends."""
    rows = word_rows(name, windows)
    return rows + torch.arange(len(rows), device=rows.device)


def _to_words(states: Tensor, name: SideName, windows: Windows) -> Tensor:
    side = windows[name]
    after_gaps = states.flatten(0, 1)[side["gap_places"] + 1].float()
    return after_gaps.index_copy(0, _word_slots(name, windows), pool_words(states, side))


def _to_tokens(vectors: Tensor, name: SideName, windows: Windows) -> Tensor:
    side = windows[name]
    rows, size = side["tokens"].shape
    states = vectors.new_zeros(rows * (size + 2), vectors.size(1))
    states[side["gap_places"] + 1] = vectors
    states[side["token_places"]] = vectors[_word_slots(name, windows)[side["token_words"]]]
    return states.view(rows, size + 2, -1)
