"""UNQE's estimator."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from fairseq_qe.formats.wmt_layout import SCORES
from fairseq_qe.network.dropout import Dropout
from fairseq_qe.network.heads import apply_heads
from fairseq_qe.network.interface import Estimator, Features, Windows


class ForwardEstimator(Estimator):
    """A left-to-right GRU, whose last state gives the scores. HTER is clipped only outside training."""

    def __init__(
        self, outputs: Sequence[str], src_width: int, mt_width: int, width: int, dropout: float
    ) -> None:
        super().__init__()
        self.gru, self.dropout = nn.GRU(mt_width, width, batch_first=True), Dropout(dropout)
        widths = dict.fromkeys(SCORES, width) | {"mt": width, "gaps": 2 * width, "src": src_width}
        self.heads = nn.ModuleDict({name: nn.Linear(widths[name], 1) for name in outputs})
        if "hter" in outputs:
            nn.init.constant_(self.heads.get_parameter("hter.bias"), 0.5)
        # The update gates start mostly shut, so that the last state remembers the whole line.
        nn.init.constant_(self.gru.get_parameter("bias_hh_l0")[width : 2 * width], 2.0)

    def forward(self, features: Features, windows: Windows) -> dict[str, Tensor]:
        states = self.dropout(self.gru(features.mt)[0])
        last = states[torch.arange(len(states), device=states.device), windows["mt"]["lengths"] + 1]
        outputs = apply_heads(self.heads, Features(features.src, states), last, windows)
        return {
            name: x.clamp(0, 1) if name == "hter" and not self.training else x for name, x in outputs.items()
        }
