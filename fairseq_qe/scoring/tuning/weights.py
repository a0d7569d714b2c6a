"""Fitting an ensemble's weights and thresholds to a labelled set."""

import logging
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from fairseq_qe.errors import InputError
from fairseq_qe.evaluation import metrics
from fairseq_qe.evaluation.metrics import Array
from fairseq_qe.formats.estimate import WordPair
from fairseq_qe.formats.wmt_layout import LabelledLine
from fairseq_qe.io.chunks import in_text_chunks
from fairseq_qe.outputs import OUTPUTS, is_score
from fairseq_qe.scoring.backend import WordedLine
from fairseq_qe.scoring.ensemble import Ensemble
from fairseq_qe.text.languages import LanguagePair

logger = logging.getLogger(__name__)

# Just enough for members that agree to share their weight.
_RIDGE = 1e-4


def tune_weights(given: Ensemble, pair: LanguagePair, lines: Iterable[LabelledLine], name: str) -> Ensemble:
    """The ensemble with the weights and thresholds that suit the lines best. ``name`` is the data set's.

    An output without labels stays as it is. A reranking mix would no longer fit, and is dropped.
    """
    equal = Ensemble.join(
        list(map(Ensemble.of, given.members)), [dict.fromkeys(OUTPUTS, 1.0)] * len(given.members)
    )
    thresholds = dict(given.thresholds_for(pair))
    tuned = replace(given, weights=dict(given.weights), thresholds=thresholds, pair_thresholds={}, mix=None)
    for output, table in _collect(equal, lines, name).items():
        gold, predictions = table[:, 0], table[:, 1:]
        members = predictions.shape[1]
        choices = [np.full(members, 1 / members), fit_shares(predictions, gold), *np.eye(members)]
        judged = [_judge(output, predictions @ shares, gold) for shares in choices]
        best = int(np.argmax([round(value, 9) for value, _ in judged]))
        shares = zip(equal.weights[output], choices[best].tolist(), strict=True)
        tuned.weights[output] = {member: share for member, share in shares if share > 0}
        if not is_score(output):
            tuned.thresholds[output] = judged[best][1]
        logger.info(
            f"{output}: {'Pearson' if is_score(output) else 'MCC'} {judged[0][0]:.4f} with equal weights, "
            f"{judged[best][0]:.4f} with {' '.join(f'{share:.2f}' for share in choices[best])}"
        )
    return tuned


def fit_shares(predictions: Array, gold: Array) -> Array:
    """The weights, of 0 or more and adding up to 1, whose mean of (items, members) correlates best."""
    centred, members = predictions - predictions.mean(axis=0), predictions.shape[1]
    ridge = np.sqrt(_RIDGE * (centred**2).sum() / members) * np.eye(members)
    weights, _ = nnls(np.vstack([centred, ridge]), np.concatenate([gold - gold.mean(), np.zeros(members)]))
    return weights / weights.sum() if weights.sum() > 0 else np.full(members, 1 / members)


def _judge(output: str, predicted: Array, gold: Array) -> tuple[float, float]:
    """The Pearson of a score and 0, or the best MCC of tags and its threshold."""
    if is_score(output):
        return float(
            metrics.score_metrics(metrics.score_statistics(predicted, gold).sum(axis=0))["pearson"]
        ), 0.0
    histogram = metrics.tag_histogram(predicted, gold)
    threshold = metrics.best_threshold(histogram)
    return float(metrics.tag_metrics(metrics.counts_at(histogram, threshold))["mcc"]), threshold


def _collect(ensemble: Ensemble, lines: Iterable[LabelledLine], name: str) -> dict[str, Array]:
    """For each output that has labels: (items, 1 + members), the label and then the predictions."""
    rows: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for chunk in in_text_chunks(lines, lambda line: map(" ".join, (line.src or [], line.mt or []))):
        outputs = [
            output for output in ensemble.weights if output in chunk[0].scores or output in chunk[0].tags
        ]
        if not outputs:
            raise InputError(f"{name}: has no labels for {', '.join(ensemble.weights)}")
        for line, predictions in zip(
            chunk, ensemble.predict(list(map(_as_cut, chunk)), outputs), strict=True
        ):
            for output, values in predictions.items():
                labels = line.scores[output] if is_score(output) else line.tags[output]
                rows[output].extend(np.column_stack([labels, *values]).flat)
    if not rows:
        raise InputError(f"{name}: has no lines")
    return {
        output: np.array(values).reshape(-1, 1 + len(ensemble.weights[output]))
        for output, values in rows.items()
        if values
    }


def _as_cut(line: LabelledLine) -> WordedLine:
    words = WordPair(line.src or [], line.mt or [])
    return WordedLine((" ".join(words.src), " ".join(words.mt)), words, line.is_tokenized)
