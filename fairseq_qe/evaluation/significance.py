"""The paired bootstrap, on statistics that add up over lines."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairseq_qe.evaluation.metrics import Array

RESAMPLES, SEED = 1000, 12345
# How many weights are held at once.
_BLOCK = 1 << 21


def resampled_sums(tables: Sequence[Array], resamples: int = RESAMPLES, seed: int = SEED) -> list[Array]:
    """For each (lines, k) table, its (resamples, k) sums over lines drawn with replacement.

    All tables get the same draws, which depend only on the seed and the number of lines.
    """
    lines, random = len(tables[0]), np.random.default_rng(seed)
    joined, blocks = np.hstack(tables), []
    step = max(_BLOCK // lines, 1)
    for start in range(0, resamples, step):
        draws = (random.integers(lines, size=lines) for _ in range(min(step, resamples - start)))
        blocks.append(np.array([np.bincount(draw, minlength=lines) for draw in draws], np.float64) @ joined)
    return np.hsplit(np.vstack(blocks), np.cumsum([table.shape[1] for table in tables[:-1]], dtype=int))


def interval(samples: Array) -> list[float]:
    """The range of the middle 95%."""
    return [float(end) for end in np.percentile(samples, [2.5, 97.5])]


def gain(value: float, samples: Array) -> dict[str, Any]:
    """A difference, with its interval and two-sided p, from its values in paired resamples."""
    against = int(min((samples <= 0).sum(), (samples >= 0).sum()))
    return {
        "gain": value,
        "interval": interval(samples),
        "p": min(2 * (against + 1) / (len(samples) + 1), 1.0),
    }
