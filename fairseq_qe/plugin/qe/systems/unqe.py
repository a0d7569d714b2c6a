"""UNQE: a predictor's quality vectors, read by a forward GRU. The two are trained as one network."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any, ClassVar

from fairseq.models import register_model, register_model_architecture
from torch import Tensor

from fairseq_qe.network.estimators.forward_gru import ForwardEstimator
from fairseq_qe.network.spec import ModelSpec
from fairseq_qe.outputs import DA, GAPS, HTER, SOURCE_WORDS
from fairseq_qe.plugin.compat.options import set_defaults
from fairseq_qe.plugin.predictor.model_files import read_l2r_predictor
from fairseq_qe.plugin.qe.systems.predictor_model import PredictorModel, predictor_defaults
from fairseq_qe.text.languages import LanguagePair


@register_model("qe_unqe")
class UNQE(PredictorModel):
    loss_weights: ClassVar[dict[str, float]] = {
        HTER.name: 2,
        DA.name: 0.5,
        GAPS.name: 0.5,
        SOURCE_WORDS.name: 0.5,
    }
    score_loss = "mae"

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        cls.add_training_args(parser)

    @classmethod
    def describe(
        cls, args: Namespace, pairs: Sequence[LanguagePair]
    ) -> tuple[dict[str, Any], dict[str, Tensor]]:
        predictor, weights = read_l2r_predictor(args, cls.only_pair(args, pairs))
        network = {"predictor": predictor, "width": args.estimator_dim}
        if args.untrained_predictor:
            return network, {}
        return network, {f"extractor.predictor.{name}": value for name, value in weights.items()}

    @classmethod
    def from_spec(cls, spec: ModelSpec, args: Namespace | None = None) -> "UNQE":
        extractor = cls.build_extractor(spec.network["predictor"], ["pre"], args)
        estimator = ForwardEstimator(
            spec.outputs,
            src_width=extractor.src_width,
            mt_width=extractor.mt_columns["pre_l2r"],
            width=spec.network["width"],
            dropout=args.estimator_dropout if args else 0.0,
        )
        return cls(spec, extractor, estimator)


@register_model_architecture("qe_unqe", "qe_unqe")
def qe_unqe(args: Namespace) -> None:
    set_defaults(args, estimator_dim=100, estimator_dropout=0.2, predictor_dropout=0.2)
    predictor_defaults(args)
