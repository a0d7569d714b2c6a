"""The predictor-estimator: QEFVs from a pre-trained predictor, read by a Bi-GRU."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from fairseq.models import register_model, register_model_architecture
from torch import Tensor

from fairseq_qe.network.estimators.gru import POOLINGS, GRUEstimator
from fairseq_qe.network.spec import ModelSpec
from fairseq_qe.plugin.compat.options import set_defaults
from fairseq_qe.plugin.predictor.model_files import read_predictor
from fairseq_qe.plugin.predictor.qefv import BLOCKS
from fairseq_qe.plugin.qe.systems.predictor_model import PredictorModel, predictor_defaults
from fairseq_qe.text.languages import LanguagePair


@register_model("qe_predictor_estimator")
class PredictorEstimator(PredictorModel):
    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        cls.add_training_args(parser)
        add = parser.add_argument
        add("--r2l-predictor", metavar="FILE", help="a Transformer trained on reversed target subwords")
        add("--no-mismatch-features", action="store_true", help="use the QEFVs alone")
        add("--estimator-layers", type=int, metavar="N")
        add("--sentence-pooling", choices=POOLINGS, help="both sides' mean states, or the MT's last ones")

    @classmethod
    def describe(
        cls, args: Namespace, pairs: Sequence[LanguagePair]
    ) -> tuple[dict[str, Any], dict[str, Tensor]]:
        predictor, weights = read_predictor(args, cls.only_pair(args, pairs))
        network = {
            "predictor": predictor,
            "mismatch": not args.no_mismatch_features,
            "estimator": {
                "width": args.estimator_dim,
                "layers": args.estimator_layers,
                "pooling": args.sentence_pooling,
            },
        }
        if args.untrained_predictor:
            return network, {}
        return network, {f"extractor.predictor.{name}": value for name, value in weights.items()}

    @classmethod
    def from_spec(cls, spec: ModelSpec, args: Namespace | None = None) -> "PredictorEstimator":
        network = spec.network
        blocks = [block for block in BLOCKS if block != "mismatch" or network["mismatch"]]
        extractor = cls.build_extractor(network["predictor"], blocks, args)
        estimator = GRUEstimator(
            spec.outputs,
            extractor.src_width,
            sum(extractor.mt_columns.values()),
            dropout=args.estimator_dropout if args else 0.0,
            **network["estimator"],
        )
        return cls(spec, extractor, estimator)


@register_model_architecture("qe_predictor_estimator", "qe_predictor_estimator")
def qe_predictor_estimator(args: Namespace) -> None:
    set_defaults(args, no_mismatch_features=False, sentence_pooling="mean")
    set_defaults(args, estimator_dim=128, estimator_layers=2, estimator_dropout=0.3)
    predictor_defaults(args)
