"""Ranking MT systems that translated the same lines."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fairseq_qe.evaluation.metrics import Array
from fairseq_qe.evaluation.significance import gain, interval, resampled_sums


def compare_systems(
    statistics: Array, measure: Callable[[Array], float], lower_is_better: bool = False
) -> list[dict[str, Any]]:
    """Each system's score, interval and rank, and its paired difference from the first.

    Args:
        statistics: (lines, systems, k)
        measure: From k sums over lines to a score.
    """
    scores = list(map(measure, statistics.sum(axis=0)))
    samples = [np.array(list(map(measure, sums))) for sums in resampled_sums(list(statistics.swapaxes(0, 1)))]
    results: list[dict[str, Any]] = []
    for score, sample in zip(scores, samples, strict=True):
        better = sum(other < score if lower_is_better else other > score for other in scores)
        result = {"score": score, "interval": interval(sample), "rank": better + 1}
        results.append(
            result | {"difference": gain(score - scores[0], sample - samples[0])} if results else result
        )
    return results
