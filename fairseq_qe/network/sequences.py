"""Operations on right-padded batches that respect each row's own length."""

import torch
from torch import Tensor


def length_mask(lengths: Tensor, size: int) -> Tensor:
    """Return a mask of shape (batch, size) that is true where a row has a token."""
    return torch.arange(size, device=lengths.device) < lengths[:, None]


def reverse(x: Tensor, lengths: Tensor) -> Tensor:
    """Reverse the first ``lengths[i]`` steps of row i of (batch, time, ...). Padding stays where it is."""
    steps = torch.arange(x.size(1), device=x.device)
    order = torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps)
    row_offsets = torch.arange(len(x), device=x.device)[:, None] * x.size(1)
    return x.flatten(0, 1).index_select(0, (row_offsets + order).flatten()).view(x.shape)


def append_eos(tokens: Tensor, lengths: Tensor, eos: int, pad: int) -> Tensor:
    """Return each row's tokens followed by ``eos`` and then by ``pad``: (batch, time + 1)."""
    tokens = torch.nn.functional.pad(tokens, (0, 1))
    tokens = tokens.masked_fill(~length_mask(lengths, tokens.size(1)), pad)
    return tokens.scatter(1, lengths[:, None], eos)
