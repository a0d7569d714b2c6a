"""Where ELECTRA's pre-training starts: from public weights, or from nothing."""

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from torch import Tensor

from fairseq_qe.checkpoints import hub_files
from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders import hub_models
from fairseq_qe.network.encoders.hub_models import ENCODER, MASKED_LM, PRETRAINING, Vocabulary

# BERT is an ELECTRA network whose embeddings are as wide as its layers, under other names.
_FROM_BERT = {
    "bert.": "electra.",
    "cls.predictions.transform.": "generator_predictions.",
    "cls.predictions.decoder.": "generator_lm_head.",
}
_SHARED_SETTINGS = (
    "vocab_size",
    "max_position_embeddings",
    "type_vocab_size",
    "layer_norm_eps",
    "pad_token_id",
)
_LAYER_SETTINGS = (
    "hidden_size",
    "num_hidden_layers",
    "num_attention_heads",
    "intermediate_size",
    "hidden_act",
)


def describe(args: Namespace, lines: Iterable[str]) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The two networks' settings and vocabulary, and whichever weights are pretrained."""
    if args.discriminator and args.vocabulary:
        raise InputError("--discriminator has a vocabulary of its own: leave out --vocabulary")
    if args.generator and not args.discriminator:
        raise InputError("--generator needs --discriminator, since they share their embeddings")
    if name := args.discriminator or args.vocabulary:
        vocabulary = hub_files.read_masking_vocabulary(name)
    else:
        vocabulary = hub_files.learn_vocabulary(lines, args.vocabulary_size)
    configs, weights = _continued(args) if args.discriminator else (_fresh(args, vocabulary), {})
    return {part: hub_models.config_text(config) for part, config in configs.items()} | {
        "vocabulary": vocabulary
    }, weights


def _fresh(args: Namespace, vocabulary: Vocabulary) -> dict[str, Any]:
    from tokenizers import Tokenizer
    from transformers import ElectraConfig

    tokenizer = Tokenizer.from_str(vocabulary["tokenizer"])
    sizes = {
        "discriminator": (args.encoder_layers, args.encoder_dim),
        "generator": (args.generator_layers, args.generator_dim),
    }
    for _, width in sizes.values():
        if width > 64 and width % 64:
            raise InputError(f"a width of {width} cannot be split into attention heads of 64")
    return {
        part: ElectraConfig(
            vocab_size=tokenizer.get_vocab_size(),
            pad_token_id=tokenizer.token_to_id(vocabulary["special"].get("pad_token", "")),
            embedding_size=args.embedding_dim,
            hidden_size=width,
            num_hidden_layers=layers,
            num_attention_heads=max(width // 64, 1),
            intermediate_size=4 * width,
        )
        for part, (layers, width) in sizes.items()
    }


def _continued(args: Namespace) -> tuple[dict[str, Any], dict[str, Tensor]]:
    names = {"generator": args.generator or args.discriminator, "discriminator": args.discriminator}
    kinds = {part: hub_files.read_config(name).model_type for part, name in names.items()}
    for part, kind in kinds.items():
        if kind not in ("bert", "electra"):
            raise InputError(f"{names[part]}: is a {kind}; pre-training continues from ELECTRA or BERT")
    try:
        generator = hub_files.read_model(names["generator"], MASKED_LM, args.generator_layers)
    except InputError as error:
        raise InputError(f"{error}{'' if args.generator else '; name one with --generator'}") from None
    is_bert = kinds["discriminator"] == "bert"
    discriminator = hub_files.read_model(
        args.discriminator, ENCODER if is_bert else PRETRAINING, args.encoder_layers
    )
    configs = {"discriminator": _as_electra(discriminator.config), "generator": _as_electra(generator.config)}
    for setting in ("vocab_size", "embedding_size"):
        if len({getattr(config, setting) for config in configs.values()}) > 1:
            raise InputError(
                f"{' and '.join(names.values())} differ in {setting}, so cannot share embeddings"
            )
    for setting in _SHARED_SETTINGS[1:3]:
        setattr(configs["generator"], setting, getattr(configs["discriminator"], setting))
    weights = {f"generator.{_renamed(key)}": value for key, value in generator.state_dict().items()}
    weights.pop("generator.cls.predictions.bias", None)  # The decoder has it too.
    for key, value in discriminator.state_dict().items():
        key = f"electra.{key}" if is_bert else key
        weights[f"discriminator.{key}"] = value
        if key.startswith("electra.embeddings."):
            weights[f"generator.{key}"] = value
    weights["generator.generator_lm_head.weight"] = discriminator.get_input_embeddings().weight
    return configs, weights


def _as_electra(config: Any) -> Any:
    from transformers import ElectraConfig

    settings = {name: getattr(config, name) for name in (*_SHARED_SETTINGS, *_LAYER_SETTINGS)}
    return ElectraConfig(embedding_size=getattr(config, "embedding_size", config.hidden_size), **settings)


def _renamed(key: str) -> str:
    return next((new + key.removeprefix(old) for old, new in _FROM_BERT.items() if key.startswith(old)), key)
