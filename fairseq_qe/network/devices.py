"""Choosing where a model runs."""

import torch

from fairseq_qe.errors import InputError

BATCH_TOKENS = {"cpu": 3000, "cuda": 16000}


def find_device(device: str | torch.device) -> torch.device:
    """The device with this name, if the machine has it. ``auto`` is a GPU if there is one."""
    name = str(device)
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name in ("cpu", "cpu:0"):
        return torch.device("cpu")
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    choices = ["cpu", "cuda", *gpus] if gpus else ["cpu"]
    if name not in choices:
        raise InputError(f"device {name!r}: this machine has {', '.join(choices)}")
    return torch.device(name)
