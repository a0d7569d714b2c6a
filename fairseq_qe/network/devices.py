"""Choosing where a model runs."""

import torch

from fairseq_qe.errors import InputError

BATCH_TOKENS = {"cpu": 3000, "cuda": 16000}


def find_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())] if name != "cpu" else []
    choices = ["cpu", *["cuda"] * bool(gpus), *gpus]
    if name not in choices:
        raise InputError(f"device {name!r}: this machine has {', '.join(choices)}")
    return torch.device(name)
