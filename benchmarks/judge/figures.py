"""Figures as functions of the lines' weights, so that one bootstrap serves them all."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.judge.predictions import Line
from fairseq_qe.evaluation.metrics import Array, ranks, score_metrics, score_statistics
from fairseq_qe.evaluation.same_source import lines_by_source, same_source_accuracy, same_source_statistics
from fairseq_qe.evaluation.significance import RESAMPLES, SEED, interval

# From how often each line's source was drawn, to a value. It is NaN if no line bears on it.
Figure = Callable[[Array], float]


def share(hits: ArrayLike, among: ArrayLike = True) -> Figure:
    """The share of hits among the chosen lines."""
    values = np.asarray(hits, np.float64)
    chosen = np.asarray(among, np.float64)
    return lambda weights: _divide((weights * chosen * values).sum(), (weights * chosen).sum())


def spearman(predicted: ArrayLike, gold: ArrayLike) -> Figure:
    statistics = score_statistics(ranks(predicted), ranks(gold))
    return lambda weights: float(score_metrics(weights @ statistics)["pearson"])


def same_source(lines: Sequence[Line], predicted: ArrayLike, gold: ArrayLike, margin: float) -> Figure:
    sources = [line.source for line in lines]
    statistics = same_source_statistics(
        sources, [line.translation for line in lines], predicted, gold, margin
    )
    firsts = [numbers[0] for numbers in lines_by_source(sources)]
    return lambda weights: float(same_source_accuracy(weights[firsts] @ statistics))


def auc(scores: ArrayLike, is_right: ArrayLike, among: ArrayLike = True) -> Figure:
    """How often a right line scores above a wrong one, whatever their sources. A tie counts half."""
    levels = np.unique(np.asarray(scores), return_inverse=True)[1]
    right, chosen = np.asarray(is_right, bool), np.asarray(among, bool)

    def figure(weights: Array) -> float:
        rights = np.bincount(levels, weights * (right & chosen))
        wrongs = np.bincount(levels, weights * (~right & chosen))
        return _divide(rights @ (wrongs.cumsum() - wrongs / 2), rights.sum() * wrongs.sum())

    return figure


def lowest(figures: Sequence[Figure]) -> Figure:
    return lambda weights: float(np.nanmin([figure(weights) for figure in figures]))


def difference_interval(lines: Sequence[Line], first: Figure, second: Figure) -> list[float]:
    """The 95% interval of the first figure minus the second, over sources drawn with replacement."""
    numbers: dict[str, int] = {}
    source_of_line = np.array([numbers.setdefault(line.source, len(numbers)) for line in lines])
    random, count = np.random.default_rng(SEED), len(numbers)
    differences = np.empty(RESAMPLES)
    for resample in range(RESAMPLES):
        draws = np.bincount(random.integers(count, size=count), minlength=count)
        weights = draws[source_of_line].astype(np.float64)
        differences[resample] = first(weights) - second(weights)
    defined = differences[~np.isnan(differences)]
    return interval(defined) if len(defined) else [np.nan, np.nan]


def _divide(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan
