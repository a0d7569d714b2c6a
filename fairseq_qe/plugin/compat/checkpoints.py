"""Workarounds for reading and writing fairseq's checkpoints."""

import os
import shutil
from typing import Any


def copy_atomically() -> None:
    """Make fairseq's checkpoint copies all-or-nothing.

    fairseq writes the first checkpoint of a save atomically, but copies it straight over
    ``checkpoint_best.pt`` and ``checkpoint_last.pt``. A kill at that moment would destroy them.
    """
    from fairseq.file_io import PathManager

    original_copy = PathManager.copy

    def copy(src_path: str, dst_path: str, overwrite: bool = False) -> bool:
        if not (overwrite and os.path.isfile(src_path) and PathManager.supports_rename(dst_path)):
            return bool(original_copy(src_path, dst_path, overwrite))
        temporary_path = f"{dst_path}.tmp"
        shutil.copyfile(src_path, temporary_path)
        os.replace(temporary_path, dst_path)
        return True

    PathManager.copy = staticmethod(copy)


def leave_out_placeholder() -> None:
    """Open Transformers that were saved under any fairseq.

    Release 0.12.2 saves a meaningless ``_float_tensor`` with the positions, and later code does not.
    """
    from fairseq.modules import SinusoidalPositionalEmbedding

    def drop_position_weights(_: object, weights: dict[str, Any], prefix: str, *__: object) -> None:
        for name in ("weights", "_float_tensor"):
            weights.pop(prefix + name, None)

    # The positions are computed, so nothing of them needs saving or loading.
    SinusoidalPositionalEmbedding._save_to_state_dict = drop_position_weights
    SinusoidalPositionalEmbedding._load_from_state_dict = drop_position_weights
