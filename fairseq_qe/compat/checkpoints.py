"""Workarounds for reading and writing fairseq's checkpoints."""

import argparse
import collections
import os
import shutil
from typing import Any

import numpy as np
import torch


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


def copy_atomically() -> None:
    """Make fairseq's checkpoint copies all-or-nothing.

    fairseq writes the first checkpoint of a save atomically, but copies it straight over
    ``checkpoint_best.pt`` and ``checkpoint_last.pt``. A kill at that moment would destroy them.
    """
    from fairseq.file_io import PathManager

    plain_copy = PathManager.copy

    def copy(src_path: str, dst_path: str, overwrite: bool = False) -> bool:
        if not (overwrite and os.path.isfile(src_path) and PathManager.supports_rename(dst_path)):
            return bool(plain_copy(src_path, dst_path, overwrite))
        os.replace(shutil.copyfile(src_path, f"{dst_path}.tmp"), dst_path)
        return True

    PathManager.copy = staticmethod(copy)


def leave_out_placeholder() -> None:
    """Make a Transformer's weights the same under every fairseq.

    Upstream's last release saves a meaningless ``_float_tensor`` with the positions, and later code does not.
    """
    from fairseq.modules import SinusoidalPositionalEmbedding

    def forget(_: Any, weights: dict[str, Any], prefix: str, *__: Any) -> None:
        for name in ("weights", "_float_tensor"):
            weights.pop(prefix + name, None)

    # The positions are computed, so nothing of them needs saving or loading.
    SinusoidalPositionalEmbedding._save_to_state_dict = forget
    SinusoidalPositionalEmbedding._load_from_state_dict = forget
