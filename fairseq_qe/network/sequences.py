"""Operations on right-padded batches that respect each row's own length."""

import torch
from torch import Tensor


def length_mask(lengths: Tensor, size: int) -> Tensor:
    """(batch, size), true where a row has a token."""
    return torch.arange(size, device=lengths.device) < lengths[:, None]


def reverse(x: Tensor, lengths: Tensor) -> Tensor:
    """Reverse the first ``lengths[i]`` steps of row i of (batch, time, ...). Padding stays where it is."""
    steps = torch.arange(x.size(1), device=x.device)
    order = torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps)
    rows = torch.arange(len(x), device=x.device)[:, None] * x.size(1)
    return x.flatten(0, 1).index_select(0, (rows + order).flatten()).view(x.shape)


def with_end(tokens: Tensor, lengths: Tensor, end: int, pad: int) -> Tensor:
    """(batch, time + 1): each row's tokens, then ``end``, then ``pad``."""
    tokens = torch.nn.functional.pad(tokens, (0, 1))
    return tokens.masked_fill(~length_mask(lengths, tokens.size(1)), pad).scatter(1, lengths[:, None], end)
