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
from fairseq_qe.outputs import SideName
from fairseq_qe.plugin.predictor.qefv import QEFVExtractor
from fairseq_qe.plugin.qe.systems.feature_cache import FeatureCache
from fairseq_qe.tokens.codec import Codec
from fairseq_qe.tokens.paired_codec import PairedCodec

TOP_LAYERS = 4


class CCNNExtractor(Extractor):
    """Joins a predictor's quality vectors with BERT's states.

    The two networks split words into different tokens, so each token gets its word's mean vector from both.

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
        self.quality = quality
        self.bert = bert
        self.layers = list(layers)
        self.cache = cache
        self.codecs = [quality.codecs[0], PairedCodec(quality.codecs[1], bert_codec)]
        self.src_width = quality.src_width
        self.mt_columns = {**quality.mt_columns, "encoder": bert.width}
        self.requires_grad_(False)

    def forward(self, windows: Windows) -> Features:
        src, mt = self._cached_vectors(self.cache, windows) if self.cache else self._vectors(windows)
        quality_width = self.mt_columns["pre_l2r"]
        bert_layers = mt[:, quality_width:].unflatten(1, (-1, self.bert.width))
        mt = torch.cat([mt[:, :quality_width], bert_layers[:, self.layers].mean(dim=1)], dim=1)
        return Features(_to_tokens(src, "src", windows), _to_tokens(mt, "mt", windows))

    def _vectors(self, windows: Windows) -> tuple[Tensor, Tensor]:
        """Return the source's and the translation's vectors: one for each word, and for each row's end.

        The translation's have the quality vector and then all of BERT's top layers.
        """
        predictor_windows = windows | {"mt": _tokens_of_codec(windows["mt"], 0)}
        bert_windows = windows | {"mt": _tokens_of_codec(windows["mt"], 1)}
        features = self.quality(predictor_windows)
        bert_side = bert_windows["mt"]
        packing, _, layers = self.bert.run_layers((bert_side["tokens"], bert_side["lengths"]))
        top_layers = packing.unpack(torch.cat(layers[-TOP_LAYERS:], dim=1))
        quality_vectors = _to_words(features.mt, "mt", predictor_windows)
        bert_vectors = _to_words(top_layers, "mt", bert_windows)
        src_vectors = _to_words(features.src, "src", predictor_windows)
        return src_vectors, torch.cat([quality_vectors, bert_vectors], dim=1)

    def _cached_vectors(self, cache: FeatureCache, windows: Windows) -> tuple[Tensor, Tensor]:
        """Return :meth:`_vectors` from the cache if it has every row. Otherwise compute and store them.

        A row's entry holds its source's vectors and then its translation's, in float32.
        """
        device = windows["source_index"].device
        src_counts = (words_per_row("src", windows) + 1).tolist()
        mt_counts = (words_per_row("mt", windows) + 1).tolist()
        texts = zip(_row_texts("src", windows), _row_texts("mt", windows), strict=True)
        keys = cache.keys(self, device, [repr(text).encode() for text in texts])
        entries = cache.get(keys)
        if not entries:
            src, mt = self._vectors(windows)
            rows = zip(src.cpu().split(src_counts), mt.cpu().split(mt_counts), strict=True)
            cache.put(
                keys, [src_row.numpy().tobytes() + mt_row.numpy().tobytes() for src_row, mt_row in rows]
            )
            return src, mt
        src_parts = []
        mt_parts = []
        for entry, src_count in zip(entries, src_counts, strict=True):
            numbers = np.frombuffer(entry, np.float32)
            src_size = src_count * self.src_width
            src_parts.append(numbers[:src_size])
            mt_parts.append(numbers[src_size:])
        src = torch.from_numpy(np.concatenate(src_parts)).to(device)
        mt = torch.from_numpy(np.concatenate(mt_parts)).to(device)
        return src.view(sum(src_counts), -1), mt.view(sum(mt_counts), -1)


def _row_texts(name: SideName, windows: Windows) -> list[tuple[list[int], list[int]]]:
    """Return each row's tokens, and the lengths of its words."""
    side = windows[name]
    word_lengths_by_row = side["word_lengths"].cpu().split(words_per_row(name, windows).tolist())
    rows = zip(side["tokens"].tolist(), side["lengths"].tolist(), word_lengths_by_row, strict=True)
    return [(tokens[:length], word_lengths.tolist()) for tokens, length, word_lengths in rows]


def _tokens_of_codec(side: SideBatch, codec_index: int) -> SideBatch:
    """Return the side with only the tokens of one of a :class:`PairedCodec`'s two codecs."""
    is_token = length_mask(side["lengths"], side["tokens"].size(1))
    is_kept = is_token & (side["tokens"] % 2 == codec_index)
    lengths = is_kept.sum(dim=1)
    mask = length_mask(lengths, int(lengths.max()))
    token_places = functional.pad(mask, (1, 1)).flatten().nonzero().squeeze(1)
    token_words = side["token_words"][is_kept[is_token]]
    word_lengths = token_words.bincount(minlength=len(side["word_lengths"]))
    row_starts = torch.arange(len(mask), device=mask.device) * (mask.size(1) + 2)
    word_ends = token_places[word_lengths.cumsum(0) - 1]
    return SideBatch(
        tokens=lengths.new_zeros(mask.shape).masked_scatter(mask, side["tokens"][is_kept] // 2),
        lengths=lengths,
        token_places=token_places,
        token_words=token_words,
        word_lengths=word_lengths,
        gap_places=torch.cat([row_starts, word_ends]).sort().values,
    )


def _word_indices(name: SideName, windows: Windows) -> Tensor:
    """Return each word's index in a sequence that has every row's words and then that row's end."""
    rows = word_rows(name, windows)
    return rows + torch.arange(len(rows), device=rows.device)


def _to_words(states: Tensor, name: SideName, windows: Windows) -> Tensor:
    """Turn the tokens' states into a mean vector for each word, and a vector for each row's end."""
    side = windows[name]
    after_gaps = states.flatten(0, 1)[side["gap_places"] + 1].float()
    return after_gaps.index_copy(0, _word_indices(name, windows), pool_words(states, side))


def _to_tokens(vectors: Tensor, name: SideName, windows: Windows) -> Tensor:
    """Spread the vectors of :func:`_to_words` over the tokens again: (rows, T + 2, width)."""
    side = windows[name]
    rows, size = side["tokens"].shape
    states = vectors.new_zeros(rows * (size + 2), vectors.size(1))
    states[side["gap_places"] + 1] = vectors
    states[side["token_places"]] = vectors[_word_indices(name, windows)[side["token_words"]]]
    return states.view(rows, size + 2, -1)
