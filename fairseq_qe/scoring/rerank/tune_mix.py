"""Fitting the reranking mix to BLEU or chrF."""

import logging
from collections.abc import Collection, Iterable
from itertools import product

import numpy as np
from numpy.typing import NDArray

from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.metrics import Array
from fairseq_qe.evaluation.translation import METRICS, Metric
from fairseq_qe.scoring.rerank.features import FEATURES, Mix, tiers
from fairseq_qe.scoring.rerank.reranker import Ranking

logger = logging.getLogger(__name__)

# In degrees, between directions in the space of standardised features.
_STEP, _SMOOTHING = 5, 7


def tune_mix(rankings: Iterable[Ranking], by: str, metric: Metric, use: Collection[str] = FEATURES) -> Mix:
    """Only the weights' direction matters, so all directions are tried.

    A corpus score jumps about from one to the next. The best smoothed score holds better on new lines.
    """
    rows, tables, penalties = [], [], []
    for ranking in rankings:
        group = ranking.candidates
        features = Mix(by).features(group, ranking.qe_scores)
        # Against the first candidate, so that a feature that never differs is exactly zero.
        rows.append(features - features[0])
        tables.append(metric.statistics(group.texts, group.references))
        penalties.append(-1e9 * tiers(group))
    if not rows:
        raise InputError("there are no lines to tune on")
    sizes = np.array(list(map(len, rows)))
    starts = sizes.cumsum() - sizes
    features, statistics, penalty = map(np.concatenate, (rows, tables, penalties))
    # Not the standard deviation, which a few wild candidates would decide.
    scales = np.concatenate([abs(row - np.median(row, axis=0)) for row in rows]).mean(axis=0)
    used = (scales > 0) & [name in use for name in FEATURES]
    if not used.any():
        raise InputError(f"no source's candidates differ in {' or '.join(use)}, so there is nothing to tune")
    directions = _directions(used)
    weights = directions / np.where(used, scales, 1)
    # (sources, most candidates): a shorter row repeats its last.
    places = starts[:, None] + np.minimum(np.arange(sizes.max()), sizes[:, None] - 1)
    scores = np.array(
        [
            metric.score(
                statistics[starts + ((features * w).sum(axis=1) + penalty)[places].argmax(axis=1)].sum(axis=0)
            )
            for w in weights
        ]
    )
    nearness = np.exp((directions @ directions.T - 1) / np.radians(_SMOOTHING) ** 2)
    best = int((nearness @ scores / nearness.sum(axis=1)).argmax())
    first = metric.score(statistics[starts].sum(axis=0))
    logger.info(
        f"{METRICS[metric.name]}: {first:.2f} for the first candidates, {scores[best]:.2f} with the mix"
    )
    return Mix(by, *(weights[best] / abs(weights[best]).max()).round(6).tolist())


def _directions(used: NDArray[np.bool_]) -> Array:
    """Unit vectors in which quality and the model's score never count against a candidate."""
    a, b = np.radians(list(product(range(0, 91, _STEP), range(-90, 91, _STEP)))).T
    directions = np.column_stack([np.cos(a) * np.cos(b), np.sin(a) * np.cos(b), np.sin(b)]).round(9)
    return np.unique(directions[~directions[:, ~used].any(axis=1)] + 0.0, axis=0)
