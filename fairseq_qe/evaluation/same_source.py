"""How often a score prefers the better of two translations of one source.

Length and the source's difficulty give most of a pooled correlation. They give nothing here.
"""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from fairseq_qe.evaluation.metrics import Array

# Of one source's lines, so many are compared with the others at once, which bounds the memory.
_LINES_AT_ONCE = 256


def lines_by_source(sources: Sequence[Hashable]) -> list[list[int]]:
    """Return the line numbers of each distinct source, in order of its first line."""
    lines: dict[Hashable, list[int]] = {}
    for number, source in enumerate(sources):
        lines.setdefault(source, []).append(number)
    return list(lines.values())


def same_source_statistics(
    sources: Sequence[Hashable],
    translations: Sequence[Hashable],
    predicted: ArrayLike,
    gold: ArrayLike,
    margin: float = 0.0,
) -> Array:
    """Return how many pairs are ordered rightly, and how many there are, as (distinct sources, 2).

    A pair is two different translations whose gold scores differ by more than ``margin``. A tie in the
    prediction counts half. Both scores must run the same way, so negate a penalty beside a quality.
    The rows are in the order of :func:`lines_by_source`.
    """
    scores, truth = np.asarray(predicted, np.float64), np.asarray(gold, np.float64)
    texts = np.array(translations, dtype=object)
    if not len(sources) == len(texts) == len(scores) == len(truth):
        raise ValueError("sources, translations and both scores must be equally many")
    rows = []
    for lines in lines_by_source(sources):
        right = pairs = 0.0
        for start in range(0, len(lines), _LINES_AT_ONCE):
            some = lines[start : start + _LINES_AT_ONCE]
            is_pair = (truth[some, None] - truth[lines] > margin) & (texts[some, None] != texts[lines])
            credit = (np.sign(scores[some, None] - scores[lines]) + 1) / 2
            right, pairs = right + credit[is_pair].sum(), pairs + is_pair.sum()
        rows.append((right, pairs))
    return np.array(rows, np.float64).reshape(-1, 2)


def same_source_accuracy(sums: Array) -> Array:
    """Return the accuracy from (..., 2) sums of :func:`same_source_statistics`. With no pair it is 0.5."""
    right, pairs = np.moveaxis(sums, -1, 0)
    return np.divide(right, pairs, out=np.full_like(right, 0.5), where=pairs > 0)
