"""fairseq's label-smoothed cross-entropy, computed without ever holding all of a batch's logits."""

from typing import Any

from fairseq.criterions import register_criterion
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.models.transformer import TransformerDecoderBase
from fairseq.tasks import FairseqTask
from torch import Tensor

from fairseq_qe.errors import InputError
from fairseq_qe.network.precision import cpu_bf16_autocast
from fairseq_qe.plugin.predictor.loss import PredictorLossConfig
from fairseq_qe.plugin.translation.softmax import linear_cross_entropy


@register_criterion("qe_translation_loss", dataclass=PredictorLossConfig)
class TranslationLoss(LabelSmoothedCrossEntropyCriterion):
    def __init__(self, task: FairseqTask, label_smoothing: float) -> None:
        super().__init__(task, sentence_avg=False, label_smoothing=label_smoothing)

    def forward(
        self, model: FairseqEncoderDecoderModel, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        if not isinstance(model.decoder, TransformerDecoderBase) or model.decoder.output_projection is None:
            raise InputError("qe_translation_loss needs a Transformer with a plain softmax")
        target = sample["target"]
        token_count = sample["ntokens"]
        weight = model.decoder.output_projection.weight
        states, _ = model(**sample["net_input"], return_all_hiddens=False, features_only=True)
        is_token = target != self.padding_idx
        # fairseq spreads the smoothed share over the other words only, and we spread it over all of them.
        smoothing = self.eps * len(weight) / (len(weight) - 1)
        with cpu_bf16_autocast(getattr(model.args, "cpu_bf16", False) and self.training, target):
            loss, nll = linear_cross_entropy(states[is_token], weight, target[is_token], smoothing)
        log = {
            "ntokens": token_count,
            "nsentences": len(target),
            "sample_size": token_count,
            "loss": loss.detach(),
            "nll_loss": nll,
        }
        return loss, token_count, log
