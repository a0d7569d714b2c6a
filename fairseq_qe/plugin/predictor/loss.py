"""The predictors' loss: label-smoothed cross-entropy, averaged over the reading directions."""

import math
from dataclasses import dataclass, field
from typing import Any

from fairseq import utils
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor

from fairseq_qe.network.precision import cpu_bf16_autocast
from fairseq_qe.plugin.translation.softmax import linear_cross_entropy


@dataclass
class PredictorLossConfig(FairseqDataclass):
    label_smoothing: float = field(default=0.0, metadata={"help": "share of probability spread evenly"})


@register_criterion("qe_predictor_loss", dataclass=PredictorLossConfig)
class PredictorLoss(FairseqCriterion):
    def __init__(self, task: Any, label_smoothing: float) -> None:
        super().__init__(task)
        self.label_smoothing = label_smoothing

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        target, count = sample["target"], sample["ntokens"]
        lengths = target.ne(self.padding_idx).sum(dim=1) - 1
        log: dict[str, Any] = {"ntokens": count, "nsentences": len(target), "sample_size": count}
        losses = []
        with cpu_bf16_autocast(self.task.cfg.cpu_bf16 and self.training, target):
            for decoded in model(sample["net_input"]["src_tokens"], target[:, :-1], lengths):
                real = decoded.targets != self.padding_idx
                loss, log[f"{decoded.direction}_nll_loss"] = linear_cross_entropy(
                    decoded.states[real], decoded.output_matrix, decoded.targets[real], self.label_smoothing
                )
                losses.append(loss)
        loss = sum(losses[1:], losses[0]) / len(losses)
        return loss, count, log | {"loss": loss.detach()}

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        """Losses are in bits per token, as elsewhere in fairseq."""
        count = float(sum(log.get("ntokens", 0) for log in logging_outputs))
        bits = {
            key: float(sum(log[key] for log in logging_outputs)) / max(count, 1) / math.log(2)
            for key in logging_outputs[0]
            if key.endswith("loss")
        }
        directions = [value for key, value in bits.items() if key != "loss"]
        for key, value in (bits | {"nll_loss": sum(directions) / len(directions)}).items():
            metrics.log_scalar(key, value, count, round=3)
        metrics.log_derived("ppl", lambda meters: utils.get_perplexity(meters["nll_loss"].avg))

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
