"""A QE network as fairseq builds and trains it."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from fairseq.models import MODEL_REGISTRY, BaseFairseqModel
from torch import Tensor, nn

from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import FilePath
from fairseq_qe.network.qe_network import QENetwork
from fairseq_qe.network.spec import ModelSpec
from fairseq_qe.outputs import HTER
from fairseq_qe.text.languages import LanguagePair


class QEModel(QENetwork, BaseFairseqModel):
    """The base class of the QE systems, which register with fairseq and implement the two class methods."""

    # The weight of each output's loss. One that is not listed has 1.
    loss_weights: ClassVar[dict[str, float]] = {HTER.name: 10}
    # The weight of the loss on each score's order, with --group-by-source. One that is not listed has 1.
    rank_weights: ClassVar[dict[str, float]] = {}
    score_loss = "mse"
    marks_spans = False
    # Set when fine-tuning, where the labels may call for other heads than the checkpoint has.
    may_change_heads = False

    @classmethod
    def describe(
        cls, args: Namespace, pairs: Sequence[LanguagePair]
    ) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """Return a new model's ``ModelSpec.network``, and those of its weights that are pre-trained."""
        raise NotImplementedError

    @classmethod
    def from_spec(cls, spec: ModelSpec, args: Namespace | None = None) -> "QEModel":
        """Build the model without reading any file. ``args`` are the training options, if it will train."""
        raise NotImplementedError

    def train(self, mode: bool = True) -> "QEModel":
        """Set the mode, but keep dropout off in the extractor's frozen parts.

        The trainer switches it on at every step.
        """
        super().train(mode)
        for module in self.extractor.modules():
            trained = [parameter.requires_grad for parameter in module.parameters()]
            if trained and not any(trained):
                module.eval()
        return self

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True, *_: Any, **__: Any) -> Any:
        """Load weights without fairseq's upgrades of old Transformers, which a QE checkpoint has had.

        If the heads may change, new heads keep their initial weights, and those of dropped heads are ignored.
        """
        if self.may_change_heads:
            merged = {f"estimator.{name}": value for name, value in self.estimator.state_dict().items()}
            for name, value in state_dict.items():
                if name in merged or name.startswith("extractor."):
                    merged[name] = value
            state_dict = merged
        return nn.Module.load_state_dict(self, state_dict, strict)

    def max_positions(self) -> None:
        return None


def model_from_spec(spec: ModelSpec, path: FilePath) -> QEModel:
    """Build the model that a spec describes, without weights. ``path`` is what an error calls its file."""
    if spec.model not in MODEL_REGISTRY:
        raise InputError(f"{path}: is a {spec.model}, which this release does not have; upgrade fairseq_qe")
    model: QEModel = MODEL_REGISTRY[spec.model].from_spec(spec)
    return model
