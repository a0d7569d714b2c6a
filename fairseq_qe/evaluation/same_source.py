"""How often a score prefers the better of two translations of one source.

Length and the source's difficulty give most of a pooled correlation. They give nothing here.
"""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from fairseq_qe.evaluation.metrics import Array


def lines_by_source(sources: Sequence[Hashable]) -> list[list[int]]:
    """Return the line numbers of each distinct source, in order of its first line."""
    lines: dict[Hashable, list[int]] = {}
    for number, source in enumerate(sources):
        lines.setdefault(source, []).append(number)
    return list(lines.values())


def same_source_statistics(
    sources: Sequence[Hashable],
    translations: Sequence[str],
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
        # Entry (i, j) compares translation i with translation j.
        is_pair = (truth[lines, None] - truth[lines] > margin) & (texts[lines, None] != texts[lines])
        credit = (np.sign(scores[lines, None] - scores[lines]) + 1) / 2
        rows.append((credit[is_pair].sum(), is_pair.sum()))
    return np.array(rows, np.float64).reshape(-1, 2)


def same_source_accuracy(sums: Array) -> Array:
    """Return the accuracy from (..., 2) sums of :func:`same_source_statistics`. With no pair it is 0.5."""
    right, pairs = np.moveaxis(sums, -1, 0)
    return np.divide(right, pairs, out=np.full_like(right, 0.5), where=pairs > 0)
