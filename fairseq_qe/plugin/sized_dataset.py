"""How our data sets are ordered and batched."""

from typing import Any

import numpy as np
from fairseq.data import FairseqDataset, data_utils
from numpy.typing import NDArray


class SizedDataset(FairseqDataset):
    """An item is just its index. A subclass stores the rows, and reads them in its ``collater``.

    Args:
        sizes: Each row's tokens.
        shuffle: Take the rows in a random order.
        by_length: Batch rows of similar length together.
    """

    def __init__(self, sizes: Any, shuffle: bool, by_length: bool) -> None:
        self.sizes: NDArray[np.int64] = np.array(sizes, np.int64)
        self.shuffle, self.by_length = shuffle, by_length

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> int:
        return int(index)

    def num_tokens(self, index: int) -> int:
        return int(self.sizes[index])

    def ordered_indices(self) -> NDArray[np.int64]:
        indices = np.random.permutation(len(self)) if self.shuffle else np.arange(len(self))
        return indices[np.argsort(self.sizes[indices], kind="stable")] if self.by_length else indices

    def batch_by_size(self, indices: Any, max_tokens: int | None = None, **limits: Any) -> Any:
        """A row over ``max_tokens`` gets a batch of its own."""
        capped = self.sizes[indices].clip(max=max_tokens) if max_tokens else self.sizes[indices]
        return data_utils.batch_by_size(indices, None, capped, max_tokens=max_tokens, **limits)
