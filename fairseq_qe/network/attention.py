"""Fused attention."""

from contextlib import nullcontext
from typing import Any

from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

_WITHOUT_CUDNN = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any) -> Tensor:
    """Compute scaled dot-product attention with any kernel but cuDNN's.

    cuDNN builds its kernel anew for each shape, and so for nearly every batch.
    """
    with sdpa_kernel(_WITHOUT_CUDNN) if query.is_cuda else nullcontext():
        return functional.scaled_dot_product_attention(query, key, value, mask, **options)
