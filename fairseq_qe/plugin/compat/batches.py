"""Keeps fairseq from losing lines.

Since 0.12.3 it silently drops the last batch unless its size is a multiple of 8. Those are the longest
lines, and they would be missing from training, from validation and from ``fairseq-generate``'s output.
"""

from functools import wraps
from typing import Any

import numpy as np
from fairseq.data import data_utils


def keep_last_batch() -> None:
    plain = data_utils.batch_by_size

    @wraps(plain)
    def batch_by_size(indices: Any, *args: Any, **kwargs: Any) -> list[Any]:
        if not isinstance(indices, np.ndarray):
            indices = np.fromiter(indices, np.int64)
        batches = list(plain(indices, *args, **kwargs)) if len(indices) else []
        rest = indices[sum(map(len, batches)) :]
        return [*batches, rest] if len(rest) else batches

    data_utils.batch_by_size = batch_by_size
