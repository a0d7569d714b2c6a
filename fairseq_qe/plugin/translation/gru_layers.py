"""A recurrent encoder and decoder with additive attention (Bahdanau et al., 2015)."""

from typing import Any

import torch
from fairseq.models import FairseqEncoder, FairseqIncrementalDecoder
from torch import Tensor, nn

from fairseq_qe.network.dropout import Dropout
from fairseq_qe.network.estimators.bigru import BiGRU

# As fairseq's Transformer has it: ``encoder_out`` is (time, batch, width), and its mask is (batch, time).
Encoded = dict[str, list[Tensor]]


def _embedding(dictionary: Any, width: int) -> nn.Embedding:
    embedding = nn.Embedding(len(dictionary), width, dictionary.pad())
    with torch.no_grad():
        embedding.weight.mul_(0.3)
    return embedding


class GRUEncoder(FairseqEncoder):
    def __init__(self, dictionary: Any, embed_dim: int, hidden_dim: int, dropout: float) -> None:
        super().__init__(dictionary)
        self.embed_tokens = _embedding(dictionary, embed_dim)
        self.gru, self.width = BiGRU(embed_dim, hidden_dim, 1, dropout), 2 * hidden_dim

    def forward(self, src_tokens: Tensor, src_lengths: Tensor | None = None, **_: Any) -> Encoded:
        """The padding may be on either side."""
        padding = src_tokens == self.dictionary.pad()
        order = padding.byte().argsort(dim=1, stable=True)
        states = self.gru(self.embed_tokens(src_tokens.gather(1, order)), (~padding).sum(dim=1))
        states = states.gather(1, order.argsort(dim=1)[..., None].expand_as(states))
        return {"encoder_out": [states.transpose(0, 1)], "encoder_padding_mask": [padding]}

    def reorder_encoder_out(self, encoded: Encoded, order: Tensor) -> Encoded:
        return {
            "encoder_out": [encoded["encoder_out"][0].index_select(1, order)],
            "encoder_padding_mask": [encoded["encoder_padding_mask"][0].index_select(0, order)],
        }


class AttentionGRUDecoder(FairseqIncrementalDecoder):
    """Each step attends from its state and the last token, and reads that token with what it found.

    The readout is a maxout over the new state, the token and the context.
    """

    def __init__(
        self, dictionary: Any, embed_dim: int, hidden_dim: int, readout_dim: int, dropout: float
    ) -> None:
        super().__init__(dictionary)
        self.embed_tokens, self.dropout = _embedding(dictionary, embed_dim), Dropout(dropout)
        self.first_state = nn.Linear(2 * hidden_dim, hidden_dim)
        self.key = nn.Linear(2 * hidden_dim, hidden_dim)
        self.query = nn.Linear(hidden_dim + embed_dim, hidden_dim, bias=False)
        self.energy = nn.Linear(hidden_dim, 1, bias=False)
        self.cell = nn.GRUCell(embed_dim + 2 * hidden_dim, hidden_dim)
        self.readout = nn.Linear(3 * hidden_dim + embed_dim, 2 * readout_dim)
        self.output_projection = nn.Linear(readout_dim, len(dictionary), bias=False)

    def forward(
        self, prev_output_tokens: Tensor, encoder_out: Encoded, incremental_state: Any = None, **_: Any
    ) -> tuple[Tensor, dict[str, Any]]:
        readouts, extra = self.extract_features(prev_output_tokens, encoder_out, incremental_state)
        return self.output_projection(readouts), extra

    def extract_features(
        self, prev_output_tokens: Tensor, encoder_out: Encoded, incremental_state: Any = None, **_: Any
    ) -> tuple[Tensor, dict[str, Any]]:
        """(batch, time, readout width), and the attention's weights."""
        source, padding = encoder_out["encoder_out"][0], encoder_out["encoder_padding_mask"][0]
        source = source.transpose(0, 1).contiguous()
        if kept := self.get_incremental_state(incremental_state, "kept"):
            state, keys, prev_output_tokens = kept["state"], kept["keys"], prev_output_tokens[:, -1:]
        else:
            mean = (~padding / (~padding).sum(dim=1, keepdim=True)).to(source)[:, None] @ source
            state, keys = self.first_state(mean.squeeze(1)).tanh(), self.key(source)
        embedded, steps = self.dropout(self.embed_tokens(prev_output_tokens)), []
        for token in embedded.unbind(dim=1):
            energies = self.energy((keys + self.query(torch.cat([state, token], dim=1))[:, None]).tanh())
            weights = energies.squeeze(2).masked_fill(padding, -torch.inf).softmax(dim=1)
            context = (weights[:, None] @ source).squeeze(1)
            state = self.cell(torch.cat([token, context], dim=1), state)
            steps.append((state, context, weights))
        self.set_incremental_state(incremental_state, "kept", {"state": state, "keys": keys})
        states, contexts, attention = (torch.stack(column, dim=1) for column in zip(*steps, strict=True))
        pieces = self.readout(torch.cat([self.dropout(states), embedded, contexts], dim=2))
        return self.dropout(torch.maximum(*pieces.chunk(2, dim=2))), {"attn": [attention]}

    def reorder_incremental_state(self, incremental_state: Any, order: Tensor) -> None:
        if kept := self.get_incremental_state(incremental_state, "kept"):
            reordered = {name: x.index_select(0, order) for name, x in kept.items()}
            self.set_incremental_state(incremental_state, "kept", reordered)
