"""Which cases a small model may decide alone, and which are too close for it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fairseq_qe.outputs import OUTPUTS, Scale

# How far the small model's score may be from the main one's: as a share of the range, and as a z-score.
_SHARE_MARGIN, _Z_MARGIN = 0.1, 0.3
# This share of a corpus, on either side of where it is cut, is judged again.
_NEAR_CUT = 0.08
_LONGEST_SHORTLIST = 3


def margin(by: str) -> float:
    output = OUTPUTS[by]
    return _SHARE_MARGIN * output.top if output.scale is Scale.SHARE else _Z_MARGIN


def is_near_threshold(line_merit: float, by: str, threshold: float) -> bool:
    return abs(line_merit - OUTPUTS[by].goodness(threshold)) < margin(by)


def near_cut(merits: NDArray[np.float32], is_kept: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each line, whether it is among the worst of those that are kept, or the best of the others."""
    order = np.argsort(-merits, kind="stable")
    cut, reach = int(is_kept.sum()), int(np.ceil(_NEAR_CUT * len(merits)))
    is_near = np.zeros(len(merits), bool)
    is_near[order[max(cut - reach, 0) : cut + reach]] = True
    return is_near


def shortlist(order: Sequence[int], scores: Sequence[float], tiers: Sequence[int], by: str) -> list[int]:
    """The first few candidates, if they are too close to call. With a clear winner there are none."""
    best = order[0]
    close = [
        index
        for index in order[:_LONGEST_SHORTLIST]
        if tiers[index] == tiers[best] and scores[best] - scores[index] < margin(by)
    ]
    return close if len(close) > 1 else []
