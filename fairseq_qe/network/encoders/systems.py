"""The networks of the QE systems on pretrained encoders. They need no fairseq, so scoring starts sooner."""

import json
from collections.abc import Callable

from fairseq_qe.network.encoders.adapters import add_adapters
from fairseq_qe.network.encoders.bert import PackedBert, is_plain_bert
from fairseq_qe.network.encoders.extractors import CrossExtractor, SeparateExtractor
from fairseq_qe.network.encoders.hub_encoder import Frame, HubEncoder
from fairseq_qe.network.encoders.hub_models import EncoderFiles, build_model, max_positions, parse_config
from fairseq_qe.network.estimators.linear import LinearEstimator
from fairseq_qe.network.interface import Extractor
from fairseq_qe.network.spec import ModelSpec
from fairseq_qe.tokens.hub_codec import MarkedCodec

Parts = tuple[Extractor, LinearEstimator]


def build_encoder(
    spec: ModelSpec, key: str, texts: int, dropout: float | None = None
) -> tuple[HubEncoder, MarkedCodec]:
    """The encoder that ``spec.network[key]`` describes. Its positions are shared by ``texts`` texts.

    Only an encoder that will be trained has a ``dropout``.
    """
    files: EncoderFiles = spec.network[key]
    if dropout is None and is_plain_bert(settings := json.loads(files["config"])):
        model = PackedBert(settings)
    else:
        model = build_model(parse_config(files["config"]), dropout=dropout or 0.0)
    vocabulary = files["vocabulary"]
    frame = Frame(*vocabulary["frame"])
    if getattr(model.config, "type_vocab_size", 0) <= frame.second_type:
        frame = frame._replace(second_type=0)
    room = (max_positions(model) - 2 - (texts - 1) * len(frame.middle)) // texts
    encoder = HubEncoder(model, frame, spec.network.get("mix_layers", False))
    if rank := spec.network.get("adapter_rank", 0):
        add_adapters(model, rank)
    return encoder, MarkedCodec(vocabulary["tokenizer"], vocabulary["unknown"], room)


def _with_heads(spec: ModelSpec, extractor: Extractor, dropout: float | None, difference: bool) -> Parts:
    return extractor, LinearEstimator(
        spec.outputs,
        extractor.src_width,
        sum(extractor.mt_columns.values()),
        difference,
        spec.network["score_from_tags"],
        spec.network["word_priors"],
        dropout or 0.0,
        spec.network.get("gross_da"),
    )


def _cross_encoder(spec: ModelSpec, dropout: float | None) -> Parts:
    extractor = CrossExtractor(*build_encoder(spec, "encoder", 2, dropout))
    return _with_heads(spec, extractor, dropout, difference=False)


def _dual_encoder(spec: ModelSpec, dropout: float | None) -> Parts:
    (src, src_codec), (mt, mt_codec) = (build_encoder(spec, side, 1, dropout) for side in ("src", "mt"))
    return _with_heads(spec, SeparateExtractor(src, mt, [src_codec, mt_codec]), dropout, difference=True)


# By ``ModelSpec.model``.
ENCODER_SYSTEMS: dict[str, Callable[[ModelSpec, float | None], Parts]] = {
    "qe_cross_encoder": _cross_encoder,
    "qe_electra": _dual_encoder,
}
