"""UNQE's estimator."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from fairseq_qe.network.dropout import Dropout
from fairseq_qe.network.heads import apply_heads, build_heads, is_share
from fairseq_qe.network.interface import Estimator, Features, Windows


class ForwardEstimator(Estimator):
    """A left-to-right GRU, whose last state gives the scores. HTER is clipped only outside training."""

    def __init__(
        self, outputs: Sequence[str], src_width: int, mt_width: int, width: int, dropout: float
    ) -> None:
        super().__init__()
        self.gru = nn.GRU(mt_width, width, batch_first=True)
        self.dropout = Dropout(dropout)
        self.heads = build_heads(outputs, width, src_width, width)
        for name in filter(is_share, outputs):
            nn.init.constant_(self.heads.get_parameter(f"{name}.bias"), 0.5)
        # The update gates start mostly shut, so that the last state remembers the whole line.
        nn.init.constant_(self.gru.get_parameter("bias_hh_l0")[width : 2 * width], 2.0)

    def forward(self, features: Features, windows: Windows) -> dict[str, Tensor]:
        states = self.dropout(self.gru(features.mt)[0])
        last = states[torch.arange(len(states), device=states.device), windows["mt"]["lengths"] + 1]
        outputs = apply_heads(self.heads, Features(features.src, states), last, windows)
        if self.training:
            return outputs
        return {name: values.clamp(0, 1) if is_share(name) else values for name, values in outputs.items()}
