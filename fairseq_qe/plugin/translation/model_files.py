"""Rebuilding a translation model from its checkpoint, without trusting the options in it."""

import io
from argparse import Namespace
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from fairseq.data import Dictionary
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.models.transformer import TransformerModel
from torch import Tensor

from fairseq_qe.checkpoints.fairseq_files import options, task_name
from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import FilePath, read_lines
from fairseq_qe.plugin.translation.attention_gru import AttentionGRUModel
from fairseq_qe.plugin.translation.transformer_albert import AlbertTransformerModel
from fairseq_qe.plugin.translation.transformer_dlcl import DLCLTransformerModel
from fairseq_qe.tokens.subwords import CONTROL_SYMBOLS

# The options that shape a model. Others name files, or are strings that fairseq evaluates.
_PER_STACK = "embed_dim ffn_embed_dim layers attention_heads normalize_before learned_pos"
_SHAPE_OPTIONS = [
    *(f"{stack}_{name}" for stack in ("encoder", "decoder") for name in _PER_STACK.split()),
    *("decoder_input_dim", "decoder_output_dim", "max_source_positions", "max_target_positions"),
    *("activation_fn", "layernorm_embedding", "no_scale_embedding", "no_token_positional_embeddings"),
    *("share_all_embeddings", "share_decoder_input_output_embed", "no_decoder_final_norm"),
    *("no_cross_attention", "cross_self_attention", "no_dlcl"),
    *("embed_dim", "hidden_dim", "readout_dim"),
    *("source_embed_dim", "source_embed_rate", "albert_states", "albert_config"),
]
# Each of our model classes is recognised by an option that only it has.
_MODEL_BY_OPTION: dict[str, type[FairseqEncoderDecoderModel]] = {
    "readout_dim": AttentionGRUModel,
    "no_dlcl": DLCLTransformerModel,
    "albert_states": AlbertTransformerModel,
}


def shape_options(checkpoint: dict[str, Any], path: FilePath) -> dict[str, Any]:
    """Return the options that determine the shape of a checkpoint's translation model."""
    if not any(name.startswith(("decoder.layers.", "decoder.cell.")) for name in checkpoint["model"]):
        raise InputError(
            f"{path}: not a Transformer or an attention_gru, but a model of {task_name(checkpoint)}"
        )
    given = options(checkpoint, "model")
    for stack in ("encoder", "decoder"):  # Models trained through hydra nest these.
        if isinstance(given.get(stack), dict):
            given |= {f"{stack}_{name}": value for name, value in given[stack].items()}
    if not str(given.get("arch") or given.get("_name")).startswith("transformer_dlcl"):
        given.pop("no_dlcl", None)
    shape = {name: given[name] for name in _SHAPE_OPTIONS if given.get(name) is not None}
    shape["activation_fn"] = str(shape.get("activation_fn", "relu"))
    return shape


def read_symbols(path: str) -> list[str]:
    """Return the symbols of a fairseq dictionary file, starting with the control symbols."""
    text = "\n".join(line for line in read_lines(path) if line)
    try:
        return list(Dictionary.load(io.StringIO(text)).symbols)
    except (ValueError, RuntimeError):
        raise InputError(f"{path}: not a fairseq dictionary, with a new symbol and a count a line") from None


def build_translation_model(
    shape: dict[str, Any], symbols: Sequence[Sequence[str]], dropout: float = 0.0
) -> FairseqEncoderDecoderModel:
    """Build an untrained model from its :func:`shape_options`, and its source and target symbols."""
    source_symbols, target_symbols = symbols
    task = SimpleNamespace(
        source_dictionary=_dictionary(source_symbols), target_dictionary=_dictionary(target_symbols)
    )
    args = Namespace(**{name: shape[name] for name in _SHAPE_OPTIONS if name in shape})
    args.dropout = dropout
    args.attention_dropout = 0.0
    args.activation_dropout = 0.0
    if getattr(args, "share_all_embeddings", False):
        task.target_dictionary = task.source_dictionary
    for option, model_class in _MODEL_BY_OPTION.items():
        if option in shape:
            return model_class.build_model(args, task)
    return TransformerModel.build_model(args, task)


def _dictionary(symbols: Sequence[str]) -> Dictionary:
    dictionary = Dictionary()
    for symbol in symbols[len(CONTROL_SYMBOLS) :]:
        dictionary.add_symbol(symbol, overwrite=True)
    return dictionary


def load_weights(
    model: FairseqEncoderDecoderModel, checkpoint: dict[str, Any], path: FilePath
) -> dict[str, Tensor]:
    """Load a checkpoint's weights into the model if they fit, and return them under their current names."""
    weights = dict(checkpoint["model"])
    for stack in ("encoder", "decoder"):
        factorised_table = weights.get(f"{stack}.embed_tokens.table.weight", ())
        rows = len(weights.get(f"{stack}.embed_tokens.weight", factorised_table))
        size = len(getattr(model, stack).dictionary)
        if rows and rows != size:
            raise InputError(f"{path}: its {stack} has {rows} symbols, but the dictionary has {size}")
    try:
        model.load_state_dict(weights)
    except (RuntimeError, KeyError):
        raise InputError(f"{path}: not a plain or DLCL Transformer, or a transformer_albert") from None
    return dict(model.state_dict())
