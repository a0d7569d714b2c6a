"""What is known about a candidate, as numbers that a reranking mix can weigh."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

import fastchrf
import numpy as np

from fairseq_qe.checkpoints.mix import Mix
from fairseq_qe.evaluation.metrics import Array
from fairseq_qe.formats.candidates import Candidates
from fairseq_qe.outputs import OUTPUTS, Scale
from fairseq_qe.text.normalisation import composed

# Without tuning, a point of chrF counts for this many hundredths of a QE score's range.
_CONSENSUS_WEIGHT = 1.0
_Z_SCORE_RANGE = 4.0


class Feature(NamedTuple):
    """One number for each candidate of a source.

    Attributes:
        compute: From the candidates and their QE scores, signed so that higher is better, to the numbers.
        default_weight: Its weight in a mix that does not name it.
        more_is_better: Tuning never lets it count against a candidate.
    """

    compute: Callable[[Candidates, Sequence[float]], Sequence[float]]
    default_weight: float = 0.0
    more_is_better: bool = True


def _quality(candidates: Candidates, qualities: Sequence[float]) -> Sequence[float]:
    return qualities


def _model_score(candidates: Candidates, qualities: Sequence[float]) -> Sequence[float]:
    """The translation model's own score, as on fairseq's ``H-`` lines."""
    return candidates.model_scores or [0.0] * len(candidates.texts)


def _length(candidates: Candidates, qualities: Sequence[float]) -> Sequence[float]:
    """The logarithm of one more than the characters, not counting whitespace."""
    return [math.log1p(len("".join(composed(text).split()))) for text in candidates.texts]


def _consensus(candidates: Candidates, qualities: Sequence[float]) -> Sequence[float]:
    """Its chrF against the candidates' mean n-gram counts, from 0 to 100.

    That is minimum Bayes risk in linear time (Vamvas and Sennrich, 2024).
    """
    texts = [list(map(composed, candidates.texts))]
    return list(fastchrf.aggregate_chrf(texts, texts)[0])


def _log_prob(name: str, candidates: Candidates, qualities: Sequence[float]) -> Sequence[float]:
    return (candidates.log_probs or {}).get(name) or [0.0] * len(candidates.texts)


LOG_PROBS = ("l2r", "r2l", "reverse")
MODEL_SCORE, CONSENSUS = "model_score", "consensus"
FEATURES = {
    "quality": Feature(_quality, default_weight=1.0),
    MODEL_SCORE: Feature(_model_score),
    "length": Feature(_length, more_is_better=False),
    CONSENSUS: Feature(_consensus),
    **{name: Feature(partial(_log_prob, name)) for name in LOG_PROBS},
}


def feature_table(
    candidates: Candidates, qualities: Sequence[float], used: Collection[str] = FEATURES
) -> Array:
    """Every feature of every candidate: (candidates, features). One that is not used is left at zero."""
    table = np.zeros((len(candidates.texts), len(FEATURES)))
    for column, (name, feature) in enumerate(FEATURES.items()):
        if name in used:
            table[:, column] = feature.compute(candidates, qualities)
    return table


def consensus_mix(by: str) -> Mix:
    """The mix of a QE score and the consensus that needs no tuning."""
    output = OUTPUTS[by]
    score_range = output.top if output.scale is Scale.SHARE else _Z_SCORE_RANGE
    return Mix(by, {CONSENSUS: _CONSENSUS_WEIGHT * score_range / 100})


def weight_in(mix: Mix, name: str) -> float:
    return mix.weights.get(name, FEATURES[name].default_weight)


def mixed_scores(mix: Mix, table: Array) -> Array:
    """Each candidate's weighted sum of features."""
    # Not a matrix product, whose rounding could part equal candidates.
    return (table * [weight_in(mix, name) for name in FEATURES]).sum(axis=1)
