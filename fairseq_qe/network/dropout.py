"""Dropout that is cheap on a CPU."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_LEVELS = 1 << 16


def dropout(x: Tensor, p: float) -> Tensor:
    """Apply dropout. On a CPU, ``p`` is rounded to a multiple of 2^-16.

    On a CPU torch draws a random number for each element, which costs as much as a layer's matrix products.
    This function gets the numbers for four elements from each 64-bit draw.
    """
    dropped_levels = round(p * _LEVELS)
    if not x.is_cpu or not 0 < dropped_levels < _LEVELS:
        return functional.dropout(x, p)
    draws = torch.empty((x.numel() + 3) // 4, dtype=torch.int64, device=x.device).random_(-(1 << 63), None)
    draws = draws.view(torch.int16)[: x.numel()].view(x.shape)
    keep = draws >= dropped_levels - _LEVELS // 2  # The draws are signed.
    scale = _LEVELS / (_LEVELS - dropped_levels)
    return x * keep.view(torch.uint8).to(x.dtype).mul_(scale)


class Dropout(nn.Module):
    """A replacement for torch's dropout layer that calls :func:`dropout`."""

    def __init__(self, p: float) -> None:
        super().__init__()
        self.p = p

    def forward(self, x: Tensor) -> Tensor:
        return dropout(x, self.p) if self.training and self.p > 0 else x
