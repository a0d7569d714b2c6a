"""fairseq's Transformer encoder and decoder, with DLCL between the layers."""

from functools import partial
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models.transformer import TransformerConfig, TransformerDecoderBase, TransformerEncoderBase
from fairseq.modules import FairseqDropout, LayerNorm, MultiheadAttention
from torch import Tensor, nn

from fairseq_qe.network.attention import attend
from fairseq_qe.network.dropout import dropout
from fairseq_qe.plugin.translation.dlcl import LayerCombiner


class DLCLEncoder(TransformerEncoderBase):
    def __init__(self, cfg: TransformerConfig, dictionary: Dictionary, embed_tokens: nn.Embedding) -> None:
        super().__init__(cfg, dictionary, embed_tokens)
        # The stack poses as a single layer, so fairseq's own forward pass runs it.
        self.layers: nn.ModuleList = nn.ModuleList([_EncoderStack(self.layers, cfg.encoder.embed_dim)])
        self.num_layers = 1


class DLCLDecoder(TransformerDecoderBase):
    def __init__(self, cfg: TransformerConfig, dictionary: Dictionary, embed_tokens: nn.Embedding) -> None:
        super().__init__(cfg, dictionary, embed_tokens, no_encoder_attn=cfg.no_cross_attention)
        self.layers: nn.ModuleList = nn.ModuleList([_DecoderStack(self.layers, cfg.decoder.embed_dim)])
        self.num_layers = 1


class _Stack(nn.Module):
    """All the layers of an encoder or a decoder, joined by DLCL, behind the interface of a single layer."""

    def __init__(self, layers: nn.ModuleList, width: int) -> None:
        super().__init__()
        self.layers = layers
        self.combiner = LayerCombiner(len(layers), partial(LayerNorm, width))

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        """Do nothing. fairseq calls this on every layer, to rename the weights of its early releases."""


class _EncoderStack(_Stack):
    def forward(self, x: Tensor, **kwargs: Any) -> Tensor:
        return self.combiner(x, [partial(layer, **kwargs) for layer in self.layers])


class _DecoderStack(_Stack):
    """DLCL sums each position separately, so incremental decoding needs no cache beyond the layers' own."""

    def forward(
        self, x: Tensor, *args: Any, need_attn: bool, need_head_weights: bool, **kwargs: Any
    ) -> tuple[Tensor, Tensor | None, None]:
        attention = None

        def run(layer: nn.Module, x: Tensor) -> Tensor:
            nonlocal attention
            # Alignments come from the last layer, and nothing reads them in training.
            wanted = need_attn and layer is self.layers[-1] and not self.training
            x, attention, _ = layer(x, *args, need_attn=wanted, need_head_weights=wanted, **kwargs)
            return x

        x = self.combiner(x, [partial(run, layer) for layer in self.layers])
        return x, attention, None


class _FastDropout(FairseqDropout):
    """fairseq's dropout layer, with our implementation that is faster on a CPU."""

    def forward(self, x: Tensor, inplace: bool = False) -> Tensor:
        if self.p > 0 and (self.training or self.apply_during_inference):
            return dropout(x, self.p)
        return x


class _FastAttention(MultiheadAttention):
    """Attention with a faster path for whole sequences. Incremental decoding and alignments use fairseq's."""

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        attn_mask: Tensor | None = None,
        **kwargs: Any,
    ) -> tuple[Tensor, Tensor | None]:
        if kwargs.get("incremental_state") is not None or kwargs.get("need_weights", True):
            return super().forward(query, key, value, key_padding_mask, attn_mask=attn_mask, **kwargs)
        q = self._split_heads(self.q_proj(query))
        k = self._split_heads(self.k_proj(key))
        v = self._split_heads(self.v_proj(value))
        mask = None if attn_mask is None else attn_mask.to(q.dtype)
        if key_padding_mask is not None:
            mask = torch.where(key_padding_mask[:, None, None], -torch.inf, 0.0 if mask is None else mask)
            mask = mask.to(q.dtype)
        if q.is_cpu and q.requires_grad and q.dtype != torch.float32:
            # The fused kernel's backward pass is slow in half precision on a CPU.
            scores = (q * self.scaling) @ k.transpose(-1, -2)
            if mask is not None:
                scores = scores + mask
            context = self.dropout_module(scores.softmax(dim=-1)) @ v
        else:
            has_dropout = self.training or self.dropout_module.apply_during_inference
            context = attend(q, k, v, mask, dropout_p=self.dropout_module.p if has_dropout else 0.0)
        return self.out_proj(context.permute(2, 0, 1, 3).flatten(2)), None

    def _split_heads(self, x: Tensor) -> Tensor:
        """Reshape (time, batch, width) to (batch, heads, time, width of a head)."""
        return x.unflatten(-1, (self.num_heads, -1)).permute(1, 2, 0, 3)


def _future_mask(x: Tensor) -> Tensor:
    """Return a new causal mask. fairseq caches its own in the decoder, where threads would overwrite it."""
    return x.new_full((len(x), len(x)), -torch.inf).triu_(1)


def speed_up(model: nn.Module) -> None:
    """Give a fairseq Transformer the faster dropout and attention. Its weights keep their names."""
    for module in model.modules():
        if type(module) is FairseqDropout:
            module.__class__ = _FastDropout
        elif type(module) is MultiheadAttention and module.bias_k is None and not module.add_zero_attn:
            module.__class__ = _FastAttention
        elif isinstance(module, TransformerDecoderBase):
            module.buffered_future_mask = _future_mask
