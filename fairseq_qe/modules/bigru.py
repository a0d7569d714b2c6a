"""A bidirectional GRU over right-padded batches."""

import torch
from torch import Tensor, nn

from fairseq_qe.modules.dropout import Dropout
from fairseq_qe.modules.sequences import reverse


class BiGRU(nn.Module):
    """A bidirectional GRU that never reads padding.

    Each row is reversed within its own length. That equals a packed GRU, whose backward pass is slower
    on a CPU.
    """

    def __init__(self, input_width: int, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        inputs = [input_width] + [2 * width] * (layers - 1)
        self.forwards = nn.ModuleList(nn.GRU(size, width, batch_first=True) for size in inputs)
        self.backwards = nn.ModuleList(nn.GRU(size, width, batch_first=True) for size in inputs)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """(batch, time, input width) to (batch, time, 2 * width)."""
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            x = self.dropout(x)
            x = torch.cat([forwards(x)[0], reverse(backwards(reverse(x, lengths))[0], lengths)], dim=-1)
        return self.dropout(x)
