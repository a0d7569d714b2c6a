"""CCNN: convolutions over UNQE's quality vectors, and over BERT's states of the translation."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any, ClassVar

from fairseq.models import register_model, register_model_architecture
from torch import Tensor

from fairseq_qe.checkpoints.hub_files import read_encoder
from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders.hub_models import parse_config
from fairseq_qe.network.encoders.systems import build_encoder
from fairseq_qe.network.estimators.cnn import CNNEstimator
from fairseq_qe.network.spec import ModelSpec
from fairseq_qe.outputs import GAPS, HTER, SOURCE_WORDS
from fairseq_qe.plugin.compat.options import set_defaults
from fairseq_qe.plugin.predictor.model_files import read_l2r_predictor
from fairseq_qe.plugin.qe.systems.ccnn_extractor import TOP_LAYERS, CCNNExtractor
from fairseq_qe.plugin.qe.systems.encoder_model import ENCODER_HELP
from fairseq_qe.plugin.qe.systems.feature_cache import FeatureCache
from fairseq_qe.plugin.qe.systems.predictor_model import PredictorModel, predictor_defaults
from fairseq_qe.text.languages import LanguagePair

_TOP = range(-1, -TOP_LAYERS - 1, -1)
_LAYERS = {str(layer): [layer] for layer in _TOP} | {"mean": list(_TOP)}
_BERTS = {"zh": "google-bert/bert-base-chinese", "en": "google-bert/bert-base-uncased"}
_MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"


@register_model("qe_ccnn")
class CCNN(PredictorModel):
    loss_weights: ClassVar[dict[str, float]] = {HTER.name: 10, GAPS.name: 0.5, SOURCE_WORDS.name: 0.5}

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        add = parser.add_argument
        add("--mt-encoder", metavar="NAME", help=f"{ENCODER_HELP} (default: the target language's BERT)")
        add("--bert-layer", choices=list(_LAYERS), help="counted from the top, or the mean of those four")
        add(
            "--feature-cache",
            metavar="FILE",
            help="keeps the frozen extractors' outputs, for any epoch or run",
        )

    @classmethod
    def describe(
        cls, args: Namespace, pairs: Sequence[LanguagePair]
    ) -> tuple[dict[str, Any], dict[str, Tensor]]:
        pair = cls.only_pair(args, pairs)
        predictor, quality = read_l2r_predictor(args, pair)
        name = args.mt_encoder or _BERTS.get(pair.base().target, _MULTILINGUAL_BERT)
        files, bert = read_encoder(name, None)
        layers, depth = _LAYERS[args.bert_layer], parse_config(files["config"]).num_hidden_layers
        layers = [layer for layer in layers if -layer <= depth]
        if not layers:
            raise InputError(f"--bert-layer {args.bert_layer}: {name} has {depth} layers")
        network = {"predictor": predictor, "mt": files, "layers": layers, "filters": args.estimator_dim}
        pretrained = {f"extractor.quality.predictor.{key}": value for key, value in quality.items()}
        return network, pretrained | {f"extractor.bert.model.{key}": value for key, value in bert.items()}

    @classmethod
    def from_spec(cls, spec: ModelSpec, args: Namespace | None = None) -> "CCNN":
        extractor = CCNNExtractor(
            cls.build_extractor(spec.network["predictor"], ["pre"], None),
            *build_encoder(spec, "mt", texts=1),
            spec.network["layers"],
            FeatureCache(args.feature_cache) if args and args.feature_cache else None,
        )
        widths, dropout = list(extractor.mt_columns.values()), args.estimator_dropout if args else 0.0
        estimator = CNNEstimator(spec.outputs, extractor.src_width, widths, spec.network["filters"], dropout)
        return cls(spec, extractor, estimator)


@register_model_architecture("qe_ccnn", "qe_ccnn")
def qe_ccnn(args: Namespace) -> None:
    set_defaults(args, mt_encoder=None, bert_layer="mean", feature_cache=None)
    set_defaults(args, estimator_dim=100, estimator_dropout=0.2)
    predictor_defaults(args)
