"""Whether an adapted model is better than the original, and where its verdicts should fall."""

from collections.abc import Sequence

import numpy as np

from fairseq_qe.adapting.lessons import PostEdit
from fairseq_qe.evaluation.columns import Columns
from fairseq_qe.evaluation.results import Result, evaluate
from fairseq_qe.formats.estimate import Estimate
from fairseq_qe.formats.wmt_layout import LabelledLine
from fairseq_qe.outputs import HTER, MT_WORDS, QUALITY

# With fewer held-out lines, a gain could well be chance, whatever the bootstrap says.
ENOUGH_LINES = 20
# A two-sided p. It lets one in ten models pass that are no better.
_CHANCE = 0.2
# A line needed a reviewer, or was unusable, if so much of it was edited.
_EDITED = {"review": 0.2, "reject": 0.6}


def compare(held_out: Sequence[PostEdit], *models: Sequence[Estimate]) -> list[Result]:
    """Each model's metrics on the held-out lines. Quality is set against the share of kept words."""
    gold = (
        LabelledLine(
            scores={QUALITY.name: QUALITY.top * (1 - line.hter), HTER.name: line.hter},
            tags={MT_WORDS.name: line.tags.words},
        )
        for line in held_out
    )
    systems = [Columns.collect("predictions", map(_as_labels, estimates)) for estimates in models]
    return evaluate(systems, Columns.collect("post-edits", gold))


def is_better(result: Result, lines: int) -> bool:
    """Whether the later model of :func:`compare` predicts HTER better, by more than chance."""
    difference = result[HTER.name]["difference"]
    return bool(lines >= ENOUGH_LINES and difference["value"] > 0 and difference["p"] < _CHANCE)


def verdict_limits(held_out: Sequence[PostEdit], estimates: Sequence[Estimate]) -> dict[str, float]:
    """The qualities below which as many lines fall as were much edited, and as were mostly rewritten."""
    if len(held_out) < ENOUGH_LINES or QUALITY.name not in estimates[0].scores:
        return {}
    qualities = [0.0, *sorted(estimate.quality for estimate in estimates), QUALITY.top]
    limits = {}
    for verdict, edited in _EDITED.items():
        count = sum(line.hter >= edited for line in held_out)
        limits[verdict] = round(float(np.mean(qualities[count : count + 2])), 1)
    return limits


def _as_labels(estimate: Estimate) -> LabelledLine:
    return LabelledLine(
        scores=estimate.scores, tags={name: tags.is_bad for name, tags in estimate.tagged.items()}
    )
