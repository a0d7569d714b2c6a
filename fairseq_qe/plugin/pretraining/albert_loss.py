"""ALBERT's loss: masked language modelling (MLM), and sentence order prediction (SOP)."""

from typing import Any

from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor
from torch.nn import functional

from fairseq_qe.network.precision import cpu_bf16_autocast
from fairseq_qe.plugin.pretraining.albert import Albert
from fairseq_qe.plugin.pretraining.averaged_criterion import AveragedCriterion
from fairseq_qe.plugin.pretraining.documents import NO_ORDER


@register_criterion("albert_loss", dataclass=FairseqDataclass)
class AlbertLoss(AveragedCriterion):
    FIGURES = (
        ("loss", "nsentences"),
        ("mlm_loss", "chosen"),
        ("mlm_accuracy", "chosen"),
        ("sop_loss", "ordered"),
        ("sop_accuracy", "ordered"),
    )

    def forward(
        self, model: Albert, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        with cpu_bf16_autocast(self.task.cfg.cpu_bf16 and self.training, sample["id"]):
            token_logits, order_logits = model(**sample["net_input"])
        target, swapped = sample["target"], sample["swapped"]
        rows = sample["nsentences"]
        mlm_loss = functional.cross_entropy(token_logits, target, reduction="sum")
        sop_loss = functional.cross_entropy(order_logits, swapped, reduction="sum", ignore_index=NO_ORDER)
        loss = mlm_loss * (rows / len(target)) + sop_loss
        log = {
            "ntokens": sample["ntokens"],
            "nsentences": rows,
            "sample_size": rows,
            "loss": loss.detach(),
            "chosen": len(target),
            "mlm_loss": mlm_loss.detach(),
            "ordered": (swapped != NO_ORDER).sum(),
            "sop_loss": sop_loss.detach(),
            "mlm_accuracy": (token_logits.argmax(dim=1) == target).sum(),
            "sop_accuracy": (order_logits.argmax(dim=1) == swapped).sum(),
        }
        return loss, rows, log
