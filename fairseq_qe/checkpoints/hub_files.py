"""Reading Hugging Face models, and rebuilding them from what a checkpoint keeps.

transformers takes seconds to import, so it is imported only when a model needs it.
"""

import json
import logging
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import islice
from typing import Any, TypedDict

import torch
from torch import Tensor

from fairseq_qe.checkpoints.pretrained_files import ALBERT, ELECTRA, read_pretrained
from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders.hub_encoder import Frame, first_position, use_cheap_dropout
from fairseq_qe.network.encoders.packed import PACKED_ATTENTION, PACKED_TYPES, packed_attention
from fairseq_qe.tokens.wordpiece import SPECIAL_TOKENS, learn_wordpiece

MODEL_TYPES = sorted([*PACKED_TYPES, "deberta-v2", "distilbert", "mpnet", "rembert"])
_UNSAFE = re.compile("^_|implementation|auto_map|quantization")
# The kinds of model, by the class that transformers builds each with.
ENCODER, MASKED_LM, PRETRAINING = "AutoModel", "AutoModelForMaskedLM", "AutoModelForPreTraining"
# Where each has its configuration and its weights in a checkpoint of our pre-training.
_PARTS = {
    (ELECTRA, ENCODER): ("discriminator", "discriminator.electra."),
    (ELECTRA, MASKED_LM): ("generator", "generator."),
    (ELECTRA, PRETRAINING): ("discriminator", "discriminator."),
    (ALBERT, ENCODER): ("config", "network.albert."),
    (ALBERT, MASKED_LM): ("config", "network."),
    (ALBERT, PRETRAINING): ("config", "network."),
}
_VOCABULARY_LINES = 2_000_000


class Vocabulary(TypedDict):
    """``tokenizer`` is the text of a ``tokenizer.json``, and ``special`` names its control tokens."""

    tokenizer: str
    special: dict[str, str]
    unknown: int
    frame: list[Any]


class EncoderFiles(TypedDict):
    """An encoder without its weights. ``config`` is the text of a ``config.json``."""

    config: str
    vocabulary: Vocabulary


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """Makes one line of an error. Hides the log of each request, and the report of unused heads."""
    if not os.path.isdir(name) and (name.startswith((".", "/", "~")) or name.endswith(".pt")):
        raise InputError(f"{name}: no such file or folder")
    disabled = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with no_progress_bars():
            yield
    except InputError:
        raise
    except Exception as error:  # The hub, and each kind of file, has errors of its own.
        what = "cannot be read" if os.path.isdir(name) else "is no folder, and did not load from the hub"
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{name}: {what}: {cause}") from None
    finally:
        logging.disable(disabled)


@contextmanager
def no_progress_bars() -> Iterator[None]:
    """transformers draws one even for the instant that weights take to map. Downloads keep theirs."""
    from transformers.utils.logging import set_tqdm_hook

    previous = set_tqdm_hook(lambda make, args, options: make(*args, **options | {"disable": True}))
    try:
        yield
    finally:
        set_tqdm_hook(previous)


def read_vocabulary(name: str) -> Vocabulary:
    from transformers import AutoTokenizer

    if os.path.isfile(name):
        vocabulary: Vocabulary = read_pretrained(name).network["vocabulary"]
        return vocabulary
    with _reading(name):
        tokenizer: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        if not tokenizer.is_fast:
            raise InputError(f"{name}: its tokeniser has no tokenizer.json")
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise InputError(f"{name}: has no tokeniser files")
        return describe_tokenizer(tokenizer)


def read_masking_vocabulary(name: str) -> Vocabulary:
    vocabulary = read_vocabulary(name)
    if "mask_token" not in vocabulary["special"]:
        raise InputError(f"{name}: its tokeniser has no mask token")
    return vocabulary


def learn_vocabulary(lines: Iterable[str], size: int) -> Vocabulary:
    return own_vocabulary(learn_wordpiece(list(islice(lines, _VOCABULARY_LINES)), size))


def own_vocabulary(tokenizer: Any) -> Vocabulary:
    """That of a ``tokenizers.Tokenizer`` with BERT's control tokens."""
    from transformers import PreTrainedTokenizerFast

    return describe_tokenizer(PreTrainedTokenizerFast(tokenizer_object=tokenizer, **SPECIAL_TOKENS))


