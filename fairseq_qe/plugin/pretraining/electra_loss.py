"""ELECTRA's loss: masked language modelling (MLM), and replaced-token detection (RTD)."""

from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

from fairseq import utils
from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.tasks import FairseqTask
from torch import Tensor
from torch.nn import functional

from fairseq_qe.errors import InputError
from fairseq_qe.network.precision import cpu_bf16_autocast
from fairseq_qe.plugin.pretraining.averaged_criterion import AveragedCriterion
from fairseq_qe.plugin.pretraining.electra import Detection, Electra


@dataclass
class ElectraLossConfig(FairseqDataclass):
    mask_prob: float = field(default=0.15, metadata={"help": "share of tokens that the generator guesses"})
    rtd_weight: float = field(default=50.0, metadata={"help": "of the discriminator's loss"})


@register_criterion("electra_loss", dataclass=ElectraLossConfig)
class ElectraLoss(AveragedCriterion):
    FIGURES = (
        ("loss", "nsentences"),
        ("mlm_loss", "chosen"),
        ("mlm_accuracy", "chosen"),
        ("rtd_loss", "judged"),
        ("rtd_accuracy", "judged"),
        ("replaced", "judged"),
        ("rtd_recall", "replaced"),
    )

    def __init__(self, task: FairseqTask, mask_prob: float, rtd_weight: float) -> None:
        super().__init__(task)
        if not 0 < mask_prob <= 1:
            raise InputError(f"--mask-prob {mask_prob}: expected a share, such as 0.15")
        self.mask_prob = mask_prob
        self.rtd_weight = rtd_weight

    def forward(
        self, model: Electra, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        # Every validation masks the same tokens, so that two can be compared.
        seeded = nullcontext() if self.training else utils.set_torch_seed(int(sample["id"][0]))
        with seeded, cpu_bf16_autocast(self.task.cfg.cpu_bf16 and self.training, sample["id"]):
            detection: Detection = model(**sample["net_input"], mask_share=self.mask_prob)
        generator_logits, originals, discriminator_logits, replaced = detection
        mlm_loss = functional.cross_entropy(generator_logits, originals)
        rtd_loss = functional.binary_cross_entropy_with_logits(discriminator_logits, replaced.float())
        lines = sample["nsentences"]
        loss = (mlm_loss + self.rtd_weight * rtd_loss) * lines
        flagged = discriminator_logits > 0
        log = {
            "ntokens": sample["ntokens"],
            "nsentences": lines,
            "sample_size": lines,
            "loss": loss.detach(),
            "chosen": len(originals),
            "judged": len(discriminator_logits),
            "replaced": replaced.sum(),
            "mlm_loss": mlm_loss.detach() * len(originals),
            "rtd_loss": rtd_loss.detach() * len(discriminator_logits),
            "mlm_accuracy": (generator_logits.argmax(dim=1) == originals).sum(),
            "rtd_accuracy": (flagged == replaced).sum(),
            "rtd_recall": (flagged & replaced).sum(),
        }
        return loss, lines, log
