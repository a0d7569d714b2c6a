"""The base class of the pre-training losses."""

from collections.abc import Sequence
from typing import Any, ClassVar

from fairseq.criterions import FairseqCriterion
from fairseq.logging import metrics


class AveragedCriterion(FairseqCriterion):
    """A criterion that logs each of its figures as an average: a sum divided by a count."""

    FIGURES: ClassVar[Sequence[tuple[str, str]]]
    """For each figure, the keys of its sum and of its count in a batch's log."""

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        for sum_key, count_key in cls.FIGURES:
            total = float(sum(log.get(sum_key, 0) for log in logging_outputs))
            count = float(sum(log.get(count_key, 0) for log in logging_outputs))
            metrics.log_scalar(sum_key, total / max(count, 1), count, round=4)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
