"""BERT's family as a trained model needs it: on packed tokens, and without transformers.

Importing transformers' models takes longer than all else in scoring a few lines. Training uses them, and so
do the other families. The parameters have their names.
"""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_qe.network.encoders.adapters import linear_of
from fairseq_qe.network.encoders.packed import Packing

_ROBERTAS = ("camembert", "roberta", "xlm-roberta")


def is_plain_bert(settings: Mapping[str, Any]) -> bool:
    """Whether :class:`PackedBert` can run the model that has this ``config.json``."""
    in_family = settings["model_type"] in ("bert", "electra", *_ROBERTAS)
    return in_family and settings["hidden_act"] == "gelu" and not settings.get("is_decoder")


class PackedBert(nn.Module):
    """A BERT whose weights are left empty, to be loaded from a file."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__()
        self.config = config = SimpleNamespace(**settings)
        self.embeddings = _Embeddings(config)
        narrow, wide = self.get_input_embeddings().embedding_dim, config.hidden_size
        self.embeddings_project = nn.Identity() if narrow == wide else _linear(narrow, wide)
        layers = nn.ModuleList(_Layer(config) for _ in range(config.num_hidden_layers))
        self.encoder: Any = nn.ModuleDict({"layer": layers})

    @property
    def base_model(self) -> "PackedBert":
        return self

    def get_input_embeddings(self) -> nn.Embedding:
        return self.embeddings.word_embeddings

    def forward(self, packing: Packing, embedded: Tensor, types: Tensor | None) -> list[Tensor]:
        """Word embeddings to each layer's states: all are (tokens, width)."""
        states = [self.embeddings_project(self.embeddings(embedded, packing.positions, types))]
        for layer in self.encoder.layer:
            states.append(layer(states[-1], packing))
        return states[1:]

    @torch.no_grad()
    def fuse(self) -> None:
        """Make each layer's query, key and value in one product, so that their input is converted once."""
        for layer in self.encoder.layer:
            parts = list(layer.attention.self.values())
            weight, bias = (
                torch.cat([part.weight for part in parts]),
                torch.cat([part.bias for part in parts]),
            )
            layer.attention.self = nn.ModuleDict({"all": linear_of(weight, bias).requires_grad_(False)})


def _linear(inputs: int, outputs: int) -> nn.Linear:
    return linear_of(torch.empty(outputs, inputs), torch.empty(outputs))


class _Embeddings(nn.Module):
    def __init__(self, config: Any) -> None:
        super().__init__()
        width = config.embedding_size if config.model_type == "electra" else config.hidden_size
        sizes = config.vocab_size, config.max_position_embeddings, config.type_vocab_size
        self.word_embeddings, self.position_embeddings, self.token_type_embeddings = (
            nn.Embedding.from_pretrained(torch.empty(size, width), freeze=False) for size in sizes
        )
        self.LayerNorm = nn.LayerNorm(width, config.layer_norm_eps)
        self.padding_idx = config.pad_token_id if config.model_type in _ROBERTAS else -1

    def forward(self, embedded: Tensor, positions: Tensor, types: Tensor | None) -> Tensor:
        x = embedded + (
            self.token_type_embeddings.weight[0] if types is None else self.token_type_embeddings(types)
        )
        return self.LayerNorm(x + self.position_embeddings(positions + self.padding_idx + 1))


class _Layer(nn.Module):
    def __init__(self, config: Any) -> None:
        super().__init__()
        width, inner, self.heads = config.hidden_size, config.intermediate_size, config.num_attention_heads
        inputs = nn.ModuleDict({name: _linear(width, width) for name in ("query", "key", "value")})
        self.attention: Any = nn.ModuleDict({"self": inputs, "output": _Residual(config, width)})
        self.intermediate: Any = nn.ModuleDict({"dense": _linear(width, inner)})
        self.output = _Residual(config, inner)

    def forward(self, x: Tensor, packing: Packing) -> Tensor:
        products = [
            linear(x).unflatten(1, (-1, self.heads, x.size(1) // self.heads))
            for linear in self.attention.self.values()
        ]
        query, key, value = (part for product in products for part in product.unbind(1))
        x = self.attention.output(packing.attend(query, key, value).flatten(1), x)
        return self.output(functional.gelu(self.intermediate.dense(x)), x)


class _Residual(nn.Module):
    def __init__(self, config: Any, inner: int) -> None:
        super().__init__()
        self.dense = _linear(inner, config.hidden_size)
        self.LayerNorm = nn.LayerNorm(config.hidden_size, config.layer_norm_eps)

    def forward(self, x: Tensor, residual: Tensor) -> Tensor:
        return self.LayerNorm(self.dense(x) + residual)
