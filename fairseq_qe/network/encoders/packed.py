"""Running a Hugging Face encoder on a batch's tokens alone, without its padding.

The rows are joined into one. Only attention needs them apart, so it alone is replaced.
"""

from functools import cached_property
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_qe.network.attention import attend
from fairseq_qe.network.precision import no_autocast
from fairseq_qe.network.sequences import length_mask

# These take their attention from transformers' registry, and know positions only by ``position_ids``.
PACKED_TYPES = ("albert", "bert", "camembert", "electra", "gpt2", "roberta", "xlm-roberta")
PACKED_ATTENTION = "fairseq_qe_packed"


class Packing:
    """Converts between padded tensors, (rows, length, ...), and packed ones, (tokens, ...).

    Attributes:
        mask: (rows, length), true where a row has a token.
        positions: (tokens,), each token's position in its row.
    """

    def __init__(self, lengths: Tensor, size: int) -> None:
        self.mask = length_mask(lengths, size)
        self._pack_indices = self.mask.flatten().nonzero().squeeze(1)
        self._unpack_indices = self.mask.flatten().cumsum(0) - 1
        self.positions = self._pack_indices % size

    @cached_property
    def equal_length_runs(self) -> list[tuple[int, int]]:
        """The number of rows and their length, for each run of consecutive rows that are equally long."""
        lengths, rows = self.mask.sum(dim=1).unique_consecutive(return_counts=True)
        return list(zip(rows.tolist(), lengths.tolist(), strict=True))

    @cached_property
    def _row_bounds(self) -> Tensor:
        """Where each row starts among the packed tokens, and where the last one ends."""
        return functional.pad(self.mask.sum(dim=1).cumsum(0), (1, 0)).int()

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self._pack_indices)

    def unpack(self, packed: Tensor) -> Tensor:
        """Return the padded form, in which a row's padding repeats its last token."""
        return packed.index_select(0, self._unpack_indices).unflatten(0, self.mask.shape)

    def attend(
        self, query: Tensor, key: Tensor, value: Tensor, scale: float | None = None, is_causal: bool = False
    ) -> Tensor:
        """Compute attention within each row. The query, key, value and result are (tokens, heads, width).

        It has no dropout, with which a CPU could not use the fused kernel.
        """
        if query.is_cpu and query.dtype == torch.bfloat16 and (query.requires_grad or value.requires_grad):
            with no_autocast(query):  # A CPU's backward pass is three times as fast in fp32.
                return self.attend(query.float(), key.float(), value.float(), scale, is_causal).to(
                    query.dtype
                )
        if query.is_cpu:  # On a CPU, an extra call costs less than padding does.
            return self._attend_run_by_run(query, key, value, scale, is_causal)
        if _has_flash_kernel(query) and not is_causal:
            from torch.nn.attention.varlen import varlen_attn  # It takes a second to import.

            bounds, longest = self._row_bounds, self.mask.size(1)
            return cast(Tensor, varlen_attn(query, key, value, bounds, bounds, longest, longest, scale=scale))
        query = self.unpack(query).transpose(1, 2)
        key = self.unpack(key).transpose(1, 2)
        value = self.unpack(value).transpose(1, 2)
        mask = self.mask[:, None, None]
        if is_causal:
            length = mask.size(-1)
            mask = mask & torch.ones(length, length, dtype=torch.bool, device=mask.device).tril()
        return self.pack(attend(query, key, value, mask, scale=scale).transpose(1, 2))

    def _attend_run_by_run(
        self, query: Tensor, key: Tensor, value: Tensor, scale: float | None, is_causal: bool
    ) -> Tensor:
        """Compute attention with one call for each run of equally long rows, which needs no padding."""
        shapes = self.equal_length_runs
        sizes = [rows * length for rows, length in shapes]
        runs = zip(shapes, query.split(sizes), key.split(sizes), value.split(sizes), strict=True)
        contexts = []
        for shape, run_query, run_key, run_value in runs:
            context = attend(
                run_query.unflatten(0, shape).transpose(1, 2),
                run_key.unflatten(0, shape).transpose(1, 2),
                run_value.unflatten(0, shape).transpose(1, 2),
                mask=None,
                scale=scale,
                is_causal=is_causal,
            )
            contexts.append(context.transpose(1, 2).flatten(0, 1))
        return torch.cat(contexts)


def _has_flash_kernel(query: Tensor) -> bool:
    """Whether FlashAttention, which needs no padding, takes this GPU, this type and this width."""
    is_suitable = query.is_cuda and query.element_size() == 2 and query.size(-1) in (32, 64)
    return is_suitable and torch.cuda.get_device_capability(query.device) >= (8, 0)


def packed_attention(
    module: nn.Module, *inputs: Tensor, packing: Packing, scaling: float | None = None, **_: Any
) -> tuple[Tensor, None]:
    """Compute :meth:`Packing.attend` in the form that transformers' attention registry expects.

    The first three inputs are the query, key and value, each (1, heads, tokens, width). The result is
    (1, tokens, heads, width).
    """
    query, key, value = [x.squeeze(0).transpose(0, 1) for x in inputs[:3]]
    context = packing.attend(query, key, value, scale=scaling, is_causal=getattr(module, "is_causal", False))
    return context[None], None
