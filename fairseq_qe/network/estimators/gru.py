"""The Bi-GRU estimator, with sentence, word, gap and source heads."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from fairseq_qe.formats.wmt_layout import SCORES
from fairseq_qe.network.attention import attend
from fairseq_qe.network.estimators.bigru import BiGRU
from fairseq_qe.network.heads import apply_heads, mean_state
from fairseq_qe.network.interface import Estimator, Features, Windows
from fairseq_qe.network.sequences import length_mask

POOLINGS = ("mean", "ends")


class _SourceReader(nn.Module):
    """Each source token looks for its translation, and a Bi-GRU reads it with what it found."""

    def __init__(self, input_width: int, width: int, dropout: float) -> None:
        super().__init__()
        self.query = nn.Linear(input_width, 2 * width)
        self.gru = BiGRU(input_width + 2 * width, width, 1, dropout)

    def forward(self, src: Tensor, src_lengths: Tensor, mt: Tensor, mt_lengths: Tensor) -> Tensor:
        mask = length_mask(mt_lengths, mt.size(1))[:, None]
        found = attend(self.query(src), mt, mt, mask)
        return self.gru(torch.cat([src, found], dim=-1), src_lengths)


class GRUEstimator(Estimator):
    """``pooling`` feeds the sentence heads both sides' mean states, or the translation's two last ones."""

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
        reads_source = "src" in outputs or (pooling == "mean" and not set(SCORES).isdisjoint(outputs))
        self.source = _SourceReader(src_width, width, dropout) if reads_source else None
        states_read = dict.fromkeys(SCORES, 2 if pooling == "mean" else 1) | {"mt": 1, "gaps": 2, "src": 1}
        self.heads = nn.ModuleDict({name: nn.Linear(states_read[name] * 2 * width, 1) for name in outputs})

    def forward(self, features: Features, windows: Windows) -> dict[str, Tensor]:
        src_lengths, mt_lengths = windows["src"]["lengths"] + 2, windows["mt"]["lengths"] + 2
        mt = self.gru(features.mt, mt_lengths)
        src = self.source(features.src, src_lengths, mt, mt_lengths) if self.source else mt
        if self.pooling == "mean" and self.source:
            sentence = torch.cat([mean_state(mt, mt_lengths), mean_state(src, src_lengths)], dim=-1)
        else:
            sentence = _ends(mt, mt_lengths)
        logits = apply_heads(self.heads, Features(src, mt), sentence, windows)
        return {name: x.sigmoid() if name == "hter" else x for name, x in logits.items()}


def _ends(states: Tensor, lengths: Tensor) -> Tensor:
    forwards, backwards = states.chunk(2, dim=-1)
    last = forwards[torch.arange(len(states), device=states.device), lengths - 1]
    return torch.cat([last, backwards[:, 0]], dim=-1)
