"""Where ELECTRA's pre-training starts: from public weights, or from nothing."""

from argparse import Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from torch import Tensor

from fairseq_qe.checkpoints import hub_files
from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders import hub_models
from fairseq_qe.network.encoders.hub_models import ENCODER, MASKED_LM, PRETRAINING, Vocabulary

if TYPE_CHECKING:
    from transformers import ElectraConfig, PretrainedConfig, PreTrainedModel

_HEAD_WIDTH = 64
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


def starting_network(args: Namespace, lines: Iterable[str]) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Return the two networks' settings and vocabulary, and whichever of their weights are pretrained."""
    if args.discriminator and args.vocabulary:
        raise InputError("--discriminator has a vocabulary of its own: leave out --vocabulary")
    if args.generator and not args.discriminator:
        raise InputError("--generator needs --discriminator, since they share their embeddings")
    vocabulary_name = args.discriminator or args.vocabulary
    if vocabulary_name:
        vocabulary = hub_files.read_masking_vocabulary(vocabulary_name)
    else:
        vocabulary = hub_files.learn_vocabulary(lines, args.vocabulary_size)
    if args.discriminator:
        configs, weights = _read_pretrained(args)
    else:
        configs = _new_configs(args, vocabulary)
        weights = {}
    network: dict[str, Any] = {part: hub_models.config_text(config) for part, config in configs.items()}
    network["vocabulary"] = vocabulary
    return network, weights


def _new_configs(args: Namespace, vocabulary: Vocabulary) -> dict[str, "ElectraConfig"]:
    """Return the configurations of a discriminator and a generator that start from scratch."""
    from tokenizers import Tokenizer
    from transformers import ElectraConfig

    tokenizer = Tokenizer.from_str(vocabulary["tokenizer"])
    sizes = {
        "discriminator": (args.encoder_layers, args.encoder_dim),
        "generator": (args.generator_layers, args.generator_dim),
    }
    for _, width in sizes.values():
        if width > _HEAD_WIDTH and width % _HEAD_WIDTH:
            raise InputError(f"a width of {width} cannot be split into attention heads of {_HEAD_WIDTH}")
    return {
        part: ElectraConfig(
            vocab_size=tokenizer.get_vocab_size(),
            pad_token_id=tokenizer.token_to_id(vocabulary["special"].get("pad_token", "")),
            embedding_size=args.embedding_dim,
            hidden_size=width,
            num_hidden_layers=layers,
            num_attention_heads=max(width // _HEAD_WIDTH, 1),
            intermediate_size=4 * width,
        )
        for part, (layers, width) in sizes.items()
    }


def _read_pretrained(args: Namespace) -> tuple[dict[str, "ElectraConfig"], dict[str, Tensor]]:
    """Return the configurations and the weights of ``--discriminator`` and ``--generator``."""
    names = {"generator": args.generator or args.discriminator, "discriminator": args.discriminator}
    model_types = {part: hub_files.read_config(name).model_type for part, name in names.items()}
    for part, model_type in model_types.items():
        if model_type not in ("bert", "electra"):
            raise InputError(f"{names[part]}: is a {model_type}; pre-training continues from ELECTRA or BERT")
    try:
        generator = hub_files.read_model(names["generator"], MASKED_LM, args.generator_layers)
    except InputError as error:
        hint = "" if args.generator else "; name one with --generator"
        raise InputError(f"{error}{hint}") from None
    is_bert = model_types["discriminator"] == "bert"
    discriminator = hub_files.read_model(
        args.discriminator, ENCODER if is_bert else PRETRAINING, args.encoder_layers
    )
    configs = {"discriminator": _as_electra(discriminator.config), "generator": _as_electra(generator.config)}
    for setting in ("vocab_size", "embedding_size"):
        if getattr(configs["generator"], setting) != getattr(configs["discriminator"], setting):
            raise InputError(
                f"{' and '.join(names.values())} differ in {setting}, so cannot share embeddings"
            )
    for setting in ("max_position_embeddings", "type_vocab_size"):
        setattr(configs["generator"], setting, getattr(configs["discriminator"], setting))
    return configs, _joint_weights(generator, discriminator, is_bert)


def _joint_weights(
    generator: "PreTrainedModel", discriminator: "PreTrainedModel", is_bert: bool
) -> dict[str, Tensor]:
    """Return both networks' weights under our model's names. Both get the discriminator's embeddings.

    ``is_bert`` says that the discriminator is a BERT encoder without a head.
    """
    weights = {f"generator.{_electra_name(name)}": value for name, value in generator.state_dict().items()}
    weights.pop("generator.cls.predictions.bias", None)  # The decoder has it too.
    for name, value in discriminator.state_dict().items():
        if is_bert:
            name = f"electra.{name}"
        weights[f"discriminator.{name}"] = value
        if name.startswith("electra.embeddings."):
            weights[f"generator.{name}"] = value
    weights["generator.generator_lm_head.weight"] = discriminator.get_input_embeddings().weight
    return weights


def _as_electra(config: "PretrainedConfig") -> "ElectraConfig":
    """Return ELECTRA's configuration for a network with the shape of this BERT or ELECTRA."""
    from transformers import ElectraConfig

    settings = {name: getattr(config, name) for name in (*_SHARED_SETTINGS, *_LAYER_SETTINGS)}
    return ElectraConfig(embedding_size=getattr(config, "embedding_size", config.hidden_size), **settings)


def _electra_name(name: str) -> str:
    """Return the name that one of BERT's weights has in ELECTRA. Other names stay as they are."""
    for bert_prefix, electra_prefix in _FROM_BERT.items():
        if name.startswith(bert_prefix):
            return electra_prefix + name.removeprefix(bert_prefix)
    return name
