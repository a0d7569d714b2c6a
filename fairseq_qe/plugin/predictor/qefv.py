"""The predictor's quality estimation feature vectors (QEFVs), as an extractor."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from fairseq_qe.network.interface import Extractor, Features, Windows
from fairseq_qe.network.sequences import append_eos, length_mask, reverse
from fairseq_qe.plugin.predictor.model import DIRECTIONS, DecoderPass, Predictor
from fairseq_qe.plugin.translation.softmax import distribution_statistics
from fairseq_qe.tokens.codec import Codec

BLOCKS = ("pre", "post", "mismatch")
_MISMATCH_WIDTH = 6
# Logits and entropies are divided by this, to be about as large as the states beside them.
_NAT_SCALE = 4.0


class QEFVExtractor(Extractor):
    """Extracts a predictor's features for each token and each reading direction.

    ``blocks`` chooses among these:

    * ``pre``: the state that has not read the token, times its output embedding. It sums to the logit.
      UNQE calls it the quality vector.
    * ``post``: the state that has read the token.
    * ``mismatch``: how the token compares with the one that the predictor would have chosen.
    """

    def __init__(self, predictor: Predictor, codecs: Sequence[Codec], blocks: Sequence[str]) -> None:
        super().__init__()
        self.predictor = predictor
        self.codecs = codecs
        self.blocks = blocks
        # A GRU encoder states its width. A Transformer is as wide as its embeddings.
        self.src_width = sum(
            getattr(encoder, "width", encoder.embed_tokens.embedding_dim) for encoder in predictor.encoders()
        )
        widths = [decoder.output_projection.in_features for decoder in predictor.decoders()]
        self.mt_columns = {
            f"{block}_{direction}": _MISMATCH_WIDTH if block == "mismatch" else width
            for block in blocks
            for direction, width in zip(DIRECTIONS, widths, strict=False)
        }

    def forward(self, windows: Windows) -> Features:
        src, mt = windows["src"], windows["mt"]
        dictionary = self.predictor.encoder.dictionary
        sources = append_eos(src["tokens"], src["lengths"], dictionary.eos(), dictionary.pad())
        sources = sources[windows["distinct_sources"]]
        is_target = length_mask(mt["lengths"] + 1, mt["tokens"].size(1) + 1)
        columns = {}
        source_states = []
        for decoded in self.predictor(sources, mt["tokens"], mt["lengths"], windows["source_index"]):
            for name, block in self._compute_blocks(decoded, mt["lengths"], is_target).items():
                left_to_right = block if decoded.direction == "l2r" else reverse(block, mt["lengths"] + 2)
                columns[f"{name}_{decoded.direction}"] = left_to_right
            if decoded.source_states is not None:
                source_states.append(decoded.source_states)
        return Features(
            src=_shift_right(torch.cat(source_states, dim=-1)).index_select(0, windows["source_index"]),
            mt=torch.cat([columns[name] for name in self.mt_columns], dim=-1),
        )

    def _compute_blocks(self, decoded: DecoderPass, lengths: Tensor, is_target: Tensor) -> dict[str, Tensor]:
        """Return one direction's blocks by name, each (rows, T + 2, width) in its reading order."""
        pre = functional.embedding(decoded.targets, decoded.output_matrix) * decoded.states
        # State t predicts position t + 1, and has read position t.
        blocks = {"pre": _shift_right(pre)}
        if "mismatch" in self.blocks:
            blocks["mismatch"] = _shift_right(_mismatch_features(pre, decoded, is_target))
        if "post" in self.blocks:
            # Nothing has read the end of the sentence: what stands there is a padding token's state.
            ends = (lengths + 1).view(-1, 1, 1).expand(-1, 1, pre.size(-1))
            blocks["post"] = functional.pad(decoded.states, (0, 0, 0, 1)).scatter(1, ends, 0.0)
        return blocks


def _shift_right(x: Tensor) -> Tensor:
    """Put one step of zeros at the start of each row of (rows, time, width)."""
    return functional.pad(x, (0, 0, 1, 0))


@torch.no_grad()
def _mismatch_features(pre: Tensor, decoded: DecoderPass, is_target: Tensor) -> Tensor:
    """Return six numbers for each token.

    They are its logit, the best logit, their difference, its log-probability, the entropy, and whether it is
    the best token. The last is a smooth function, so that rounding cannot flip it.
    """
    logit = pre.sum(dim=-1, dtype=torch.float32)
    statistics = logit.new_zeros(*logit.shape, 3)
    states = decoded.states[is_target]
    if decoded.state_ids is None:
        statistics[is_target] = distribution_statistics(states, decoded.output_matrix)
    else:
        distinct_ids, inverse = decoded.state_ids[is_target].unique(return_inverse=True)
        distinct_states = states.new_empty(len(distinct_ids), states.size(1)).index_copy_(0, inverse, states)
        statistics[is_target] = distribution_statistics(distinct_states, decoded.output_matrix)[inverse]
    best, log_normaliser, entropy = statistics.unbind(-1)
    shortfall = (best - logit).clamp(min=0)
    scaled = torch.stack([logit, best, shortfall, logit - log_normaliser, entropy], dim=-1) / _NAT_SCALE
    is_best = torch.exp(-4 * shortfall)
    return torch.cat([scaled, is_best[..., None]], dim=-1).to(pre.dtype)
