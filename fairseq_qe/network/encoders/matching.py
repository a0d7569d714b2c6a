"""Token matching: how well each subword is answered by some subword of the other side.

An encoder that was trained on translations gives a word and its translation like states, even when it reads
each side alone. A changed number, an antonym or an added "not" then has no good match.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_qe.network.precision import no_autocast

# Cosines are divided by this before the softmax that aligns the two sides.
_TEMPERATURE = 0.04
# Lower than any cosine.
_NO_MATCH = -2.0
_MEASURES = 10


class MatchedSide(NamedTuple):
    """One side of some lines. ``states`` are (rows, length, width); the others are (rows, length)."""

    states: Tensor
    ids: Tensor
    is_subword: Tensor


class TokenMatching(nn.Module):
    """Turns each subword's match on the other side into a vector of ``width`` numbers."""

    def __init__(self, state_width: int, width: int) -> None:
        super().__init__()
        self.measures = nn.Parameter(torch.randn(_MEASURES, width) / _MEASURES**0.5)
        self.differences = nn.Linear(2 * state_width, width, bias=False)

    def forward(self, mt: MatchedSide, src: MatchedSide) -> tuple[Tensor, Tensor]:
        """Return the vectors of the translation and of the source, each (rows, length, width)."""
        mt, src = [
            side._replace(states=functional.normalize(side.states.float(), dim=-1)) for side in (mt, src)
        ]
        with no_autocast(mt.states):
            cosines = mt.states @ src.states.mT
            cosines = cosines.masked_fill(~(mt.is_subword[:, :, None] & src.is_subword[:, None]), _NO_MATCH)
            compared = [_compare(mt, src, cosines), _compare(src, mt, cosines.mT)]
            measured = [measures @ self.measures.float() for measures, _ in compared]
        mt_vectors, src_vectors = [
            vectors + self.differences(differences.to(self.measures))
            for vectors, (_, differences) in zip(measured, compared, strict=True)
        ]
        return mt_vectors, src_vectors


def _compare(side: MatchedSide, other: MatchedSide, cosines: Tensor) -> tuple[Tensor, Tensor]:
    """Return some measures of each subword's match, and how its state differs from its match's.

    All are scaled to a spread of about 1. They are zero for control tokens, padding and empty sides.
    """
    chosen = (cosines / _TEMPERATURE).softmax(dim=2)
    chosen_by = (cosines / _TEMPERATURE).softmax(dim=1) * other.is_subword[:, None]
    best = cosines.amax(dim=2)
    own_mean = _mean(best, side.is_subword)
    places = chosen @ torch.arange(cosines.size(2), device=cosines.device, dtype=cosines.dtype)
    jumps = functional.pad((places * side.is_subword).diff(dim=1), (1, 0))
    lengths = [part.is_subword.sum(dim=1, keepdim=True) + 1 for part in (side, other)]
    is_copied = ((side.ids[:, :, None] == other.ids[:, None]) & other.is_subword[:, None]).any(dim=2)
    centres = [(part.states * part.is_subword[..., None]).sum(dim=1) for part in (side, other)]
    measures: list[Tensor] = [
        6 * (best - 0.7),
        8 * (best - own_mean),
        3 * ((chosen * chosen_by).sum(dim=2) - 0.4),
        1.5 * (chosen_by.sum(dim=2).clamp(max=3) - 1),
        2 * is_copied.float(),
        (jumps / 4).tanh(),
        (jumps.abs() / 8).tanh(),
        8 * (_mean(cosines.amax(dim=1), other.is_subword) - 0.7),
        2 * (lengths[0] / lengths[1]).log(),
        6 * (functional.cosine_similarity(centres[0], centres[1], dim=-1)[:, None] - 0.8),
    ]
    matches = chosen @ other.states
    width = side.states.size(-1)
    differences = torch.cat([width**0.5 * (side.states - matches), width / 2 * side.states * matches], dim=-1)
    counts = (side.is_subword & other.is_subword.any(dim=1, keepdim=True))[..., None]
    return torch.stack(torch.broadcast_tensors(*measures), dim=-1) * counts, differences * counts


def _mean(values: Tensor, mask: Tensor) -> Tensor:
    return (values * mask).sum(dim=1, keepdim=True) / mask.sum(dim=1, keepdim=True).clamp(min=1)
