"""Source embeddings in ALBERT's shape, for a translation model."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_qe.network.encoders.hub_encoder import run_encoder
from fairseq_qe.network.encoders.packed import Packing


class FactorisedEmbedding(nn.Module):
    """A narrow table, and a projection to the model's width that starts orthogonal.

    Rows start at length 1, so the result has the deviation ``width ** -0.5`` that fairseq expects.

    Args:
        rate: The table is stored divided by this. Adam's steps do not grow with it, so it learns at this
            share of the learning rate, with any implementation of Adam.
    """

    def __init__(self, symbols: int, table_width: int, width: int, padding_idx: int, rate: float) -> None:
        super().__init__()
        self.embedding_dim, self.padding_idx, self.rate = width, padding_idx, rate
        self.table = nn.Embedding(symbols, table_width, padding_idx)
        self.projection = _projection(table_width, width)
        self.fill(self.table.weight, torch.arange(symbols))

    @torch.no_grad()
    def fill(self, rows: Tensor, places: Tensor) -> None:
        """Put ``rows`` at these places, without their common part and at the table's scale."""
        rows = rows - rows.mean(dim=0)
        self.table.weight[places] = rows / rows.square().sum(dim=1).mean().sqrt().clamp(min=1e-12) / self.rate
        self.table.weight[self.padding_idx] = 0

    def forward(self, tokens: Tensor) -> Tensor:
        return self.projection(self.table(tokens) * self.rate)


class ContextualEmbedding(FactorisedEmbedding):
    """Adds the mean of the layers of a frozen ALBERT, which has a row for each source symbol.

    Args:
        start: The symbol that stands for ``[CLS]``.
    """

    def __init__(self, albert: Any, width: int, padding_idx: int, rate: float, start: int) -> None:
        config = albert.config
        super().__init__(config.vocab_size, config.embedding_size, width, padding_idx, rate)
        self.albert, self.start = albert.requires_grad_(False), start
        self.states_projection = _projection(config.hidden_size, width)

    def forward(self, tokens: Tensor) -> Tensor:
        framed = functional.pad(tokens, (1, 0), value=self.start)
        real = framed != self.padding_idx
        lengths = _windows(real.sum(dim=1), self.albert.config.max_position_embeddings)
        embedded = self.albert.get_input_embeddings()(framed[real])
        layers = run_encoder(self.albert, Packing(lengths, int(lengths.max())), embedded)
        states = self.states_projection(functional.normalize(torch.stack(layers).mean(dim=0), dim=1))
        context = states.new_zeros(*framed.shape, states.size(1)).index_put((real,), states)
        return super().forward(tokens) + context[:, 1:]


def _projection(narrow: int, wide: int) -> nn.Linear:
    projection = nn.Linear(narrow, wide, bias=False)
    nn.init.orthogonal_(projection.weight, gain=max(narrow / wide, 1) ** 0.5)
    return projection


def _windows(lengths: Tensor, limit: int) -> Tensor:
    """The lengths of the rows, with each that is over the limit cut into near-equal parts."""
    parts = (lengths + limit - 1) // limit
    rows = torch.repeat_interleave(parts)
    places = torch.arange(len(rows), device=rows.device) - (parts.cumsum(0) - parts)[rows]
    return (lengths[rows] + places) // parts[rows]
