"""Mixed precision."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache
from threading import Lock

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
    capabilities = torch.cpu.get_capabilities()
    native = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    return bool(native and torch.backends.mkldnn.is_available())


def choose_precision(device: str | torch.device, precision: str | None) -> tuple[torch.device, str]:
    """Where and how to score. ``auto`` is the fastest kind of float that the device runs natively."""
    name = precision or os.environ.get(PRECISION_VARIABLE) or "auto"
    if name not in ("auto", *DTYPES):
        raise InputError(
            f"{'precision' if precision else PRECISION_VARIABLE} {name!r}: choose auto, {', '.join(DTYPES)}"
        )
    found = find_device("cpu" if (name, device) == ("int8", "auto") else device)
    if name == "int8" and found.type != "cpu":
        raise InputError("int8 runs on a CPU; on a GPU, choose fp16")
    if name != "auto":
        return found, name
    if found.type == "cpu":
        return found, "bf16" if cpu_has_bf16() else "fp32"
    has_tensor_cores = torch.cuda.get_device_capability(found) >= (7, 0)
    return found, "fp16" if has_tensor_cores else "fp32"


def cpu_bf16_autocast(wanted: bool, like: Tensor) -> AbstractContextManager[object]:
    """bf16 autocast if it is wanted and ``like`` is on a CPU that has it. Otherwise nothing changes."""
    if wanted and like.is_cpu and cpu_has_bf16():
        return torch.autocast("cpu", torch.bfloat16)
    return nullcontext()


@contextmanager
def scoring_precision(device: torch.device, dtype: torch.dtype) -> Iterator[None]:
    """Autocast to ``dtype``. What stays in fp32 is true fp32, though cuDNN would round it to 10 bits."""
    with ExitStack() as stack:
        if device.type == "cuda":
            stack.enter_context(_EXACT_CUDNN)
        stack.enter_context(torch.autocast(device.type, dtype, dtype != torch.float32))
        yield


class _ExactCudnn:
    """Turns cuDNN's TF32 off while any thread is scoring, and then restores the program's own setting."""

    def __init__(self) -> None:
        self._lock, self._users = Lock(), 0
        self._earlier: list[tuple[object, str, object]] = []

    def __enter__(self) -> None:
        cudnn = torch.backends.cudnn
        settings: list[tuple[object, str, object]] = [(cudnn, "allow_tf32", False)]
        if hasattr(cudnn, "conv"):  # From torch 2.9 on, the older switch fails once a program has used these.
            settings = [(getattr(cudnn, part), "fp32_precision", "ieee") for part in ("conv", "rnn")]
        with self._lock:
            if self._users == 0:
                self._earlier = [(owner, name, getattr(owner, name)) for owner, name, _ in settings]
                for setting in settings:
                    setattr(*setting)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                for setting in self._earlier:
                    setattr(*setting)


_EXACT_CUDNN = _ExactCudnn()


def no_autocast(like: Tensor) -> AbstractContextManager[object]:
    kind = like.device.type
    return torch.autocast(kind, enabled=False) if torch.amp.is_autocast_available(kind) else nullcontext()


def product_dtype(like: Tensor) -> torch.dtype:
    """The type in which a matrix product of this tensor would run."""
    kind = like.device.type
    autocast = torch.amp.is_autocast_available(kind) and torch.is_autocast_enabled(kind)
    return torch.get_autocast_dtype(kind) if autocast else like.dtype
