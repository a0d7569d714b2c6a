"""Ranking MT systems that translated the same lines."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fairseq_qe.evaluation.metrics import Array
from fairseq_qe.evaluation.significance import gain, interval, resampled_sums


def compare_systems(
    statistics: Array, measure: Callable[[Array], float], lower_is_better: bool = False
) -> list[dict[str, Any]]:
    """Return each system's score, interval and rank, and its paired difference from the first system.

    Args:
        statistics: (lines, systems, k)
        measure: A function that turns the k sums over lines into a score.
    """
    scores = [measure(sums) for sums in statistics.sum(axis=0)]
    tables = list(statistics.swapaxes(0, 1))
    samples = []
    for system_sums in resampled_sums(tables):
        samples.append(np.array([measure(sums) for sums in system_sums]))
    results = []
    for index, (score, sample) in enumerate(zip(scores, samples, strict=True)):
        if lower_is_better:
            better_scores = [other for other in scores if other < score]
        else:
            better_scores = [other for other in scores if other > score]
        result: dict[str, Any] = {
            "score": score,
            "interval": interval(sample),
            "rank": len(better_scores) + 1,
        }
        if index > 0:
            result["difference"] = gain(score - scores[0], sample - samples[0])
        results.append(result)
    return results
