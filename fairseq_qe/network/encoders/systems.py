"""The networks of the QE systems on pretrained encoders. They need no fairseq, so scoring starts sooner."""

import json
from collections.abc import Callable
from typing import Any

from fairseq_qe.network.encoders.adapters import add_adapters
from fairseq_qe.network.encoders.bert import PackedBert, is_plain_bert
from fairseq_qe.network.encoders.extractors import CrossExtractor, SeparateExtractor
from fairseq_qe.network.encoders.hub_encoder import Frame, HubEncoder
from fairseq_qe.network.encoders.hub_models import (
    EncoderFiles,
    Vocabulary,
    build_model,
    max_positions,
    parse_config,
)
from fairseq_qe.network.encoders.judge import JudgeExtractor
from fairseq_qe.network.estimators.judge import JudgeEstimator
from fairseq_qe.network.estimators.linear import LinearEstimator
from fairseq_qe.network.interface import Extractor
from fairseq_qe.network.spec import ModelSpec
from fairseq_qe.tokens.hub_codec import MarkedCodec
from fairseq_qe.tokens.text_codec import TextCodec

ExtractorAndEstimator = tuple[Extractor, LinearEstimator]


def build_encoder(
    spec: ModelSpec, key: str, texts: int, dropout: float | None = None
) -> tuple[HubEncoder, MarkedCodec]:
    """Build the encoder that ``spec.network[key]`` describes, and its codec.

    Args:
        texts: How many texts the encoder reads at once. They share its positions equally.
        dropout: The rate for an encoder that will be trained, and ``None`` for any other.
    """
    files: EncoderFiles = spec.network[key]
    settings = json.loads(files["config"])
    model: Any
    if dropout is None and is_plain_bert(settings):
        model = PackedBert(settings)
    else:
        model = build_model(parse_config(files["config"]), dropout=dropout or 0.0)
    vocabulary = files["vocabulary"]
    frame = Frame(*vocabulary["frame"])
    if getattr(model.config, "type_vocab_size", 0) <= frame.second_type:
        frame = frame._replace(second_type=0)
    control_tokens = 2 + (texts - 1) * len(frame.middle)
    max_tokens = (max_positions(model) - control_tokens) // texts
    encoder = HubEncoder(model, frame, spec.network.get("mix_layers", False))
    adapter_rank = spec.network.get("adapter_rank", 0)
    if adapter_rank:
        add_adapters(model, adapter_rank)
    return encoder, MarkedCodec(vocabulary["tokenizer"], vocabulary["unknown"], max_tokens)


def _build_estimator(
    spec: ModelSpec, extractor: Extractor, dropout: float | None, difference: bool
) -> LinearEstimator:
    return LinearEstimator(
        spec.outputs,
        src_width=extractor.src_width,
        mt_width=sum(extractor.mt_columns.values()),
        difference=difference,
        from_tags=spec.network["score_from_tags"],
        word_priors=spec.network["word_priors"],
        dropout=dropout or 0.0,
        gross_da=spec.network.get("gross_da"),
    )


def _cross_encoder(spec: ModelSpec, dropout: float | None) -> ExtractorAndEstimator:
    encoder, codec = build_encoder(spec, "encoder", texts=2, dropout=dropout)
    extractor = CrossExtractor(encoder, codec)
    return extractor, _build_estimator(spec, extractor, dropout, difference=False)


def _dual_encoder(spec: ModelSpec, dropout: float | None) -> ExtractorAndEstimator:
    src_encoder, src_codec = build_encoder(spec, "src", texts=1, dropout=dropout)
    mt_encoder, mt_codec = build_encoder(spec, "mt", texts=1, dropout=dropout)
    extractor = SeparateExtractor(src_encoder, mt_encoder, [src_codec, mt_codec])
    return extractor, _build_estimator(spec, extractor, dropout, difference=True)


def _packed_encoder(config: str, vocabulary: Vocabulary, mix_layers: bool) -> HubEncoder:
    model = PackedBert(json.loads(config))
    frame = Frame(*vocabulary["frame"])
    if model.config.type_vocab_size <= frame.second_type:
        frame = frame._replace(second_type=0)
    return HubEncoder(model, frame, mix_layers)


def _judge(spec: ModelSpec, dropout: float | None) -> ExtractorAndEstimator:
    network = spec.network
    vocabulary = network["encoder"]["vocabulary"]
    encoder = _packed_encoder(network["encoder"]["config"], vocabulary, mix_layers=True)
    hint_layer, reads_apart = network["hint_layer"], network["reads_apart"]
    if network["adapter_rank"]:
        add_adapters(encoder.model.encoder.layer[network["plain_layers"] :], network["adapter_rank"])
    aligner = None
    if network.get("aligner"):
        aligner = _packed_encoder(network["aligner"]["config"], vocabulary, mix_layers=False)
    # Each side has a start and an end.
    codec = TextCodec(vocabulary["tokenizer"], vocabulary["unknown"], max_positions(encoder.model) // 2 - 2)
    extractor = JudgeExtractor(encoder, codec, hint_layer, reads_apart, aligner)
    return extractor, JudgeEstimator(spec.outputs, encoder.width)


# The function that builds each system, by the name in ``ModelSpec.model``.
ENCODER_SYSTEMS: dict[str, Callable[[ModelSpec, float | None], ExtractorAndEstimator]] = {
    "qe_cross_encoder": _cross_encoder,
    "qe_electra": _dual_encoder,
    "qe_judge": _judge,
}
