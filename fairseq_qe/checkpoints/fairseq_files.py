"""Reading checkpoints safely, and telling what they hold."""

import argparse
import collections
import os
import pickle
import re
import warnings
import zipfile
from typing import Any

import numpy as np
import torch

from fairseq_qe.errors import InputError, check_format_version
from fairseq_qe.io.lines import FilePath

# Our part of a checkpoint is checkpoint["task_state"][STATE_KEY]. docs/formats.md describes it.
STATE_KEY = "fairseq_qe"
FORMAT_VERSION = 1

_ZIP_START, _LEGACY_START = b"PK\x03\x04", b"\x80\x02\x8a\x0a"


def allow_fairseq_types() -> None:
    """Let torch's ``weights_only`` loader, the default since 2.6, read what fairseq saves.

    These types hold data and run nothing, so a checkpoint still cannot run code. Options are saved as a
    ``Namespace``, and ``--eval-bleu`` leaves numpy values in the meters.
    """
    allowed: list[Any] = [argparse.Namespace, collections.defaultdict, np.ndarray, np.dtype]
    allowed += [type(np.dtype(name)) for name in ("bool", "int32", "int64", "float32", "float64")]
    for value in (np.zeros(1), np.float64(0)):
        rebuild: Any = value.__reduce__()[0]
        # numpy 1 and numpy 2 pickle these under different names.
        allowed += [(rebuild, f"numpy.{core}.multiarray.{rebuild.__name__}") for core in ("core", "_core")]
    torch.serialization.add_safe_globals(allowed)


def read_checkpoint(path: FilePath) -> dict[str, Any]:
    """Read any fairseq checkpoint without running code from it. Tensors are mapped, not copied."""
    try:
        with open(path, "rb") as file:
            start = file.read(4)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    is_zip = start == _ZIP_START
    if not start or (is_zip and not zipfile.is_zipfile(path)):
        raise InputError(f"{path}: the checkpoint is truncated; copy or download it again")
    allow_fairseq_types()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # torch's remarks on a file that is about to be refused
            checkpoint = torch.load(os.fspath(path), map_location="cpu", weights_only=True, mmap=is_zip)
    except Exception as error:  # A damaged pickle can fail in any way.
        called = isinstance(error, pickle.UnpicklingError) and re.search(r"GLOBAL (\S+)", str(error))
        if called:
            raise InputError(f"{path}: refused, since loading it would run code ({called[1]})") from None
        damaged = is_zip or start == _LEGACY_START
        cause = "the checkpoint is truncated or damaged" if damaged else "not a fairseq checkpoint"
        raise InputError(f"{path}: {cause}") from None
    if not isinstance(checkpoint, dict) or not isinstance(checkpoint.get("model"), dict):
        raise InputError(f"{path}: not a fairseq checkpoint")
    check_format(checkpoint, path)
    return checkpoint


def check_format(checkpoint: dict[str, Any], path: FilePath) -> None:
    check_format_version(path, own_state(checkpoint).get("format", FORMAT_VERSION), FORMAT_VERSION)


def own_state(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """What one of our tasks stored, or nothing for any other checkpoint."""
    state: dict[str, Any] = (checkpoint.get("task_state") or {}).get(STATE_KEY, {})
    return state


def options(checkpoint: dict[str, Any], group: str) -> dict[str, Any]:
    """The ``model`` or ``task`` options of the training run, from any version of fairseq."""
    found = (checkpoint.get("cfg") or {}).get(group) or checkpoint.get("args") or {}
    return dict(found if isinstance(found, dict) else vars(found))


def task_name(checkpoint: dict[str, Any]) -> str:
    task = options(checkpoint, "task")
    return str(task.get("_name") or task.get("task") or "unknown")
