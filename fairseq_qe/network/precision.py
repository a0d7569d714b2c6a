"""Mixed precision."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import torch
from torch import Tensor

from fairseq_qe.errors import InputError
from fairseq_qe.network.devices import find_device

PRECISION_VARIABLE = "FAIRSEQ_QE_PRECISION"
# What each precision of scoring autocasts to.
DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16, "int8": torch.float32}
CPU_BF16_HELP = "train with bf16 autocast on a CPU that has native bf16; no effect on other hardware"


@cache
def cpu_has_bf16() -> bool:
    """Whether bf16 runs natively. Emulated, it is many times slower than fp32."""
    native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    return bool(
        native and torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


def choose_precision(device: str, precision: str | None) -> tuple[torch.device, str]:
    """Where and how to score. ``auto`` is the fastest kind of float that the device runs natively."""
    name = precision or os.environ.get(PRECISION_VARIABLE) or "auto"
    if name not in ("auto", *DTYPES):
        raise InputError(
            f"{'precision' if precision else PRECISION_VARIABLE} {name!r}: choose auto, {', '.join(DTYPES)}"
        )
    found = find_device("cpu" if (name, device) == ("int8", "auto") else device)
    if found.type == "cpu":
        return found, name if name != "auto" else "bf16" if cpu_has_bf16() else "fp32"
    if name == "int8":
        raise InputError("int8 runs on a CPU; on a GPU, choose fp16")
    has_tensor_cores = torch.cuda.get_device_capability(found) >= (7, 0)
    return found, name if name != "auto" else "fp16" if has_tensor_cores else "fp32"


def cpu_bf16_autocast(wanted: bool, like: Tensor) -> AbstractContextManager[Any]:
    """bf16 autocast if it is wanted and ``like`` is on a CPU that has it. Otherwise nothing changes."""
    if wanted and like.is_cpu and cpu_has_bf16():
        return torch.autocast("cpu", torch.bfloat16)
    return nullcontext()


@contextmanager
def scoring_precision(device: torch.device, dtype: torch.dtype) -> Iterator[None]:
    """Autocast to ``dtype``. What stays in fp32 is true fp32, though cuDNN would round it to 10 bits."""
    exact = torch.backends.cudnn.flags(torch.backends.cudnn.enabled, allow_tf32=False)
    with (
        exact if device.type == "cuda" else nullcontext(),
        torch.autocast(device.type, dtype, dtype != torch.float32),
    ):
        yield


def no_autocast(like: Tensor) -> AbstractContextManager[Any]:
    kind = like.device.type
    return torch.autocast(kind, enabled=False) if torch.amp.is_autocast_available(kind) else nullcontext()


def product_dtype(like: Tensor) -> torch.dtype:
    """The type in which a matrix product of this tensor would run."""
    kind = like.device.type
    autocast = torch.amp.is_autocast_available(kind) and torch.is_autocast_enabled(kind)
    return torch.get_autocast_dtype(kind) if autocast else like.dtype
