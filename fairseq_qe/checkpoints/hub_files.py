"""Reading Hugging Face models and tokenisers, from the hub, a folder or a checkpoint of our pre-training.

transformers takes seconds to import, so it is imported only when a model needs it.
"""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import torch
from torch import Tensor

from fairseq_qe.checkpoints.hub_cache import locate
from fairseq_qe.checkpoints.pretrained_files import ALBERT, ELECTRA, read_pretrained
from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders.hub_encoder import Frame
from fairseq_qe.network.encoders.hub_models import (
    ENCODER,
    MASKED_LM,
    PRETRAINING,
    EncoderFiles,
    Vocabulary,
    build_model,
    check_model_type,
    config_text,
    parse_config,
    without_pooler,
)
from fairseq_qe.tokens.wordpiece import SPECIAL_TOKENS, learn_wordpiece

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


@contextmanager
def _reading(name: str, revision: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the first argument and the options of ``from_pretrained``, and turn any error into one line.

    It also hides the log of each request, and the report of unused heads.
    """
    if not os.path.isdir(name) and (name.startswith((".", "/", "~")) or name.endswith(".pt")):
        raise InputError(f"{name}: no such file or folder")
    disabled = logging.root.manager.disable
    try:
        place, revision = locate(name, revision)
        logging.disable(logging.WARNING)
        with no_progress_bars():
            yield place, {"revision": revision, "trust_remote_code": False}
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
    """Hide the bar that transformers draws even for the instant that weights take to map.

    Downloads keep theirs.
    """
    from transformers.utils.logging import set_tqdm_hook

    previous = set_tqdm_hook(lambda make, args, options: make(*args, **options | {"disable": True}))
    try:
        yield
    finally:
        set_tqdm_hook(previous)


def read_vocabulary(name: str, revision: str | None = None) -> Vocabulary:
    from transformers import AutoTokenizer

    if os.path.isfile(name):
        vocabulary: Vocabulary = read_pretrained(name).network["vocabulary"]
        return vocabulary
    with _reading(name, revision) as (place, options):
        tokenizer: Any = AutoTokenizer.from_pretrained(place, **options)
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
    """The vocabulary of a ``tokenizers.Tokenizer`` that has BERT's control tokens."""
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


def read_model(name: str, kind: str = ENCODER, layers: int | None = None, revision: str | None = None) -> Any:
    """A model from the hub, a folder or our pre-training, cut to its lowest ``layers``.

    No weight is left at random.
    """
    import transformers

    config = read_config(name, kind, revision)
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
        with _reading(name, revision) as (place, options):
            if type(config) not in getattr(transformers, kind)._model_mapping:
                raise InputError(f"{name}: is a {config.model_type}, not a masked language model")
            model, report = getattr(transformers, kind).from_pretrained(
                place, config=config, dtype=torch.float32, output_loading_info=True, **options
            )
        missing = sorted(key for key in report["missing_keys"] if "pooler." not in key)
    if missing:
        lacking = "a masked language model" if kind == MASKED_LM else "complete"
        raise InputError(f"{name}: is not {lacking}; it lacks {missing[0]}")
    return without_pooler(model)


def read_config(name: str, kind: str = ENCODER, revision: str | None = None) -> Any:
    from transformers import AutoConfig

    if os.path.isfile(name):
        found = read_pretrained(name)
        return parse_config(found.network[_PARTS[found.kind, kind][0]])
    with _reading(name, revision) as (place, options):
        config = AutoConfig.from_pretrained(place, **options)
    check_model_type(config.model_type, name)
    return config


def read_encoder(
    name: str, layers: int | None, revision: str | None = None
) -> tuple[EncoderFiles, dict[str, Tensor]]:
    """An encoder's description and its weights, cut to its lowest ``layers``."""
    model = read_model(name, layers=layers, revision=revision)
    files = EncoderFiles(config=config_text(model.config), vocabulary=read_vocabulary(name, revision))
    return files, model.state_dict()
