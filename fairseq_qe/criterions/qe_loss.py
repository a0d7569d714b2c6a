"""The QE loss: squared error for scores and cross-entropy for tags, on whichever labels a line has."""

# fairseq reads the options' annotations, and does not understand "float | None".
# ruff: noqa: UP045

from dataclasses import dataclass, field
from typing import Any, Optional

from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor
from torch.nn import functional

from fairseq_qe.criterions.qe_metrics import batch_statistics
from fairseq_qe.labels.layout import OUTPUTS, SCORES
from fairseq_qe.modules.precision import cpu_bf16_autocast

# The difference in a score that the ranking loss reads as one unit of log-odds.
_RANK_UNITS = {"hter": 0.1, "da": 0.4}


def ranking_loss(scores: Tensor, labels: Tensor) -> Tensor:
    """The logistic loss of each pair's order, weighted by how far apart its labels are. NaN has no pairs."""
    margins = (labels[:, None] - labels).nan_to_num().clamp(min=0)
    return (functional.softplus(scores - scores[:, None]) * margins).sum() / margins.sum().clamp(min=1e-6)


def _weight(what: str) -> Any:
    return field(default=None, metadata={"help": f"of {what} (default: the model's)"})


@dataclass
class QELossConfig(FairseqDataclass):
    hter_weight: Optional[float] = _weight("HTER's mean squared error")
    da_weight: Optional[float] = _weight("DA's mean squared error")
    mt_weight: Optional[float] = _weight("the word tags' cross-entropy")
    gaps_weight: Optional[float] = _weight("the gap tags' cross-entropy")
    src_weight: Optional[float] = _weight("the source tags' cross-entropy")
    bad_weight: float = field(default=1.0, metadata={"help": "of a BAD tag, against 1 for an OK tag"})
    rank_weight: float = field(default=0.0, metadata={"help": "of a loss on the order of a batch's scores"})


@register_criterion("qe_loss", dataclass=QELossConfig)
class QELoss(FairseqCriterion):
    def __init__(self, cfg: QELossConfig, task: Any) -> None:
        super().__init__(task)
        given = {name: getattr(cfg, f"{name}_weight") for name in OUTPUTS}
        self.weights = {name: weight for name, weight in given.items() if weight is not None}
        self.bad_weight, self.rank_weight = cfg.bad_weight, cfg.rank_weight

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        with cpu_bf16_autocast(self.task.cfg.cpu_bf16 and self.training, sample["id"]):
            outputs = model(sample["net_input"])
        weights, labels = model.loss_weights | self.weights, sample["labels"]
        losses = [self._loss(name, x, labels[name].float(), weights[name]) for name, x in outputs.items()]
        lines = sample["nsentences"]
        loss = sum(losses[1:], losses[0]) * lines
        log = {"loss": loss.detach(), "ntokens": sample["ntokens"], "nsentences": lines, "sample_size": lines}
        return loss, lines, log if self.training else log | batch_statistics(outputs, labels)

    def _loss(self, name: str, values: Tensor, labels: Tensor, weight: float) -> Tensor:
        known, targets = ~labels.isnan(), labels.nan_to_num()
        if name in SCORES:
            losses = (values - targets).square()
        else:
            losses = functional.binary_cross_entropy_with_logits(values, targets, reduction="none")
            losses = losses * (1 + (self.bad_weight - 1) * targets)
        loss = weight * (losses * known).sum() / known.sum().clamp(min=1)
        if name in SCORES and self.rank_weight:
            loss = loss + self.rank_weight * ranking_loss(values / _RANK_UNITS[name], labels)
        return loss

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        lines = float(sum(log.get("nsentences", 0) for log in logging_outputs))
        loss = float(sum(log.get("loss", 0) for log in logging_outputs))
        metrics.log_scalar("loss", loss / max(lines, 1), lines, round=4)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
