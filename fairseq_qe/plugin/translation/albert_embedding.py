"""Source embeddings in ALBERT's shape, for a translation model."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_qe.network.encoders.hub_encoder import run_encoder
from fairseq_qe.network.encoders.packed import Packing

if TYPE_CHECKING:
    from transformers import PreTrainedModel


class FactorisedEmbedding(nn.Module):
    """A narrow embedding table, followed by a projection to the model's width that starts orthogonal.

    Rows start at length 1, so the result has the standard deviation ``width ** -0.5`` that fairseq expects.

    Args:
        rate: The share of the learning rate at which the table learns. The table is stored divided by this.
            Adam's steps do not grow with the stored values, so this works with any implementation of Adam.
    """

    def __init__(self, symbols: int, table_width: int, width: int, padding_idx: int, rate: float) -> None:
        super().__init__()
        self.embedding_dim = width
        self.padding_idx = padding_idx
        self.rate = rate
        self.table = nn.Embedding(symbols, table_width, padding_idx)
        self.projection = _orthogonal_projection(table_width, width)
        self.fill(self.table.weight, torch.arange(symbols))

    @torch.no_grad()
    def fill(self, rows: Tensor, indices: Tensor) -> None:
        """Put ``rows`` into the table at these indices, centred and brought to the table's scale."""
        rows = rows - rows.mean(dim=0)
        typical_length = rows.square().sum(dim=1).mean().sqrt().clamp(min=1e-12)
        self.table.weight[indices] = rows / typical_length / self.rate
        self.table.weight[self.padding_idx] = 0

    def forward(self, tokens: Tensor) -> Tensor:
        return self.projection(self.table(tokens) * self.rate)


class ContextualEmbedding(FactorisedEmbedding):
    """A factorised embedding plus the mean of the layers of a frozen ALBERT.

    Args:
        albert: A model whose own embedding table has a row for each source symbol.
        start: The symbol that stands for ``[CLS]``.
    """

    def __init__(
        self, albert: "PreTrainedModel", width: int, padding_idx: int, rate: float, start: int
    ) -> None:
        config = albert.config
        super().__init__(config.vocab_size, config.embedding_size, width, padding_idx, rate)
        self.albert = albert.requires_grad_(False)
        self.start = start
        self.states_projection = _orthogonal_projection(config.hidden_size, width)

    def forward(self, tokens: Tensor) -> Tensor:
        with_start = functional.pad(tokens, (1, 0), value=self.start)
        is_token = with_start != self.padding_idx
        lengths = _window_lengths(is_token.sum(dim=1), self.albert.config.max_position_embeddings)
        embedded = self.albert.get_input_embeddings()(with_start[is_token])
        layers = run_encoder(self.albert, Packing(lengths, int(lengths.max())), embedded)
        states = self.states_projection(functional.normalize(torch.stack(layers).mean(dim=0), dim=1))
        context = states.new_zeros(*with_start.shape, states.size(1)).index_put((is_token,), states)
        return super().forward(tokens) + context[:, 1:]


def _orthogonal_projection(input_width: int, output_width: int) -> nn.Linear:
    projection = nn.Linear(input_width, output_width, bias=False)
    nn.init.orthogonal_(projection.weight, gain=max(input_width / output_width, 1) ** 0.5)
    return projection


def _window_lengths(lengths: Tensor, limit: int) -> Tensor:
    """Return the rows' lengths, with each row that is over the limit split into near-equal windows."""
    window_counts = (lengths + limit - 1) // limit
    rows = torch.repeat_interleave(window_counts)  # The row of each window.
    first_windows = window_counts.cumsum(0) - window_counts
    index_in_row = torch.arange(len(rows), device=rows.device) - first_windows[rows]
    return (lengths[rows] + index_in_row) // window_counts[rows]
