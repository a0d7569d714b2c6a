"""A criterion whose logged figures are each a sum over a count."""

from collections.abc import Sequence
from typing import Any, ClassVar

from fairseq.criterions import FairseqCriterion
from fairseq.logging import metrics


class RatioCriterion(FairseqCriterion):
    FIGURES: ClassVar[Sequence[tuple[str, str]]]
    """The keys of each figure's sum and count."""

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        for keys in cls.FIGURES:
            total, count = (float(sum(log.get(key, 0) for log in logging_outputs)) for key in keys)
            metrics.log_scalar(keys[0], total / max(count, 1), count, round=4)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
