"""fairseq's label-smoothed cross-entropy, without a batch's logits ever in memory."""

from typing import Any

from fairseq.criterions import register_criterion
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.models.transformer import TransformerDecoderBase
from torch import Tensor

from fairseq_qe.errors import InputError
from fairseq_qe.network.precision import cpu_bf16_autocast
from fairseq_qe.plugin.predictor.loss import PredictorLossConfig
from fairseq_qe.plugin.translation.softmax import linear_cross_entropy


@register_criterion("qe_translation_loss", dataclass=PredictorLossConfig)
class TranslationLoss(LabelSmoothedCrossEntropyCriterion):
    def __init__(self, task: Any, label_smoothing: float) -> None:
        super().__init__(task, sentence_avg=False, label_smoothing=label_smoothing)

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        if not isinstance(model.decoder, TransformerDecoderBase) or model.decoder.output_projection is None:
            raise InputError("qe_translation_loss needs a Transformer with a plain softmax")
        target, count, weight = sample["target"], sample["ntokens"], model.decoder.output_projection.weight
        states, _ = model(**sample["net_input"], return_all_hiddens=False, features_only=True)
        real = target != self.padding_idx
        # fairseq spreads its share over the other words only.
        smoothing = self.eps * len(weight) / (len(weight) - 1)
        with cpu_bf16_autocast(getattr(model.args, "cpu_bf16", False) and self.training, target):
            loss, nll = linear_cross_entropy(states[real], weight, target[real], smoothing)
        log = {"ntokens": count, "nsentences": len(target), "sample_size": count}
        return loss, count, log | {"loss": loss.detach(), "nll_loss": nll}
