"""A bidirectional GRU over right-padded batches."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from fairseq_qe.network.dropout import Dropout
from fairseq_qe.network.sequences import reverse


class BiGRU(nn.Module):
    """A bidirectional GRU that never reads padding.

    Each row is reversed within its own length. That equals a packed GRU, whose backward pass is slower
    on a CPU. Without one, packing saves the padding's time.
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
            if x.is_cpu and torch.is_inference_mode_enabled():
                x = _packed(x, lengths, [*forwards.parameters(), *backwards.parameters()])
            else:
                x = torch.cat([forwards(x)[0], reverse(backwards(reverse(x, lengths))[0], lengths)], dim=-1)
        return self.dropout(x)


def _packed(x: Tensor, lengths: Tensor, weights: list[Tensor]) -> Tensor:
    packed = pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
    first = x.new_zeros(2, len(x), weights[1].size(1))
    states, _ = torch.gru(packed.data, packed.batch_sizes, first, weights, True, 1, 0.0, False, True)
    return pad_packed_sequence(packed._replace(data=states), batch_first=True, total_length=x.size(1))[0]
