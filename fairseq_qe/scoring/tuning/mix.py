"""Fitting the reranking mix to BLEU or chrF."""

import logging
from collections.abc import Collection, Iterable
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from fairseq_qe.checkpoints.mix import Mix
from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.metrics import Array
from fairseq_qe.evaluation.translation import METRICS, Metric
from fairseq_qe.scoring.rerank.features import FEATURES, feature_table
from fairseq_qe.scoring.rerank.reranker import Ranking, qualities

logger = logging.getLogger(__name__)

# In degrees, between directions in the space of standardised features: the finest step that gives few enough.
_STEPS, _MOST_DIRECTIONS = (5, 10, 15, 30, 45), 5000
# The scores are smoothed over this many steps.
_SMOOTHING = 1.4
# What a tier costs a candidate: more than any features can make up for.
_TIER_PENALTY = 1e9


def tune_mix(rankings: Iterable[Ranking], by: str, metric: Metric, use: Collection[str] = FEATURES) -> Mix:
    """The mix of the features in ``use`` whose choices have the best corpus score.

    Only the weights' direction matters, so all directions are tried. A corpus score jumps about from one to
    the next, so the best is taken after smoothing, which holds better on new lines.
    """
    feature_tables, statistics_tables, tiers = [], [], []
    for ranking in rankings:
        group = ranking.candidates
        table = feature_table(group, qualities(ranking.estimates, by), use)
        # Against the first candidate, so that a feature that never differs is exactly zero.
        feature_tables.append(table - table[0])
        statistics_tables.append(metric.statistics(group.texts, group.references))
        tiers += ranking.tiers
    if not feature_tables:
        raise InputError("there are no lines to tune on")
    features, statistics = np.concatenate(feature_tables), np.concatenate(statistics_tables)
    penalties = _TIER_PENALTY * np.array(tiers)
    # Not the standard deviation, which a few wild candidates would decide.
    scales = np.concatenate([abs(table - np.median(table, axis=0)) for table in feature_tables]).mean(axis=0)
    used = (scales > 0) & [name in use for name in FEATURES]
    if not used.any():
        raise InputError(f"no source's candidates differ in {' or '.join(use)}, so there is nothing to tune")

    sizes = np.array(list(map(len, feature_tables)))
    starts = sizes.cumsum() - sizes
    # Each source's rows in ``features``: (sources, most candidates). A shorter list repeats its last.
    rows = starts[:, None] + np.minimum(np.arange(sizes.max()), sizes[:, None] - 1)

    def corpus_score(weights: Array) -> float:
        scores = (features * weights).sum(axis=1) - penalties
        return metric.score(statistics[starts + scores[rows].argmax(axis=1)].sum(axis=0))

    step = next(step for step in _STEPS if (1 + 180 / step) ** (used.sum() - 1) <= _MOST_DIRECTIONS)
    directions = _directions(used, step)
    all_weights = directions / np.where(used, scales, 1)
    corpus_scores = np.array(list(map(corpus_score, all_weights)))
    nearness = np.exp((directions @ directions.T - 1) / np.radians(_SMOOTHING * step) ** 2)
    best = int((nearness @ corpus_scores / nearness.sum(axis=1)).argmax())
    first = metric.score(statistics[starts].sum(axis=0))
    logger.info(
        f"{METRICS[metric.name]}: {first:.2f} for the first candidates, "
        f"{corpus_scores[best]:.2f} with the mix"
    )
    weights = (all_weights[best] / abs(all_weights[best]).max()).round(6).tolist()
    return Mix(by, dict(zip(FEATURES, weights, strict=True)))


def _directions(used: NDArray[np.bool_], step: int) -> Array:
    """Unit vectors over the features, ``step`` degrees apart, that are zero in each one that is not used."""
    features = list(compress(FEATURES.values(), used))
    directions = np.array([[1.0]] if features[0].more_is_better else [[1.0], [-1.0]])
    for feature in features[1:]:
        angles = np.radians(np.arange(0 if feature.more_is_better else -90, 91, step))
        turned = [
            np.column_stack([directions * np.cos(x), np.full(len(directions), np.sin(x))]) for x in angles
        ]
        directions = np.concatenate(turned)
    directions = np.unique(directions.round(9) + 0.0, axis=0)  # Adding zero turns -0.0 into 0.0.
    return directions @ np.eye(len(FEATURES))[used]
