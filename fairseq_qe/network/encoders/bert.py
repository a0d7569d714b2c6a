"""A forward pass for trained models of BERT's family, on packed tokens and without transformers.

Importing transformers' models takes longer than everything else in scoring a few lines. Training still uses
transformers, and so do the other families. The parameters here have the same names as in transformers.
"""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_qe.network.encoders.adapters import linear_from_weights
from fairseq_qe.network.encoders.packed import Packing

_ROBERTA_TYPES = ("camembert", "roberta", "xlm-roberta")


def is_plain_bert(settings: Mapping[str, Any]) -> bool:
    """Return whether :class:`PackedBert` can run the model that has this ``config.json``."""
    in_family = settings["model_type"] in ("bert", "electra", *_ROBERTA_TYPES)
    return in_family and settings["hidden_act"] == "gelu" and not settings.get("is_decoder")


class PackedBert(nn.Module):
    """A BERT whose weights are left empty, to be loaded from a file."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__()
        config = SimpleNamespace(**settings)
        self.config = config
        self.embeddings = _Embeddings(config)
        embedding_width = self.get_input_embeddings().embedding_dim
        if embedding_width == config.hidden_size:
            self.embeddings_project: nn.Module = nn.Identity()
        else:
            self.embeddings_project = _empty_linear(embedding_width, config.hidden_size)
        layers = nn.ModuleList(_Layer(config) for _ in range(config.num_hidden_layers))
        self.encoder: Any = nn.ModuleDict({"layer": layers})

    @property
    def base_model(self) -> "PackedBert":
        return self

    def get_input_embeddings(self) -> nn.Embedding:
        return self.embeddings.word_embeddings

    def forward(self, packing: Packing, embedded: Tensor, types: Tensor | None) -> list[Tensor]:
        """Return each layer's states for these word embeddings. All are (tokens, width)."""
        states = [self.embed(packing, embedded, types)]
        for layer in self.encoder.layer:
            states.append(layer(states[-1], packing))
        return states[1:]

    def embed(self, packing: Packing, embedded: Tensor, types: Tensor | None = None) -> Tensor:
        """Return the first layer's input for these word embeddings."""
        return self.embeddings_project(self.embeddings(embedded, packing.positions, types))


def _empty_linear(input_width: int, output_width: int) -> nn.Linear:
    return linear_from_weights(torch.empty(output_width, input_width), torch.empty(output_width))


def _empty_embedding(rows: int, width: int) -> nn.Embedding:
    return nn.Embedding.from_pretrained(torch.empty(rows, width), freeze=False)


class _Embeddings(nn.Module):
    """Adds position and token type embeddings to the word embeddings, and normalises the sum."""

    def __init__(self, config: SimpleNamespace) -> None:
        super().__init__()
        width = config.embedding_size if config.model_type == "electra" else config.hidden_size
        self.word_embeddings = _empty_embedding(config.vocab_size, width)
        self.position_embeddings = _empty_embedding(config.max_position_embeddings, width)
        self.token_type_embeddings = _empty_embedding(config.type_vocab_size, width)
        self.LayerNorm = nn.LayerNorm(width, config.layer_norm_eps)
        self.padding_idx = config.pad_token_id if config.model_type in _ROBERTA_TYPES else -1

    def forward(self, embedded: Tensor, positions: Tensor, types: Tensor | None) -> Tensor:
        if types is None:
            x = embedded + self.token_type_embeddings.weight[0]
        else:
            x = embedded + self.token_type_embeddings(types)
        return self.LayerNorm(x + self.position_embeddings(positions + self.padding_idx + 1))


class _Layer(nn.Module):
    """One Transformer layer: self-attention, and then a feed-forward network."""

    def __init__(self, config: SimpleNamespace) -> None:
        super().__init__()
        width = config.hidden_size
        self.heads = config.num_attention_heads
        projections = nn.ModuleDict({name: _empty_linear(width, width) for name in ("query", "key", "value")})
        self.attention: Any = nn.ModuleDict({"self": projections, "output": _Residual(config, width)})
        self.intermediate: Any = nn.ModuleDict({"dense": _empty_linear(width, config.intermediate_size)})
        self.output = _Residual(config, config.intermediate_size)

    def forward(self, x: Tensor, packing: Packing) -> Tensor:
        head_width = x.size(1) // self.heads
        projected: list[Tensor] = []
        # There are three projections, or after ``fuse`` a single one that gives all three results.
        for projection in self.attention.self.values():
            projected.extend(projection(x).unflatten(1, (-1, self.heads, head_width)).unbind(1))
        query, key, value = projected
        x = self.attention.output(packing.attend(query, key, value).flatten(1), x)
        return self.output(functional.gelu(self.intermediate.dense(x)), x)

    @torch.no_grad()
    def fuse(self) -> None:
        """Merge the query, key and value projections, so that their input is converted only once."""
        projections = list(self.attention.self.values())
        weight = torch.cat([projection.weight for projection in projections])
        bias = torch.cat([projection.bias for projection in projections])
        self.attention.self = nn.ModuleDict({"all": linear_from_weights(weight, bias).requires_grad_(False)})


class _Residual(nn.Module):
    """Projects a sublayer's result to the model's width, adds the sublayer's input, and normalises."""

    def __init__(self, config: SimpleNamespace, input_width: int) -> None:
        super().__init__()
        self.dense = _empty_linear(input_width, config.hidden_size)
        self.LayerNorm = nn.LayerNorm(config.hidden_size, config.layer_norm_eps)

    def forward(self, x: Tensor, residual: Tensor) -> Tensor:
        return self.LayerNorm(self.dense(x) + residual)
