"""The predictor's quality estimation feature vectors (QEFVs), as an extractor."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from fairseq_qe.network.interface import Extractor, Features, Windows
from fairseq_qe.network.sequences import append_eos, length_mask, reverse
from fairseq_qe.plugin.translation.softmax import distribution_statistics
from fairseq_qe.tokens.codec import Codec

BLOCKS = ("pre", "post", "mismatch")
_MISMATCH_WIDTH = 6
# Logits and entropies are divided by this, to be about as large as the states beside them.
_NATS = 4.0


class QEFVExtractor(Extractor):
    """For each token and reading direction, those of these ``blocks`` that are asked for:

    * ``pre``: the state that has not read the token, times its output embedding. It sums to the logit.
      UNQE calls it the quality vector.
    * ``post``: the state that has read it.
    * ``mismatch``: how the token compares with the one that the predictor would have chosen.
    """

    def __init__(self, predictor: Any, codecs: Sequence[Codec], blocks: Sequence[str]) -> None:
        super().__init__()
        self.predictor, self.codecs, self.blocks = predictor, codecs, blocks
        self.src_width = sum(getattr(e, "width", e.embed_tokens.embedding_dim) for e in predictor.encoders())
        widths = [decoder.output_projection.in_features for decoder in predictor.decoders()]
        self.mt_columns = {
            f"{block}_{direction}": _MISMATCH_WIDTH if block == "mismatch" else width
            for block in blocks
            for direction, width in zip(("l2r", "r2l"), widths, strict=False)
        }

    def forward(self, windows: Windows) -> Features:
        src, mt, distinct = windows["src"], windows["mt"], windows["distinct_sources"]
        dictionary = self.predictor.encoder.dictionary
        sources = append_eos(src["tokens"], src["lengths"], dictionary.eos(), dictionary.pad())[distinct]
        real = length_mask(mt["lengths"] + 1, mt["tokens"].size(1) + 1)
        columns, source_states = {}, []
        for reading in self.predictor(sources, mt["tokens"], mt["lengths"], windows["source_index"]):
            pre = functional.embedding(reading.targets, reading.output_matrix) * reading.states
            # State t predicts place t + 1, and has read place t.
            blocks = {"pre": _shift(pre)}
            if "mismatch" in self.blocks:
                blocks["mismatch"] = _shift(_mismatch(pre, reading, real))
            if "post" in self.blocks:
                # Nothing has read the end of the sentence: what stands there is a padding token's state.
                ends = (mt["lengths"] + 1).view(-1, 1, 1).expand(-1, 1, pre.size(-1))
                blocks["post"] = functional.pad(reading.states, (0, 0, 0, 1)).scatter(1, ends, 0.0)
            for name, block in blocks.items():
                in_order = block if reading.direction == "l2r" else reverse(block, mt["lengths"] + 2)
                columns[f"{name}_{reading.direction}"] = in_order
            if reading.source_states is not None:
                source_states.append(reading.source_states)
        return Features(
            src=_shift(torch.cat(source_states, dim=-1)).index_select(0, windows["source_index"]),
            mt=torch.cat([columns[name] for name in self.mt_columns], dim=-1),
        )


def _shift(x: Tensor) -> Tensor:
    return functional.pad(x, (0, 0, 1, 0))


@torch.no_grad()
def _mismatch(pre: Tensor, reading: Any, real: Tensor) -> Tensor:
    """The token's logit, the best logit, their difference, its log-probability, the entropy, and whether
    it is the best. The last is smooth, so that rounding cannot flip it."""
    logit = pre.sum(dim=-1, dtype=torch.float32)
    statistics = logit.new_zeros(*logit.shape, 3)
    states = reading.states[real]
    if reading.shared is None:
        statistics[real] = distribution_statistics(states, reading.output_matrix)
    else:
        kinds, which = reading.shared[real].unique(return_inverse=True)
        distinct = states.new_empty(len(kinds), states.size(1)).index_copy_(0, which, states)
        statistics[real] = distribution_statistics(distinct, reading.output_matrix)[which]
    best, log_normaliser, entropy = statistics.unbind(-1)
    shortfall = (best - logit).clamp(min=0)
    in_nats = torch.stack([logit, best, shortfall, logit - log_normaliser, entropy], dim=-1) / _NATS
    return torch.cat([in_nats, torch.exp(-4 * shortfall)[..., None]], dim=-1).to(pre.dtype)
