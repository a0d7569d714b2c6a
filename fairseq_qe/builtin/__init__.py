"""Where the built-in models are. README.md, beside this file, is their model card."""

import os
from collections.abc import Collection

NAME = "builtin"
TIBETAN = "builtin-tibetan"
MLQE = "builtin-mlqe"
FILES = {
    name: os.path.join(os.path.dirname(__file__), f"{stem}.safetensors")
    for name, stem in {NAME: "mlqe", TIBETAN: "tibetan", MLQE: "mlqe"}.items()
}


def is_builtin(model: object) -> bool:
    return model in FILES


def model_file(model: str | os.PathLike[str]) -> str | os.PathLike[str]:
    """The file that a model's name stands for. One that is called ``builtin`` is ``./builtin``."""
    return FILES[str(model)] if is_builtin(model) else model


def leaves_to_tibetan(models: Collection[object], languages: Collection[str]) -> bool:
    """Whether ``builtin-tibetan`` stands in for these models. The default one's vocabulary has no Tibetan."""
    return "bo" in languages and list(models) == [NAME]
