"""How a source's candidates are put in order."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fairseq_qe.checks.untranslated import untranslated
from fairseq_qe.evaluation.metrics import Array
from fairseq_qe.formats.candidates import Candidates
from fairseq_qe.formats.wmt_layout import WORSE

FEATURES = ("quality", "model_score", "length")


@dataclass(frozen=True)
class Mix:
    """The weights of a candidate's features. The highest sum wins.

    Attributes:
        by: The QE score that gives the quality: minus ``hter``, or ``da``.
        model_score: Of the translation model's score, as on fairseq's ``H-`` lines.
        length: Of the logarithm of one more than its characters, not counting whitespace.
    """

    by: str
    quality: float = 1.0
    model_score: float = 0.0
    length: float = 0.0

    def scores(self, candidates: Candidates, qe_scores: ArrayLike) -> Array:
        # Not a matrix product, whose rounding could part equal candidates.
        return (self.features(candidates, qe_scores) * [getattr(self, name) for name in FEATURES]).sum(axis=1)

    def features(self, candidates: Candidates, qe_scores: ArrayLike) -> Array:
        """(candidates, 3), in the order of ``FEATURES``."""
        lengths = [math.log1p(len("".join(text.split()))) for text in candidates.texts]
        model_scores = candidates.model_scores or [0.0] * len(lengths)
        return np.column_stack([-WORSE[self.by] * np.asarray(qe_scores, np.float64), model_scores, lengths])


def tiers(candidates: Candidates) -> NDArray[np.int64]:
    """Whatever the scores, 0 goes before 1, an untranslated sentence, and that before 2, a missing one."""
    empty = [bool(candidates.source.strip()) and not text.strip() for text in candidates.texts]
    return np.where(empty, 2, untranslated(candidates.source, candidates.texts))


def best_first(candidates: Candidates, scores: Array) -> list[int]:
    """Equals keep their order."""
    return [int(index) for index in np.lexsort([-scores, tiers(candidates)])]
