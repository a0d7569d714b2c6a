"""Turning trained translation models into a description of a predictor, and that into the predictor."""

import os
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from fairseq.data import data_utils
from fairseq.models import FairseqEncoderDecoderModel
from torch import Tensor

from fairseq_qe.checkpoints.fairseq_files import options, own_state, read_checkpoint
from fairseq_qe.corpus.prepared_folder import subword_file
from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import FilePath
from fairseq_qe.outputs import SIDES
from fairseq_qe.plugin.predictor.model import Predictor
from fairseq_qe.plugin.translation.model_files import (
    build_translation_model,
    load_weights,
    read_symbols,
    shape_options,
)
from fairseq_qe.text.languages import LanguagePair, base_language, names_a_language
from fairseq_qe.tokens.codec import DictionaryCodec
from fairseq_qe.tokens.subwords import SENTENCEPIECE, SubwordModel

# Longer lines are read in windows, even where positions remain: models are trained on far shorter ones.
WINDOW_TOKENS = 256


def read_predictor(args: Namespace, pair: LanguagePair) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Return the description and the weights of ``--predictor``, with ``--r2l-predictor`` if that is given.

    The description is plain data, from which :func:`build_predictor` and :func:`build_codecs` work.
    """
    checkpoint = read_checkpoint(args.predictor)
    state = own_state(checkpoint)
    task = options(checkpoint, "task")
    kind = state.get("kind")
    if kind not in (None, "predictor"):
        raise InputError(f"{args.predictor}: a QE model, not a predictor; use --finetune-from-model")
    shape = shape_options(checkpoint, args.predictor)
    langs = state.get("langs") or _task_languages(task, args.predictor_data) or pair.with_underscores()
    check_languages(args.predictor, langs, pair)

    vocabularies = _read_vocabularies(args, state, langs)
    description: dict[str, Any]
    if kind == "predictor":
        if args.r2l_predictor:
            raise InputError("--r2l-predictor goes with a translation model; qe_predictor trains its own")
        description = stored_description(checkpoint, args.predictor) | vocabularies
        return description, load_weights(build_predictor(description), checkpoint, args.predictor)
    description = {"shapes": [shape], "share_encoder": False, **vocabularies}
    weights = load_weights(_translation_model(description, 0), checkpoint, args.predictor)
    if args.r2l_predictor:
        checkpoint = read_checkpoint(args.r2l_predictor)
        description["shapes"].append(shape_options(checkpoint, args.r2l_predictor))
        r2l = load_weights(_translation_model(description, 1), checkpoint, args.r2l_predictor)
        weights |= {f"r2l_{name}": value for name, value in r2l.items()}
    return description, weights


def stored_description(checkpoint: dict[str, Any], path: FilePath) -> dict[str, Any]:
    """Return the description of a checkpoint of ``qe_predictor``, with the vocabularies that it holds."""
    task, state, shape = options(checkpoint, "task"), own_state(checkpoint), shape_options(checkpoint, path)
    return {
        "shapes": [shape] if task["l2r_only"] else [shape, shape],
        "share_encoder": task["share_encoder"],
        "symbols": state["symbols"],
        "subwords": state["subwords"],
    }


def read_l2r_predictor(args: Namespace, pair: LanguagePair) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Return the description and the weights of the left-to-right half of ``--predictor``.

    That file may also be a QE model that contains a predictor.
    """
    checkpoint = read_checkpoint(args.predictor)
    state = own_state(checkpoint)
    description = state.get("network", {}).get("predictor")
    if description:
        if not pair.closest(state["segmenters"]):
            raise InputError(f"{args.predictor}: was trained on {', '.join(state['segmenters'])}, not {pair}")
        weights = {}
        for name, value in checkpoint["model"].items():
            _, _, name_in_predictor = name.partition(".predictor.")
            if name_in_predictor:
                weights[name_in_predictor] = value
    else:
        description, weights = read_predictor(args, pair)
    description = description | {"shapes": description["shapes"][:1], "share_encoder": False}
    return description, {name: value for name, value in weights.items() if not name.startswith("r2l_")}


