"""A recurrent encoder and decoder with additive attention (Bahdanau et al., 2015)."""

from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models import FairseqEncoder, FairseqIncrementalDecoder
from torch import Tensor, nn

from fairseq_qe.network.dropout import Dropout
from fairseq_qe.network.estimators.bigru import BiGRU

# As fairseq's Transformer has it: ``encoder_out`` is (time, batch, width), and its mask is (batch, time).
EncoderOutput = dict[str, list[Tensor]]
# What fairseq's generator keeps for a decoder from one step to the next.
IncrementalState = dict[str, dict[str, Tensor]]


def _embedding(dictionary: Dictionary, width: int) -> nn.Embedding:
    embedding = nn.Embedding(len(dictionary), width, dictionary.pad())
    with torch.no_grad():
        embedding.weight.mul_(0.3)
    return embedding


class GRUEncoder(FairseqEncoder):
    """A one-layer bidirectional GRU over the source."""

    def __init__(self, dictionary: Dictionary, embed_dim: int, hidden_dim: int, dropout: float) -> None:
        super().__init__(dictionary)
        self.embed_tokens = _embedding(dictionary, embed_dim)
        self.gru = BiGRU(embed_dim, hidden_dim, 1, dropout)
        self.width = 2 * hidden_dim

    def forward(self, src_tokens: Tensor, src_lengths: Tensor | None = None, **_: Any) -> EncoderOutput:
        """Encode sources, which may be padded on either side."""
        padding = src_tokens == self.dictionary.pad()
        # The GRU needs the padding on the right. Afterwards, each state moves back to its token's position.
        order = padding.byte().argsort(dim=1, stable=True)
        states = self.gru(self.embed_tokens(src_tokens.gather(1, order)), (~padding).sum(dim=1))
        states = states.gather(1, order.argsort(dim=1)[..., None].expand_as(states))
        return {"encoder_out": [states.transpose(0, 1)], "encoder_padding_mask": [padding]}

    def reorder_encoder_out(self, encoded: EncoderOutput, order: Tensor) -> EncoderOutput:
        return {
            "encoder_out": [encoded["encoder_out"][0].index_select(1, order)],
            "encoder_padding_mask": [encoded["encoder_padding_mask"][0].index_select(0, order)],
        }


class AttentionGRUDecoder(FairseqIncrementalDecoder):
    """A GRU decoder with additive attention.

    Each step attends to the source from its state and the previous token, and then reads that token with
    the context that it found. The readout is a maxout over the new state, the token and the context.
    """

    def __init__(
        self, dictionary: Dictionary, embed_dim: int, hidden_dim: int, readout_dim: int, dropout: float
    ) -> None:
        super().__init__(dictionary)
        self.embed_tokens = _embedding(dictionary, embed_dim)
        self.dropout = Dropout(dropout)
        self.first_state = nn.Linear(2 * hidden_dim, hidden_dim)
        self.key = nn.Linear(2 * hidden_dim, hidden_dim)
        self.query = nn.Linear(hidden_dim + embed_dim, hidden_dim, bias=False)
        self.energy = nn.Linear(hidden_dim, 1, bias=False)
        self.cell = nn.GRUCell(embed_dim + 2 * hidden_dim, hidden_dim)
        self.readout = nn.Linear(3 * hidden_dim + embed_dim, 2 * readout_dim)
        self.output_projection = nn.Linear(readout_dim, len(dictionary), bias=False)

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: EncoderOutput,
        incremental_state: IncrementalState | None = None,
        **_: Any,
    ) -> tuple[Tensor, dict[str, list[Tensor]]]:
        readouts, extra = self.extract_features(prev_output_tokens, encoder_out, incremental_state)
        return self.output_projection(readouts), extra

    def extract_features(
        self,
        prev_output_tokens: Tensor,
        encoder_out: EncoderOutput,
        incremental_state: IncrementalState | None = None,
        **_: Any,
    ) -> tuple[Tensor, dict[str, list[Tensor]]]:
        """Return the readouts, (batch, time, readout width), and the attention weights."""
        source = encoder_out["encoder_out"][0].transpose(0, 1).contiguous()
        padding = encoder_out["encoder_padding_mask"][0]
        cache = self.get_incremental_state(incremental_state, "cache")
        if cache:
            state, keys = cache["state"], cache["keys"]
            prev_output_tokens = prev_output_tokens[:, -1:]
        else:
            state = self._initial_state(source, padding)
            keys = self.key(source)
        embedded = self.dropout(self.embed_tokens(prev_output_tokens))
        states = []
        contexts = []
        attention = []
        for token in embedded.unbind(dim=1):
            query = self.query(torch.cat([state, token], dim=1))
            energies = self.energy((keys + query[:, None]).tanh())
            weights = energies.squeeze(2).masked_fill(padding, -torch.inf).softmax(dim=1)
            context = (weights[:, None] @ source).squeeze(1)
            state = self.cell(torch.cat([token, context], dim=1), state)
            states.append(state)
            contexts.append(context)
            attention.append(weights)
        self.set_incremental_state(incremental_state, "cache", {"state": state, "keys": keys})
        readouts = self._maxout(torch.stack(states, dim=1), embedded, torch.stack(contexts, dim=1))
        return readouts, {"attn": [torch.stack(attention, dim=1)]}

    def _initial_state(self, source: Tensor, padding: Tensor) -> Tensor:
        """Return the decoder's first state, which comes from the mean of the source's states."""
        is_token = ~padding
        weights = (is_token / is_token.sum(dim=1, keepdim=True)).to(source)
        mean = (weights[:, None] @ source).squeeze(1)
        return self.first_state(mean).tanh()

    def _maxout(self, states: Tensor, embedded: Tensor, contexts: Tensor) -> Tensor:
        candidates = self.readout(torch.cat([self.dropout(states), embedded, contexts], dim=2))
        first_half, second_half = candidates.chunk(2, dim=2)
        return self.dropout(torch.maximum(first_half, second_half))

    def reorder_incremental_state(self, incremental_state: IncrementalState, order: Tensor) -> None:
        cache = self.get_incremental_state(incremental_state, "cache")
        if cache:
            reordered = {name: values.index_select(0, order) for name, values in cache.items()}
            self.set_incremental_state(incremental_state, "cache", reordered)
