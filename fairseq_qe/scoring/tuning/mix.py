"""Fitting the reranking mix to BLEU or chrF."""

import logging
from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import NDArray

from fairseq_qe.checkpoints.mix import Mix
from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.metrics import Array
from fairseq_qe.evaluation.translation import METRICS, Metric
from fairseq_qe.scoring.rerank.features import FEATURES, feature_table
from fairseq_qe.scoring.rerank.reranker import Ranking, qualities

logger = logging.getLogger(__name__)

# How far each round's directions lie from the centre of the round before, which has a length of 1.
_SPREADS = (1.0, 1.0, 0.6, 0.4, 0.25, 0.2)
_DIRECTIONS_IN_ROUND, _BEST_IN_ROUND = 240, 30
# What a tier costs a candidate: more than any features can make up for.
_TIER_PENALTY = 1e9
_MORE_IS_BETTER = np.array([feature.more_is_better for feature in FEATURES.values()])


def tune_mix(rankings: Iterable[Ranking], by: str, metric: Metric, use: Collection[str] = FEATURES) -> Mix:
    """The mix of the features in ``use`` whose choices have the best corpus score.

    It logs each feature's share: what that score loses if the mix is fitted without the feature.
    """
    lines = _TuningSet(rankings, by, metric, use)
    used = (lines.scales > 0) & [name in use for name in FEATURES]
    if not used.any():
        raise InputError(f"no source's candidates differ in {' or '.join(use)}, so there is nothing to tune")
    direction = _best_direction(lines, used)
    weights = direction / np.where(used, lines.scales, 1)
    weights = (weights / abs(weights).max()).round(6) + 0.0  # Adding zero turns -0.0 into 0.0.

    name, score = METRICS[metric.name], lines.score(direction)
    logger.info(f"{name}: {lines.first_score:.2f} for the first candidates, {score:.2f} with the mix")
    for column in np.flatnonzero(used):
        others = used & (np.arange(len(used)) != column)
        share = score - lines.score(_best_direction(lines, others) if others.any() else 0 * direction)
        logger.info(f"{list(FEATURES)[column]}: weight {weights[column]:.4g}, adds {share:+.2f} {name}")
    return Mix(by, dict(zip(FEATURES, weights.tolist(), strict=True)))


class _TuningSet:
    """All candidates' features and metric statistics.

    Attributes:
        scales: By how much each feature usually differs among one source's candidates.
        first_score: The corpus score of each source's first candidate.
    """

    def __init__(self, rankings: Iterable[Ranking], by: str, metric: Metric, use: Collection[str]) -> None:
        tables, statistics, tiers = [], [], []
        for ranking in rankings:
            group = ranking.candidates
            table = feature_table(group, qualities(ranking.estimates, by), use)
            # Against the first candidate, so that a feature that never differs is exactly zero.
            tables.append(table - table[0])
            statistics.append(metric.statistics(group.texts, group.references))
            tiers += ranking.tiers
        if not tables:
            raise InputError("there are no lines to tune on")
        # Not the standard deviation, which a few wild candidates would decide.
        self.scales = np.concatenate([abs(table - np.median(table, axis=0)) for table in tables]).mean(axis=0)
        self._features = np.concatenate(tables) / np.where(self.scales > 0, self.scales, 1)
        self._metric, self._statistics = metric, np.concatenate(statistics)
        self._penalties = _TIER_PENALTY * np.array(tiers)
        sizes = np.array(list(map(len, tables)))
        self._starts = sizes.cumsum() - sizes
        # Each source's rows: (sources, most candidates). A shorter list repeats its last.
        self._rows = self._starts[:, None] + np.minimum(np.arange(sizes.max()), sizes[:, None] - 1)
        self.first_score = metric.score(self._statistics[self._starts].sum(axis=0))

    def score(self, direction: Array) -> float:
        """The corpus score of the candidates that these weights of the scaled features choose."""
        scores = self._features @ direction - self._penalties
        chosen = self._starts + scores[self._rows].argmax(axis=1)
        return self._metric.score(self._statistics[chosen].sum(axis=0))


def _best_direction(lines: _TuningSet, used: NDArray[np.bool_]) -> Array:
    """Search by the cross-entropy method: draw directions around a centre, and move to the best ones' mean.

    A corpus score jumps about from one direction to the next, so a mean holds better on new lines than the
    single best does.
    """
    if used.sum() == 1:
        forward = used.astype(float)
        return forward if _MORE_IS_BETTER[used].all() else max(forward, -forward, key=lines.score)
    random, centre = np.random.default_rng(0), np.zeros(len(used))
    for spread in _SPREADS:
        steps = random.normal(size=(_DIRECTIONS_IN_ROUND, len(used))) * used / used.sum() ** 0.5
        directions = centre + spread * steps
        directions = np.where(_MORE_IS_BETTER, directions.clip(min=0), directions)
        directions = _of_length_one(directions[directions.any(axis=1)])
        scores = np.array(list(map(lines.score, directions)))
        is_best = scores >= np.sort(scores)[-_BEST_IN_ROUND]
        centre = _of_length_one(directions[is_best].mean(axis=0))
    return centre


def _of_length_one(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
