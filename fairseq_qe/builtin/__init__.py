"""Where the built-in models are. README.md, beside this file, is their model card."""

import os

NAME = "builtin"
TIBETAN = "builtin-tibetan"
MLQE = "builtin-mlqe"
FILES = {
    name: os.path.join(os.path.dirname(__file__), f"{stem}.safetensors")
    for name, stem in {NAME: "mlqe", MLQE: "mlqe"}.items()
}


def is_builtin(model: object) -> bool:
    return model in FILES


def model_file(model: str | os.PathLike[str]) -> str | os.PathLike[str]:
    """The file that a model's name stands for. One that is called ``builtin`` is ``./builtin``."""
    return FILES[str(model)] if is_builtin(model) else model
