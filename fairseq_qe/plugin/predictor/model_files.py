"""Turning trained translation models into a description of a predictor, and that into the predictor."""

import os
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from fairseq.data import data_utils
from torch import Tensor

from fairseq_qe.checkpoints.fairseq_files import options, own_state, read_checkpoint
from fairseq_qe.corpus.prepared_folder import subword_file
from fairseq_qe.errors import InputError
from fairseq_qe.plugin.predictor.model import Predictor
from fairseq_qe.plugin.translation.model_files import (
    build_translation_model,
    load_weights,
    read_symbols,
    shape_of,
)
from fairseq_qe.text.languages import LanguagePair, base_language, names_a_language
from fairseq_qe.tokens.codec import DictionaryCodec
from fairseq_qe.tokens.subwords import SubwordModel

# Longer lines are read in windows, even where positions remain: models are trained on far shorter ones.
WINDOW_TOKENS = 256


def read_predictor(args: Namespace, pair: LanguagePair) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The description and the weights of ``--predictor``, with ``--r2l-predictor`` if that is given."""
    checkpoint = read_checkpoint(args.predictor)
    kind, task = own_state(checkpoint).get("kind"), options(checkpoint, "task")
    if kind not in (None, "predictor"):
        raise InputError(f"{args.predictor}: a QE model, not a predictor; use --finetune-from-model")
    shape = shape_of(checkpoint, args.predictor)
    langs = (
        own_state(checkpoint).get("langs") or _languages(task, args.predictor_data) or pair.with_underscores()
    )
    # Its codes may be anything, such as src and tgt.
    if any(
        names_a_language(own) and base_language(own) != wanted
        for own, wanted in zip(langs, pair.base(), strict=True)
    ):
        raise InputError(f"{args.predictor}: translates {'-'.join(langs)}, but --langs is {pair}")

    description: dict[str, Any] = {"shapes": [shape], "share_encoder": False}
    description |= _vocabularies(args, own_state(checkpoint), langs)
    if kind == "predictor":
        if args.r2l_predictor:
            raise InputError("--r2l-predictor goes with a translation model; qe_predictor trains its own")
        description["shapes"] = [shape] if task["l2r_only"] else [shape, shape]
        description["share_encoder"] = task["share_encoder"]
        return description, load_weights(build_predictor(description), checkpoint, args.predictor)
    weights = load_weights(_translation_model(description, 0), checkpoint, args.predictor)
    if args.r2l_predictor:
        checkpoint = read_checkpoint(args.r2l_predictor)
        description["shapes"].append(shape_of(checkpoint, args.r2l_predictor))
        r2l = load_weights(_translation_model(description, 1), checkpoint, args.r2l_predictor)
        weights |= {f"r2l_{name}": value for name, value in r2l.items()}
    return description, weights


def read_l2r_predictor(args: Namespace, pair: LanguagePair) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The left-to-right half of ``--predictor``, which may also be a QE model that has one."""
    checkpoint = read_checkpoint(args.predictor)
    state = own_state(checkpoint)
    if description := state.get("network", {}).get("predictor"):
        if not pair.closest(state["segmenters"]):
            raise InputError(f"{args.predictor}: was trained on {', '.join(state['segmenters'])}, not {pair}")
        parts = (name.partition(".predictor.") for name in checkpoint["model"])
        weights = {rest: checkpoint["model"][start + middle + rest] for start, middle, rest in parts if rest}
    else:
        description, weights = read_predictor(args, pair)
    description = description | {"shapes": description["shapes"][:1], "share_encoder": False}
    return description, {name: value for name, value in weights.items() if not name.startswith("r2l_")}


def build_predictor(description: dict[str, Any], dropout: float = 0.0) -> Predictor:
    l2r, *r2l = (_translation_model(description, i, dropout) for i in range(len(description["shapes"])))
    return Predictor(l2r, r2l[0] if r2l else None, description["share_encoder"])


def build_codecs(description: dict[str, Any]) -> list[DictionaryCodec]:
    codecs = []
    for i, side in enumerate(("source", "target")):
        positions = min(shape.get(f"max_{side}_positions", 1024) for shape in description["shapes"])
        subwords = SubwordModel(**description["subwords"][i])
        codecs.append(DictionaryCodec(subwords, description["symbols"][i], min(positions - 1, WINDOW_TOKENS)))
    return codecs


def _languages(task: dict[str, Any], folder: str | None) -> Sequence[str] | None:
    """fairseq saves a model's languages only if they were given. Otherwise its binaries' names tell them."""
    langs = task.get("source_lang"), task.get("target_lang")
    if not all(langs) and folder and os.path.isdir(folder):
        langs = data_utils.infer_language_pair(folder)
    return list(map(str, langs)) if all(langs) else None


def _vocabularies(args: Namespace, stored: dict[str, Any], langs: Sequence[str]) -> dict[str, Any]:
    folder, symbols, subwords = args.predictor_data, stored.get("symbols"), []
    if symbols is None:
        if not folder:
            raise InputError(
                f"{args.predictor}: has no dictionaries; name their folder with --predictor-data"
            )
        symbols = [read_symbols(os.path.join(folder, f"dict.{lang}.txt")) for lang in langs]
    for side, lang, kept in zip(("src", "mt"), langs, stored.get("subwords", [None, None]), strict=True):
        path = getattr(args, f"{side}_subwords") or (folder and subword_file(folder, lang))
        if not path and not kept:
            raise InputError(f"{args.predictor}: has no subword model for {lang}; give --{side}-subwords")
        subwords.append(asdict(SubwordModel.read(path)) if path else kept)
    for side, model, known in zip(("src", "mt"), subwords, symbols, strict=True):
        if sum("▁" in s for s in known) > len(known) / 20 and model["scheme"] != "sentencepiece":
            raise InputError(
                f"--{side}-subwords: the dictionary holds sentencepiece's pieces; give its .model"
            )
        if model["scheme"] == "sentencepiece" and not any("▁" in symbol for symbol in known):
            raise InputError(f"--{side}-subwords: the dictionary holds none of sentencepiece's pieces")
    return {"symbols": symbols, "subwords": subwords}


def _translation_model(description: dict[str, Any], index: int, dropout: float = 0.0) -> Any:
    return build_translation_model(description["shapes"][index], description["symbols"], dropout)