def build_predictor(description: dict[str, Any], dropout: float = 0.0) -> Predictor:
    """Build an untrained predictor from the description that :func:`read_predictor` returns."""
    l2r = _translation_model(description, 0, dropout)
    r2l = _translation_model(description, 1, dropout) if len(description["shapes"]) > 1 else None
    return Predictor(l2r, r2l, description["share_encoder"])


def build_codecs(description: dict[str, Any]) -> list[DictionaryCodec]:
    """Build the source's and the target's codec from a predictor's description."""
    codecs = []
    for index, side in enumerate(("source", "target")):
        positions = min(shape.get(f"max_{side}_positions", 1024) for shape in description["shapes"])
        subwords = SubwordModel(**description["subwords"][index])
        max_tokens = min(positions - 1, WINDOW_TOKENS)
        codecs.append(DictionaryCodec(subwords, description["symbols"][index], max_tokens))
    return codecs


def _task_languages(task: dict[str, Any], folder: str | None) -> Sequence[str] | None:
    """Return a translation model's two language codes, if they can be found.

    fairseq saves them only if they were given as options. Otherwise the names of the binarised files tell.
    """
    langs = task.get("source_lang"), task.get("target_lang")
    if not all(langs) and folder and os.path.isdir(folder):
        langs = data_utils.infer_language_pair(folder)
    return list(map(str, langs)) if all(langs) else None


def check_languages(path: FilePath, langs: Sequence[str], pair: LanguagePair) -> None:
    """Refuse a predictor of other languages. Codes that name no language, such as src and tgt, pass."""
    for code, wanted in zip(langs, pair.base(), strict=True):
        if names_a_language(code) and base_language(code) != wanted:
            raise InputError(f"{path}: translates {'-'.join(langs)}, and not {pair}")


def _read_vocabularies(args: Namespace, state: dict[str, Any], langs: Sequence[str]) -> dict[str, Any]:
    """Return both sides' ``symbols`` and ``subwords``, from the checkpoint's state or the files given."""
    folder = args.predictor_data
    symbols = state.get("symbols")
    if symbols is None:
        if not folder:
            raise InputError(
                f"{args.predictor}: has no dictionaries; name their folder with --predictor-data"
            )
        symbols = [read_symbols(os.path.join(folder, f"dict.{lang}.txt")) for lang in langs]
    subwords = []
    for side, lang, stored in zip(SIDES, langs, state.get("subwords", [None, None]), strict=True):
        path = getattr(args, f"{side}_subwords")
        if not path and folder:
            path = subword_file(folder, lang)
        if not path and not stored:
            raise InputError(f"{args.predictor}: has no subword model for {lang}; give --{side}-subwords")
        subwords.append(asdict(SubwordModel.read(path)) if path else stored)
    for side, model, side_symbols in zip(SIDES, subwords, symbols, strict=True):
        _check_scheme(side, model["scheme"], side_symbols)
    return {"symbols": symbols, "subwords": subwords}


def _check_scheme(side: str, scheme: str, symbols: Sequence[str]) -> None:
    """Refuse a subword model of another scheme than the one that the dictionary was made with."""
    sentencepiece_symbols = [symbol for symbol in symbols if "▁" in symbol]
    if scheme != SENTENCEPIECE and len(sentencepiece_symbols) > len(symbols) / 20:
        raise InputError(f"--{side}-subwords: the dictionary holds sentencepiece's pieces; give its .model")
    if scheme == SENTENCEPIECE and not sentencepiece_symbols:
        raise InputError(f"--{side}-subwords: the dictionary holds none of sentencepiece's pieces")


def _translation_model(
    description: dict[str, Any], index: int, dropout: float = 0.0
) -> FairseqEncoderDecoderModel:
    """Build one direction's model: ``index`` is 0 for left to right, and 1 for right to left."""
    return build_translation_model(description["shapes"][index], description["symbols"], dropout)
