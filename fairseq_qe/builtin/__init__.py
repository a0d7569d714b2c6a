"""Where the built-in model is. README.md, beside this file, is its model card."""

import os

NAME = "builtin"
PATH = os.path.join(os.path.dirname(__file__), "model.safetensors")


def model_file(model: str | os.PathLike[str]) -> str | os.PathLike[str]:
    """The file that a model's name stands for. One that is called ``builtin`` is ``./builtin``."""
    return PATH if model == NAME else model