def describe_tokenizer(tokenizer: Any) -> Vocabulary:
    backend = tokenizer.backend_tokenizer
    backend.no_truncation()
    backend.no_padding()
    pair = backend.encode("a", "b")
    controls = [i for i, is_control in zip(pair.ids, pair.special_tokens_mask, strict=True) if is_control]
    if len(controls) < 3:  # As in GPT-2, whose one control token parts its documents.
        controls = [tokenizer.eos_token_id] * 3
    frame = Frame(controls[0], controls[1:-1], controls[-1], pair.type_ids[-1])
    unknown = frame.end if tokenizer.unk_token_id is None else tokenizer.unk_token_id
    special = {role: token for role, token in tokenizer.special_tokens_map.items() if isinstance(token, str)}
    return Vocabulary(tokenizer=backend.to_str(), special=special, unknown=unknown, frame=list(frame))


def read_model(name: str, kind: str = ENCODER, layers: int | None = None) -> Any:
    """A model from the hub, a folder or our pre-training, cut to its lowest ``layers``.

    No weight is left at random.
    """
    import transformers

    config = read_config(name, kind)
    if layers is not None:
        if not 0 < layers <= config.num_hidden_layers:
            raise InputError(f"{name}: has {config.num_hidden_layers} layers, so it cannot keep {layers}")
        config.num_hidden_layers = layers
    if os.path.isfile(name):
        model, found = build_model(config, kind), read_pretrained(name)
        _, part = _PARTS[found.kind, kind]
        weights = {k.removeprefix(part): v for k, v in found.weights.items() if k.startswith(part)}
        missing = model.load_state_dict(weights, strict=False).missing_keys
    else:
        with _reading(name):
            if type(config) not in getattr(transformers, kind)._model_mapping:
                raise InputError(f"{name}: is a {config.model_type}, not a masked language model")
            model, report = getattr(transformers, kind).from_pretrained(
                name, config=config, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
            )
        missing = sorted(key for key in report["missing_keys"] if "pooler." not in key)
    if missing:
        lacking = "a masked language model" if kind == MASKED_LM else "complete"
        raise InputError(f"{name}: is not {lacking}; it lacks {missing[0]}")
    return _without_pooler(model)


def read_config(name: str, kind: str = ENCODER) -> Any:
    from transformers import AutoConfig

    if os.path.isfile(name):
        found = read_pretrained(name)
        return parse_config(found.network[_PARTS[found.kind, kind][0]])
    with _reading(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    _check_type(config.model_type, name)
    return config


def _check_type(model_type: str, name: str) -> None:
    if model_type not in MODEL_TYPES:
        raise InputError(f"{name}: is a {model_type}; the encoders that work are {', '.join(MODEL_TYPES)}")


def read_encoder(name: str, layers: int | None) -> tuple[EncoderFiles, dict[str, Tensor]]:
    model = read_model(name, layers=layers)
    files = EncoderFiles(config=config_text(model.config), vocabulary=read_vocabulary(name))
    return files, model.state_dict()


def config_text(config: Any) -> str:
    return json.dumps(_settings(config.to_json_string(use_diff=False)))


def parse_config(text: str) -> Any:
    from transformers import AutoConfig

    settings = _settings(text)
    _check_type(settings["model_type"], "the checkpoint's encoder")
    return AutoConfig.for_model(**settings)


def _settings(text: str) -> dict[str, Any]:
    """Without the path that it was read from, or any setting that can name code to fetch and run."""
    return {name: value for name, value in json.loads(text).items() if not _UNSAFE.search(name)}


def build_model(config: Any, kind: str = ENCODER, dropout: float = 0.0, initialise: bool = False) -> Any:
    """A model for :func:`run_encoder`. Unless told to ``initialise``, it waits for weights to be loaded."""
    import transformers
    from transformers.initialization import no_init_weights

    transformers.AttentionInterface.register(PACKED_ATTENTION, packed_attention)
    attention = PACKED_ATTENTION if config.model_type in PACKED_TYPES else "eager"
    config.use_cache = False
    with nullcontext() if initialise else no_init_weights():
        model = getattr(transformers, kind).from_config(
            config, dtype=torch.float32, attn_implementation=attention, trust_remote_code=False
        )
    model.tie_weights()
    use_cheap_dropout(model, dropout)
    return _without_pooler(model)


def max_positions(model: Any) -> int:
    return int(model.config.max_position_embeddings) - first_position(model.base_model)


def _without_pooler(model: Any) -> Any:
    if hasattr(model, "pooler"):
        model.pooler = None
    return model
