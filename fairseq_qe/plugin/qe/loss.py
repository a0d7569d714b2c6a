"""The QE loss: an error for scores and cross-entropy for tags, on whichever labels a line has."""

# fairseq reads the options' annotations, and does not understand "float | None".
# ruff: noqa: UP045

from dataclasses import dataclass, field, make_dataclass
from typing import Any, Optional

import torch
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.dataclass.constants import ChoiceEnum
from fairseq.logging import metrics
from fairseq.tasks import FairseqTask
from torch import Tensor
from torch.nn import functional

from fairseq_qe.network.precision import cpu_bf16_autocast
from fairseq_qe.outputs import OUTPUTS, Output, Scale, is_score
from fairseq_qe.plugin.qe.model import QEModel
from fairseq_qe.plugin.qe.teacher import Teacher
from fairseq_qe.plugin.qe.validation import batch_statistics

# The difference in a score that the ranking loss reads as one unit of log-odds.
_RANK_UNITS = {Scale.SHARE: 0.1, Scale.Z_SCORE: 0.4}
_ERRORS = {"mse": torch.square, "mae": torch.abs}


def ranking_loss(scores: Tensor, labels: Tensor, groups: Tensor | None = None) -> Tensor:
    """Return the mean logistic loss on the order of two lines, weighted by how far apart their labels are.

    A line whose label is NaN is compared with no other, and nor are lines of different ``groups``.
    """
    margins = (labels[:, None] - labels).nan_to_num().clamp(min=0)
    if groups is not None:
        same_group = groups[:, None] == groups
        margins = margins * same_group
    losses = functional.softplus(scores - scores[:, None])
    return (losses * margins).sum() / margins.sum().clamp(min=1e-6)


def _weight_option(output: Output) -> tuple[str, object, object]:
    """Return the name, the type and the dataclass field of the option that weights an output's loss."""
    loss = f"the {'error' if is_score(output.name) else 'cross-entropy'} of {output.name}"
    option = field(default=None, metadata={"help": f"of {loss} (default: the model's)"})
    return f"{output.name}_weight", Optional[float], option


# --hter-weight, --da-weight and so on.
_WeightOptions: Any = make_dataclass(
    "_WeightOptions", map(_weight_option, OUTPUTS.values()), bases=(FairseqDataclass,)
)


@dataclass
class QELossConfig(_WeightOptions):
    bad_weight: float = field(default=1.0, metadata={"help": "of a BAD tag, against 1 for an OK tag"})
    rank_weight: Optional[float] = field(
        default=None,
        metadata={"help": "of a loss on the scores' order (default: the model's with --group-by-source)"},
    )
    teacher: str = field(default="", metadata={"help": "a judge whose predictions are mixed into the labels"})
    teacher_share: float = field(
        default=0.7, metadata={"help": "its weight in a label that the data has too"}
    )
    score_loss: Optional[ChoiceEnum(list(_ERRORS))] = field(  # type: ignore[valid-type]
        default=None, metadata={"help": "mean squared or mean absolute error (default: the model's)"}
    )


@register_criterion("qe_loss", dataclass=QELossConfig)
class QELoss(FairseqCriterion):
    def __init__(self, cfg: QELossConfig, task: FairseqTask) -> None:
        super().__init__(task)
        given = {name: getattr(cfg, f"{name}_weight", None) for name in OUTPUTS}
        self.weights = {name: weight for name, weight in given.items() if weight is not None}
        self.bad_weight = cfg.bad_weight
        self.rank_weight = cfg.rank_weight
        self.score_loss = cfg.score_loss
        self._teacher_options = (cfg.teacher, cfg.teacher_share) if cfg.teacher else None
        self._teacher: Teacher | None = None

    def forward(
        self, model: QEModel, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        with cpu_bf16_autocast(self.task.cfg.cpu_bf16 and self.training, sample["id"]):
            outputs = model(sample["net_input"])
        labels = self._labels(model, sample)
        losses = [
            self._output_loss(model, name, values, labels[name].float(), sample.get("groups"))
            for name, values in outputs.items()
        ]
        lines = sample["nsentences"]
        loss = sum(losses[1:], start=losses[0]) * lines
        log = {"loss": loss.detach(), "ntokens": sample["ntokens"], "nsentences": lines, "sample_size": lines}
        if not self.training:
            log |= batch_statistics(outputs, sample)
        return loss, lines, log

    def _labels(self, model: QEModel, sample: dict[str, Any]) -> dict[str, Tensor]:
        """Return the batch's labels. In training, any teacher has its share in them."""
        if not (self.training and self._teacher_options):
            return dict(sample["labels"])
        self._teacher = self._teacher or Teacher(*self._teacher_options, model.spec, sample["id"].device)
        return self._teacher.blend(sample["net_input"], sample["labels"])

    def _output_loss(
        self, model: QEModel, name: str, values: Tensor, labels: Tensor, groups: Tensor | None
    ) -> Tensor:
        """Return one output's weighted mean loss over the values that have a label."""
        has_label = ~labels.isnan()
        values, labels = values / OUTPUTS[name].top, labels / OUTPUTS[name].top
        targets = labels.nan_to_num()
        if is_score(name):
            error_function = _ERRORS[str(self.score_loss or model.score_loss)]
            losses = error_function(values - targets)
        else:
            losses = functional.binary_cross_entropy_with_logits(values, targets, reduction="none")
            losses = losses * (1 + (self.bad_weight - 1) * targets)
        weight = self.weights.get(name, model.loss_weights.get(name, 1.0))
        loss = weight * (losses * has_label).sum() / has_label.sum().clamp(min=1)
        rank_weight = self.rank_weight
        if rank_weight is None:
            rank_weight = 0.0 if groups is None else model.rank_weights.get(name, 1.0)
        if is_score(name) and rank_weight:
            scaled_scores = values / _RANK_UNITS[OUTPUTS[name].scale]
            loss = loss + rank_weight * ranking_loss(scaled_scores, labels, groups)
        return loss

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        lines = float(sum(log.get("nsentences", 0) for log in logging_outputs))
        loss = float(sum(log.get("loss", 0) for log in logging_outputs))
        metrics.log_scalar("loss", loss / max(lines, 1), lines, round=4)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
