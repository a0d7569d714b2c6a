"""A bidirectional GRU over right-padded batches."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from fairseq_qe.network.dropout import Dropout
from fairseq_qe.network.sequences import reverse


class BiGRU(nn.Module):
    """A bidirectional GRU that never reads padding.

    For the backward direction, each row is reversed within its own length. That gives the same result as a
    packed GRU, whose gradients are slower to compute on a CPU. Inference on a CPU needs no gradients, so
    there the rows are packed, which saves the time that padding takes.
    """

    def __init__(self, input_width: int, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        input_widths = [input_width] + [2 * width] * (layers - 1)
        self.forwards = nn.ModuleList(nn.GRU(size, width, batch_first=True) for size in input_widths)
        self.backwards = nn.ModuleList(nn.GRU(size, width, batch_first=True) for size in input_widths)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """Return the states, (batch, time, 2 * width), for inputs of shape (batch, time, input width)."""
        for forward_gru, backward_gru in zip(self.forwards, self.backwards, strict=True):
            x = self.dropout(x)
            if x.is_cpu and torch.is_inference_mode_enabled():
                x = _run_packed(x, lengths, [*forward_gru.parameters(), *backward_gru.parameters()])
            else:
                forward_states, _ = forward_gru(x)
                backward_states, _ = backward_gru(reverse(x, lengths))
                x = torch.cat([forward_states, reverse(backward_states, lengths)], dim=-1)
        return self.dropout(x)


def _run_packed(x: Tensor, lengths: Tensor, weights: list[Tensor]) -> Tensor:
    """Run one bidirectional layer on packed rows. ``weights`` has the forward GRU's and then the other's."""
    packed = pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
    width = weights[1].size(1)
    initial_states = x.new_zeros(2, len(x), width)
    states, _ = torch.gru(
        packed.data,
        packed.batch_sizes,
        initial_states,
        weights,
        has_biases=True,
        num_layers=1,
        dropout=0.0,
        train=False,
        bidirectional=True,
    )
    padded, _ = pad_packed_sequence(packed._replace(data=states), batch_first=True, total_length=x.size(1))
    return padded
