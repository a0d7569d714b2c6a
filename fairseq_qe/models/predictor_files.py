"""Turning trained translation models into a description of a predictor, and that into the predictor."""

import io
import os
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from types import SimpleNamespace
from typing import Any

from fairseq.data import Dictionary, data_utils
from fairseq.models.transformer import TransformerModel
from torch import Tensor

from fairseq_qe.errors import InputError
from fairseq_qe.models.attention_gru import AttentionGRUModel
from fairseq_qe.models.checkpoint import options, own_state, read_checkpoint, task_name
from fairseq_qe.models.predictor import Predictor
from fairseq_qe.models.transformer_dlcl import DLCLTransformerModel
from fairseq_qe.text.codec import DictionaryCodec
from fairseq_qe.text.corpus import subword_file
from fairseq_qe.text.languages import LanguagePair, base_language
from fairseq_qe.text.lines import read_lines
from fairseq_qe.text.subwords import CONTROL_SYMBOLS, SubwordModel

# Longer lines are read in windows, even where positions remain: models are trained on far shorter ones.
WINDOW_TOKENS = 256

# The options that shape a model. Others name files, or are strings that fairseq evaluates.
_PER_STACK = "embed_dim ffn_embed_dim layers attention_heads normalize_before learned_pos"
_SHAPE = [
    *(f"{stack}_{name}" for stack in ("encoder", "decoder") for name in _PER_STACK.split()),
    *("decoder_input_dim", "decoder_output_dim", "max_source_positions", "max_target_positions"),
    *("activation_fn", "layernorm_embedding", "no_scale_embedding", "no_token_positional_embeddings"),
    *("share_all_embeddings", "share_decoder_input_output_embed", "no_decoder_final_norm"),
    *("no_cross_attention", "cross_self_attention", "no_dlcl"),
    *("embed_dim", "hidden_dim", "readout_dim"),
]


def read_predictor(args: Namespace, pair: LanguagePair) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The description and the weights of ``--predictor``, with ``--r2l-predictor`` if that is given."""
    checkpoint = read_checkpoint(args.predictor)
    kind, task = own_state(checkpoint).get("kind"), options(checkpoint, "task")
    if kind not in (None, "predictor"):
        raise InputError(f"{args.predictor}: a QE model, not a predictor; use --finetune-from-model")
    if not any(name.startswith(("decoder.layers.", "decoder.cell.")) for name in checkpoint["model"]):
        raise InputError(
            f"{args.predictor}: not a Transformer or an attention_gru, but a model of {task_name(checkpoint)}"
        )
    langs = own_state(checkpoint).get("langs") or _languages(task, args.predictor_data) or pair
    # Longer codes may be anything, such as src and tgt.
    if any(len(a) == 2 and a != b for a, b in zip(map(base_language, langs), pair.base(), strict=True)):
        raise InputError(f"{args.predictor}: translates {'-'.join(langs)}, but --langs is {pair}")

    description: dict[str, Any] = {"shapes": [_shape(checkpoint)], "share_encoder": False}
    description |= _vocabularies(args, own_state(checkpoint), langs)
    if kind == "predictor":
        if args.r2l_predictor:
            raise InputError("--r2l-predictor goes with a translation model; qe_predictor trains its own")
        description["shapes"] *= 1 if task["l2r_only"] else 2
        description["share_encoder"] = task["share_encoder"]
        return description, _load(build_predictor(description), checkpoint, args.predictor)
    weights = _load(_translation_model(description, 0), checkpoint, args.predictor)
    if args.r2l_predictor:
        checkpoint = read_checkpoint(args.r2l_predictor)
        description["shapes"].append(_shape(checkpoint))
        r2l = _load(_translation_model(description, 1), checkpoint, args.r2l_predictor)
        weights |= {f"r2l_{name}": value for name, value in r2l.items()}
    return description, weights


def read_l2r_predictor(args: Namespace, pair: LanguagePair) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The left-to-right half of ``--predictor``, which may also be a QE model that has one."""
    checkpoint = read_checkpoint(args.predictor)
    state = own_state(checkpoint)
    if description := state.get("network", {}).get("predictor"):
        if pair.base() not in (LanguagePair.parse(name).base() for name in state["segmenters"]):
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


def _shape(checkpoint: dict[str, Any]) -> dict[str, Any]:
    given = options(checkpoint, "model")
    for stack in ("encoder", "decoder"):  # Models trained through hydra nest these.
        if isinstance(given.get(stack), dict):
            given |= {f"{stack}_{name}": value for name, value in given[stack].items()}
    if not str(given.get("arch") or given.get("_name")).startswith("transformer_dlcl"):
        given.pop("no_dlcl", None)
    shape = {name: given[name] for name in _SHAPE if given.get(name) is not None}
    return shape | {"activation_fn": str(shape.get("activation_fn", "relu"))}


def _vocabularies(args: Namespace, stored: dict[str, Any], langs: Sequence[str]) -> dict[str, Any]:
    folder, symbols, subwords = args.predictor_data, stored.get("symbols"), []
    if symbols is None:
        if not folder:
            raise InputError(
                f"{args.predictor}: has no dictionaries; name their folder with --predictor-data"
            )
        symbols = [_read_symbols(os.path.join(folder, f"dict.{lang}.txt")) for lang in langs]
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


def _read_symbols(path: str) -> list[str]:
    text = "\n".join(filter(None, read_lines(path)))
    try:
        return list(Dictionary.load(io.StringIO(text)).symbols)
    except (ValueError, RuntimeError):
        raise InputError(f"{path}: not a fairseq dictionary, with a new symbol and a count a line") from None


def _translation_model(description: dict[str, Any], index: int, dropout: float = 0.0) -> Any:
    dictionaries = [Dictionary(), Dictionary()]
    for dictionary, symbols in zip(dictionaries, description["symbols"], strict=True):
        for symbol in symbols[len(CONTROL_SYMBOLS) :]:
            dictionary.add_symbol(symbol, overwrite=True)
    task = SimpleNamespace(source_dictionary=dictionaries[0], target_dictionary=dictionaries[1])
    shape = description["shapes"][index]
    args = Namespace(**{name: shape[name] for name in _SHAPE if name in shape})
    vars(args).update(dropout=dropout, attention_dropout=0.0, activation_dropout=0.0)
    if getattr(args, "share_all_embeddings", False):
        task.target_dictionary = task.source_dictionary
    if "readout_dim" in shape:
        return AttentionGRUModel.build_model(args, task)
    return (DLCLTransformerModel if "no_dlcl" in shape else TransformerModel).build_model(args, task)


def _load(model: Any, checkpoint: dict[str, Any], path: str) -> dict[str, Tensor]:
    """The weights under today's names, after a check that they fit."""
    weights = dict(checkpoint["model"])
    for stack in ("encoder", "decoder"):
        rows = len(weights.get(f"{stack}.embed_tokens.weight", ()))
        if rows and rows != (size := len(getattr(model, stack).dictionary)):
            raise InputError(f"{path}: its {stack} has {rows} symbols, but the dictionary has {size}")
    try:
        model.load_state_dict(weights)
    except (RuntimeError, KeyError):
        raise InputError(f"{path}: not a plain or DLCL Transformer, so it cannot be a predictor") from None
    return dict(model.state_dict())
