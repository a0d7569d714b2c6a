"""Running a Hugging Face encoder on a batch's tokens alone, without its padding.

The rows are joined into one. Only attention needs them apart, so it alone is replaced.
"""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from fairseq_qe.modules.attention import attend
from fairseq_qe.modules.sequences import length_mask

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


def packed_attention(
    module: nn.Module, *inputs: Any, packing: Packing, scaling: float | None = None, **_: Any
) -> tuple[Tensor, None]:
    """Query, key and value, each (1, heads, tokens, width), to (1, tokens, heads, width).

    It has no dropout, with which a CPU could not use the fused kernel.
    """
    parts = [x.squeeze(0).transpose(0, 1) for x in inputs[:3]]
    is_causal = getattr(module, "is_causal", False)
    if parts[0].is_cpu:  # There a call costs less than padding does.
        sizes, results = [rows * length for rows, length in packing.runs], []
        for shape, *run in zip(packing.runs, *(x.split(sizes) for x in parts), strict=True):
            query, key, value = (x.unflatten(0, shape).transpose(1, 2) for x in run)
            found = attend(query, key, value, None, scale=scaling, is_causal=is_causal)
            results.append(found.transpose(1, 2).flatten(0, 1))
        return torch.cat(results)[None], None
    query, key, value = (packing.unpack(x).transpose(1, 2) for x in parts)
    mask = packing.mask[:, None, None]
    if is_causal:
        mask = mask & torch.ones(mask.size(-1), mask.size(-1), dtype=torch.bool, device=mask.device).tril()
    found = attend(query, key, value, mask, scale=scaling)
    return packing.pack(found.transpose(1, 2))[None], None
