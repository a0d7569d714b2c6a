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

_TOP_LAYER_INDICES = range(-1, -TOP_LAYERS - 1, -1)
# The layers that each value of --bert-layer averages.
_LAYER_CHOICES = {str(layer): [layer] for layer in _TOP_LAYER_INDICES} | {"mean": list(_TOP_LAYER_INDICES)}
_BERT_BY_LANGUAGE = {"zh": "google-bert/bert-base-chinese", "en": "google-bert/bert-base-uncased"}
_MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"


@register_model("qe_ccnn")
class CCNN(PredictorModel):
    loss_weights: ClassVar[dict[str, float]] = {HTER.name: 10, GAPS.name: 0.5, SOURCE_WORDS.name: 0.5}

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        add = parser.add_argument
        add("--mt-encoder", metavar="NAME", help=f"{ENCODER_HELP} (default: the target language's BERT)")
        add(
            "--bert-layer",
            choices=list(_LAYER_CHOICES),
            help="counted from the top, or the mean of those four",
        )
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
        predictor, predictor_weights = read_l2r_predictor(args, pair)
        name = args.mt_encoder or _BERT_BY_LANGUAGE.get(pair.base().target, _MULTILINGUAL_BERT)
        files, bert_weights = read_encoder(name, None)
        depth = parse_config(files["config"]).num_hidden_layers
        layers = [layer for layer in _LAYER_CHOICES[args.bert_layer] if -layer <= depth]
        if not layers:
            raise InputError(f"--bert-layer {args.bert_layer}: {name} has {depth} layers")
        network = {"predictor": predictor, "mt": files, "layers": layers, "filters": args.estimator_dim}
        pretrained = {f"extractor.quality.predictor.{key}": value for key, value in predictor_weights.items()}
        pretrained |= {f"extractor.bert.model.{key}": value for key, value in bert_weights.items()}
        return network, pretrained

    @classmethod
    def from_spec(cls, spec: ModelSpec, args: Namespace | None = None) -> "CCNN":
        quality = cls.build_extractor(spec.network["predictor"], blocks=["pre"], args=None)
        bert, bert_codec = build_encoder(spec, "mt", texts=1)
        cache = FeatureCache(args.feature_cache) if args and args.feature_cache else None
        extractor = CCNNExtractor(quality, bert, bert_codec, spec.network["layers"], cache)
        widths = list(extractor.mt_columns.values())
        dropout = args.estimator_dropout if args else 0.0
        estimator = CNNEstimator(spec.outputs, extractor.src_width, widths, spec.network["filters"], dropout)
        return cls(spec, extractor, estimator)


@register_model_architecture("qe_ccnn", "qe_ccnn")
def qe_ccnn(args: Namespace) -> None:
    set_defaults(args, mt_encoder=None, bert_layer="mean", feature_cache=None)
    set_defaults(args, estimator_dim=100, estimator_dropout=0.2)
    predictor_defaults(args)
