"""Running a Hugging Face encoder on a batch's tokens alone, without its padding.

The rows are joined into one. Only attention needs them apart, so it alone is replaced.
"""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from fairseq_qe.network.attention import attend
from fairseq_qe.network.sequences import length_mask

# These take their attention from transformers' registry, and know positions only by ``position_ids``.
PACKED_TYPES = ("albert", "bert", "camembert", "electra", "gpt2", "roberta", "xlm-roberta")
PACKED_ATTENTION = "fairseq_qe_packed"


class Packing:
    """Converts between (rows, length, ...) and (tokens, ...)."""

    def __init__(self, lengths: Tensor, size: int) -> None:
        self.mask = length_mask(lengths, size)
        self._places = self.mask.flatten().nonzero().squeeze(1)
        self._tokens = self.mask.flatten().cumsum(0) - 1
        self.positions = self._places % size

    @cached_property
    def runs(self) -> list[tuple[int, int]]:
        """Each run of rows of one length, as (rows, length)."""
        lengths, rows = self.mask.sum(dim=1).unique_consecutive(return_counts=True)
        return list(zip(rows.tolist(), lengths.tolist(), strict=True))

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self._places)

    def unpack(self, packed: Tensor) -> Tensor:
        """A row's padding repeats its last token."""
        return packed.index_select(0, self._tokens).unflatten(0, self.mask.shape)

    def attend(self, *parts: Tensor, scale: float | None = None, is_causal: bool = False) -> Tensor:
        """Attention within each row. The query, key, value and result are (tokens, heads, width).

        It has no dropout, with which a CPU could not use the fused kernel.
        """
        if parts[0].is_cpu:  # There a call costs less than padding does.
            sizes, results = [rows * length for rows, length in self.runs], []
            for shape, *run in zip(self.runs, *(x.split(sizes) for x in parts), strict=True):
                query, key, value = (x.unflatten(0, shape).transpose(1, 2) for x in run)
                found = attend(query, key, value, None, scale=scale, is_causal=is_causal)
                results.append(found.transpose(1, 2).flatten(0, 1))
            return torch.cat(results)
        query, key, value = (self.unpack(x).transpose(1, 2) for x in parts)
        mask = self.mask[:, None, None]
        if is_causal:
            mask = (
                mask & torch.ones(mask.size(-1), mask.size(-1), dtype=torch.bool, device=mask.device).tril()
            )
        return self.pack(attend(query, key, value, mask, scale=scale).transpose(1, 2))


def packed_attention(
    module: nn.Module, *inputs: Any, packing: Packing, scaling: float | None = None, **_: Any
) -> tuple[Tensor, None]:
    """For transformers: its three inputs, each (1, heads, tokens, width), to (1, tokens, heads, width)."""
    parts = [x.squeeze(0).transpose(0, 1) for x in inputs[:3]]
    return packing.attend(*parts, scale=scaling, is_causal=getattr(module, "is_causal", False))[None], None
