"""How well predicted error spans cover those that people marked, character by character."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fairseq_qe.evaluation.metrics import Array

# A start and an exclusive end, in code points.
CharacterRange = tuple[int, int]


def span_statistics(
    predicted: Iterable[Iterable[CharacterRange]], gold: Iterable[Iterable[CharacterRange]]
) -> Array:
    """Return how many characters are in both, predicted and gold, as (lines, 3), from each line's spans.

    A character counts once, however many spans hold it.
    """
    rows = []
    for predicted_spans, gold_spans in zip(predicted, gold, strict=True):
        found, marked = _characters(predicted_spans), _characters(gold_spans)
        rows.append((len(found & marked), len(found), len(marked)))
    return np.array(rows, np.float64).reshape(-1, 3)


def span_metrics(sums: Array) -> dict[str, Any]:
    """Return F1, precision and recall from (..., 3) sums of :func:`span_statistics`.

    A metric is 0 where it is undefined.
    """
    both, found, marked = np.moveaxis(sums, -1, 0)
    totals = {"f1": (found + marked) / 2, "precision": found, "recall": marked}
    return {
        name: np.divide(both, total, out=np.zeros_like(both), where=total > 0)
        for name, total in totals.items()
    }


def _characters(spans: Iterable[CharacterRange]) -> set[int]:
    return {offset for start, end in spans for offset in range(start, end)}
