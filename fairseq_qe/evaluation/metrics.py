"""WMT's metrics, from statistics that add up over lines. Validation and ``evaluate`` share them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

# Thresholds for BAD are tuned in steps of 1 / BINS.
BINS = 200
# Sums of squares lose this share of their value to rounding; a smaller variance is a constant.
_ROUNDING = 1e-10


def score_statistics(predicted: ArrayLike, gold: ArrayLike) -> Array:
    """Return the terms whose sums give :func:`score_metrics`, as (lines, 7).

    They are 1, x, y, xx, yy, xy and |x - y|, where x is predicted and y is gold.
    """
    x = np.asarray(predicted, np.float64)
    y = np.asarray(gold, np.float64)
    return np.stack([np.ones_like(x), x, y, x * x, y * y, x * y, abs(x - y)], axis=-1)


def score_metrics(sums: Array) -> dict[str, Any]:
    """Return Pearson, MAE and RMSE from (..., 7) sums of :func:`score_statistics`.

    A constant has a correlation of 0.
    """
    means = _ratio(sums, sums[..., :1])
    _, x, y, xx, yy, xy, absolute_error = np.moveaxis(means, -1, 0)
    covariance = xy - x * y
    pearson = _ratio(covariance, _standard_deviation(x, xx) * _standard_deviation(y, yy))
    return {
        "pearson": np.clip(pearson, -1, 1),
        "mae": absolute_error,
        "rmse": np.sqrt(np.maximum(xx + yy - 2 * xy, 0)),
    }


def _standard_deviation(mean: Array, mean_square: Array) -> Array:
    variance = mean_square - mean**2
    return np.sqrt(np.where(variance > _ROUNDING * mean_square, variance, 0))


def ranks(values: ArrayLike) -> Array:
    """Return ranks from 1, with ties sharing their mean. Spearman's correlation is Pearson's of the ranks."""
    _, tie_groups, group_sizes = np.unique(np.asarray(values), return_inverse=True, return_counts=True)
    mean_ranks = group_sizes.cumsum() - (group_sizes - 1) / 2
    return mean_ranks[tie_groups]


def tag_statistics(predicted: ArrayLike, gold: ArrayLike, lengths: ArrayLike) -> Array:
    """Return each line's counts for :func:`tag_metrics`, as (lines, 4).

    ``predicted`` and ``gold`` have all lines' tags end to end, with true for BAD.
    """
    sizes = np.asarray(lengths, np.int64)
    # Each tag's cell in the flattened result.
    cells = np.repeat(4 * np.arange(len(sizes)), sizes)
    cells += 2 * np.asarray(gold, np.int8) + np.asarray(predicted, np.int8)
    return np.bincount(cells, minlength=4 * len(sizes)).reshape(-1, 4).astype(np.float64)


def tag_metrics(counts: Array) -> dict[str, Any]:
    """Return MCC and F1 from (..., 4) counts of true OK, false BAD, false OK and true BAD.

    A metric is 0 where it is undefined.
    """
    tn, fp, fn, tp = np.moveaxis(np.asarray(counts, np.float64), -1, 0)
    f1_ok = _ratio(2 * tn, 2 * tn + fp + fn)
    f1_bad = _ratio(2 * tp, 2 * tp + fp + fn)
    mcc = _ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))
    return {"mcc": mcc, "f1_ok": f1_ok, "f1_bad": f1_bad, "f1_mult": f1_ok * f1_bad}


def tag_histogram(p_bad: ArrayLike, is_bad: ArrayLike) -> Array:
    """Return how many OK tags, and how many BAD ones, were given each probability: (2, BINS)."""
    edges = np.arange(1, BINS) / BINS
    bins = np.searchsorted(edges, np.asarray(p_bad, np.float64), side="right")
    cells = np.asarray(is_bad, np.int64) * BINS + bins
    return np.bincount(cells, minlength=2 * BINS).reshape(2, BINS).astype(np.float64)


def counts_at(histogram: Array, threshold: ArrayLike) -> Array:
    """Return the counts for :func:`tag_metrics` when a probability of ``threshold`` or more means BAD."""
    below = np.pad(histogram.cumsum(axis=1), ((0, 0), (1, 0)))
    all_ok, all_bad = below[:, -1]
    true_ok, false_ok = below[:, np.rint(np.asarray(threshold) * BINS).astype(int)]
    return np.stack([true_ok, all_ok - true_ok, false_ok, all_bad - false_ok], axis=-1)


def best_threshold(histogram: Array) -> float:
    """Return the threshold with the best MCC. Among equals, it is the one nearest to 0.5."""
    steps_from_middle = sorted(range(1, BINS), key=lambda step: abs(step - BINS / 2))
    thresholds = np.array(steps_from_middle) / BINS
    mcc = tag_metrics(counts_at(histogram, thresholds))["mcc"]
    return float(thresholds[mcc.argmax()])


def _ratio(numerator: Array, denominator: Array) -> Array:
    """Divide, and give 0 where the denominator is not above 0."""
    return np.where(denominator > 0, numerator / np.where(denominator > 0, denominator, 1), 0.0)
