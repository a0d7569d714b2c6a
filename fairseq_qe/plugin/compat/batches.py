"""Keeps fairseq from losing lines.

Since 0.12.3 it silently drops the last batch unless its size is a multiple of 8. Those are the longest
lines, and they would be missing from training, from validation and from ``fairseq-generate``'s output.
"""

from collections.abc import Iterable
from functools import wraps
from typing import Any

import numpy as np
from fairseq.data import data_utils
from numpy.typing import NDArray


def keep_last_batch() -> None:
    """Patch fairseq's ``batch_by_size``, so that any lines that it leaves over form one more batch."""
    original = data_utils.batch_by_size

    @wraps(original)
    def batch_by_size(indices: Iterable[int], *args: Any, **kwargs: Any) -> list[NDArray[np.int64]]:
        if not isinstance(indices, np.ndarray):
            indices = np.fromiter(indices, np.int64)
        if len(indices) == 0:
            return []
        batches = list(original(indices, *args, **kwargs))
        left_over = indices[sum(map(len, batches)) :]
        if len(left_over):
            batches.append(left_over)
        return batches

    data_utils.batch_by_size = batch_by_size
