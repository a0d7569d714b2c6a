"""The paired bootstrap, on statistics that add up over lines."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairseq_qe.evaluation.metrics import Array

RESAMPLES = 1000
SEED = 12345
# How many weights are held at once.
_BLOCK = 1 << 21


def resampled_sums(tables: Sequence[Array], resamples: int = RESAMPLES, seed: int = SEED) -> list[Array]:
    """Return, for each (lines, k) table, its (resamples, k) sums over lines drawn with replacement.

    All tables get the same draws, which depend only on the seed and the number of lines.
    """
    lines = len(tables[0])
    random = np.random.default_rng(seed)
    joined = np.hstack(tables)
    resamples_per_block = max(_BLOCK // lines, 1)
    blocks = []
    for start in range(0, resamples, resamples_per_block):
        # A line's weight in a resample is how often it was drawn.
        weights = np.empty((min(resamples_per_block, resamples - start), lines), np.float64)
        for row in weights:
            row[:] = np.bincount(random.integers(lines, size=lines), minlength=lines)
        blocks.append(weights @ joined)
    table_ends = np.cumsum([table.shape[1] for table in tables[:-1]], dtype=int)
    return np.hsplit(np.vstack(blocks), table_ends)


def interval(samples: Array) -> list[float]:
    """Return the range of the middle 95% of the samples."""
    return [float(end) for end in np.percentile(samples, [2.5, 97.5])]


def gain(value: float, samples: Array) -> dict[str, Any]:
    """Return a difference with its interval and two-sided p, given its values in paired resamples."""
    smaller_tail = min(np.count_nonzero(samples <= 0), np.count_nonzero(samples >= 0))
    return {
        "gain": value,
        "interval": interval(samples),
        "p": min(2 * (int(smaller_tail) + 1) / (len(samples) + 1), 1.0),
    }
