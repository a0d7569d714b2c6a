"""ELECTRA's loss: masked language modelling, and replaced-token detection."""

from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

from fairseq import utils
from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor
from torch.nn import functional

from fairseq_qe.errors import InputError
from fairseq_qe.network.precision import cpu_bf16_autocast
from fairseq_qe.plugin.pretraining.averaged_criterion import RatioCriterion


@dataclass
class ElectraLossConfig(FairseqDataclass):
    mask_prob: float = field(default=0.15, metadata={"help": "share of tokens that the generator guesses"})
    rtd_weight: float = field(default=50.0, metadata={"help": "of the discriminator's loss"})


@register_criterion("electra_loss", dataclass=ElectraLossConfig)
class ElectraLoss(RatioCriterion):
    FIGURES = (
        ("loss", "nsentences"),
        ("mlm_loss", "chosen"),
        ("mlm_accuracy", "chosen"),
        ("rtd_loss", "judged"),
        ("rtd_accuracy", "judged"),
        ("replaced", "judged"),
        ("rtd_recall", "replaced"),
    )

    def __init__(self, task: Any, mask_prob: float, rtd_weight: float) -> None:
        super().__init__(task)
        if not 0 < mask_prob <= 1:
            raise InputError(f"--mask-prob {mask_prob}: expected a share, such as 0.15")
        self.mask_prob, self.rtd_weight = mask_prob, rtd_weight

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        # Every validation masks the same tokens, so that two can be compared.
        seeded = nullcontext() if self.training else utils.set_torch_seed(int(sample["id"][0]))
        with seeded, cpu_bf16_autocast(self.task.cfg.cpu_bf16 and self.training, sample["id"]):
            guesses, originals, logits, replaced = model(**sample["net_input"], mask_share=self.mask_prob)
        mlm = functional.cross_entropy(guesses, originals)
        rtd = functional.binary_cross_entropy_with_logits(logits, replaced.float())
        lines, flagged = sample["nsentences"], logits > 0
        loss = (mlm + self.rtd_weight * rtd) * lines
        log = {"ntokens": sample["ntokens"], "nsentences": lines, "sample_size": lines, "loss": loss.detach()}
        log |= {"chosen": len(originals), "judged": len(logits), "replaced": replaced.sum()}
        log |= {"mlm_loss": mlm.detach() * len(originals), "rtd_loss": rtd.detach() * len(logits)}
        log |= {"mlm_accuracy": (guesses.argmax(dim=1) == originals).sum()}
        log |= {"rtd_accuracy": (flagged == replaced).sum(), "rtd_recall": (flagged & replaced).sum()}
        return loss, lines, log
