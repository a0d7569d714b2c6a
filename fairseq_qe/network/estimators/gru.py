"""The Bi-GRU estimator, with sentence, word, gap and source heads."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from fairseq_qe.network.attention import attend
from fairseq_qe.network.estimators.bigru import BiGRU
from fairseq_qe.network.heads import apply_heads, build_heads, mean_state, squash_shares
from fairseq_qe.network.interface import Estimator, Features, Windows
from fairseq_qe.network.sequences import length_mask
from fairseq_qe.outputs import OUTPUTS, is_score

POOLINGS = ("mean", "ends")


class _SourceReader(nn.Module):
    """Attends from each source token to the translation, and reads token and context with a Bi-GRU."""

    def __init__(self, input_width: int, width: int, dropout: float) -> None:
        super().__init__()
        self.query = nn.Linear(input_width, 2 * width)
        self.gru = BiGRU(input_width + 2 * width, width, 1, dropout)

    def forward(self, src: Tensor, src_lengths: Tensor, mt: Tensor, mt_lengths: Tensor) -> Tensor:
        mask = length_mask(mt_lengths, mt.size(1))[:, None]
        context = attend(self.query(src), mt, mt, mask)
        return self.gru(torch.cat([src, context], dim=-1), src_lengths)


class GRUEstimator(Estimator):
    """Reads the translation's features with a Bi-GRU, and the source's too if an output needs them.

    Args:
        pooling: What the sentence heads read. ``mean`` is both sides' mean states, and ``ends`` is the
            last state of each direction over the translation.
    """

    def __init__(
        self,
        outputs: Sequence[str],
        src_width: int,
        mt_width: int,
        width: int,
        layers: int,
        pooling: str,
        dropout: float,
    ) -> None:
        super().__init__()
        self.pooling = pooling
        self.gru = BiGRU(mt_width, width, layers, dropout)
        tags_source = any(OUTPUTS[name].side == "src" for name in outputs)
        reads_source = tags_source or (pooling == "mean" and any(map(is_score, outputs)))
        self.source = _SourceReader(src_width, width, dropout) if reads_source else None
        state_width = 2 * width  # Both directions.
        sentence_width = 2 * state_width if pooling == "mean" else state_width
        self.heads = build_heads(outputs, sentence_width, state_width, state_width)

    def forward(self, features: Features, windows: Windows) -> dict[str, Tensor]:
        src_lengths = windows["src"]["lengths"] + 2
        mt_lengths = windows["mt"]["lengths"] + 2
        mt = self.gru(features.mt, mt_lengths)
        src = self.source(features.src, src_lengths, mt, mt_lengths) if self.source else mt
        if self.pooling == "mean" and self.source:
            sentence = torch.cat([mean_state(mt, mt_lengths), mean_state(src, src_lengths)], dim=-1)
        else:
            sentence = _last_states(mt, mt_lengths)
        logits = apply_heads(self.heads, Features(src, mt), sentence, windows)
        return squash_shares(logits)


def _last_states(states: Tensor, lengths: Tensor) -> Tensor:
    """Return the last state of each direction of a Bi-GRU, side by side: (rows, width)."""
    forwards, backwards = states.chunk(2, dim=-1)
    last = forwards[torch.arange(len(states), device=states.device), lengths - 1]
    return torch.cat([last, backwards[:, 0]], dim=-1)
