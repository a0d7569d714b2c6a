"""Which lines of a corpus to keep."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fairseq_qe.checks.rules import BLANK, LANGUAGE
from fairseq_qe.formats.estimate import Estimate
from fairseq_qe.outputs import OUTPUTS

_WORST = -1e30


def merit(estimate: Estimate, by: str, blank_is_worst: bool) -> float:
    """How much a line deserves to be kept: its score, signed so that higher is better.

    A line in another language has minus infinity.
    """
    if estimate.has_finding(LANGUAGE):
        return -math.inf
    if blank_is_worst and estimate.has_finding(BLANK):
        return _WORST
    return OUTPUTS[by].goodness(estimate.scores[by])


def reaches(line_merit: float, by: str, threshold: float) -> bool:
    """Whether a line is as good as the threshold, when its score is rounded as ``score`` prints it."""
    return round(line_merit, 6) >= OUTPUTS[by].goodness(threshold)


def best_share(merits: Iterable[float], share: float) -> NDArray[np.bool_]:
    """For each line, whether it is among that share with the most merit. Of equal lines, the earlier are.

    A line in another language never is, so fewer may be kept.
    """
    values = np.fromiter(merits, np.float32)
    keep = np.zeros(len(values), bool)
    keep[np.argsort(-values, kind="stable")[: int(share * len(values) + 0.5)]] = True
    return keep & np.isfinite(values)
