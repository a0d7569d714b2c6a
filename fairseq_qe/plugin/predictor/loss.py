"""The predictors' loss: label-smoothed cross-entropy, averaged over the reading directions."""

import math
from dataclasses import dataclass, field
from typing import Any

from fairseq import utils
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from fairseq.tasks import FairseqTask
from torch import Tensor

from fairseq_qe.network.precision import cpu_bf16_autocast
from fairseq_qe.plugin.predictor.model import Predictor
from fairseq_qe.plugin.translation.softmax import linear_cross_entropy


@dataclass
class PredictorLossConfig(FairseqDataclass):
    label_smoothing: float = field(default=0.0, metadata={"help": "share of probability spread evenly"})


@register_criterion("qe_predictor_loss", dataclass=PredictorLossConfig)
class PredictorLoss(FairseqCriterion):
    def __init__(self, task: FairseqTask, label_smoothing: float) -> None:
        super().__init__(task)
        self.label_smoothing = label_smoothing

    def forward(
        self, model: Predictor, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        target = sample["target"]
        token_count = sample["ntokens"]
        lengths = target.ne(self.padding_idx).sum(dim=1) - 1  # Without the end-of-sentence token.
        log: dict[str, Any] = {"ntokens": token_count, "nsentences": len(target), "sample_size": token_count}
        losses = []
        with cpu_bf16_autocast(self.task.cfg.cpu_bf16 and self.training, target):
            for decoded in model(sample["net_input"]["src_tokens"], target[:, :-1], lengths):
                is_token = decoded.targets != self.padding_idx
                states = decoded.states[is_token]
                targets = decoded.targets[is_token]
                loss, nll = linear_cross_entropy(states, decoded.output_matrix, targets, self.label_smoothing)
                losses.append(loss)
                log[f"{decoded.direction}_nll_loss"] = nll
        loss = sum(losses[1:], start=losses[0]) / len(losses)
        log["loss"] = loss.detach()
        return loss, token_count, log

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        """Log the losses in bits per token, as elsewhere in fairseq."""
        token_count = float(sum(log.get("ntokens", 0) for log in logging_outputs))
        bits = {}
        for key in logging_outputs[0]:
            if key.endswith("loss"):
                total = float(sum(log[key] for log in logging_outputs))
                bits[key] = total / max(token_count, 1) / math.log(2)
        direction_losses = [value for key, value in bits.items() if key != "loss"]
        bits["nll_loss"] = sum(direction_losses) / len(direction_losses)
        for key, value in bits.items():
            metrics.log_scalar(key, value, token_count, round=3)
        metrics.log_derived("ppl", lambda meters: utils.get_perplexity(meters["nll_loss"].avg))

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
