"""ALBERT's loss: masked language modelling, and the order of two segments."""

from typing import Any

from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor
from torch.nn import functional

from fairseq_qe.network.precision import cpu_bf16_autocast
from fairseq_qe.plugin.pretraining.averaged_criterion import RatioCriterion
from fairseq_qe.plugin.pretraining.documents import NO_ORDER


@register_criterion("albert_loss", dataclass=FairseqDataclass)
class AlbertLoss(RatioCriterion):
    FIGURES = (
        ("loss", "nsentences"),
        ("mlm_loss", "chosen"),
        ("mlm_accuracy", "chosen"),
        ("sop_loss", "ordered"),
        ("sop_accuracy", "ordered"),
    )

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        with cpu_bf16_autocast(self.task.cfg.cpu_bf16 and self.training, sample["id"]):
            guesses, orders = model(**sample["net_input"])
        target, swapped, rows = sample["target"], sample["swapped"], sample["nsentences"]
        mlm = functional.cross_entropy(guesses, target, reduction="sum")
        sop = functional.cross_entropy(orders, swapped, reduction="sum", ignore_index=NO_ORDER)
        loss = mlm * (rows / len(target)) + sop
        log = {"ntokens": sample["ntokens"], "nsentences": rows, "sample_size": rows, "loss": loss.detach()}
        log |= {"chosen": len(target), "mlm_loss": mlm.detach()}
        log |= {"ordered": (swapped != NO_ORDER).sum(), "sop_loss": sop.detach()}
        log |= {"mlm_accuracy": (guesses.argmax(dim=1) == target).sum()}
        log |= {"sop_accuracy": (orders.argmax(dim=1) == swapped).sum()}
        return loss, rows, log
