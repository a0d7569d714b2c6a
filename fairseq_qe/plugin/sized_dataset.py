"""How our data sets are ordered and batched."""

from typing import Any

import numpy as np
from fairseq.data import FairseqDataset, data_utils
from numpy.typing import ArrayLike, NDArray


class SizedDataset(FairseqDataset):
    """A data set whose items are just their indices. A subclass stores the rows for its ``collater``.

    Args:
        sizes: The number of tokens in each row.
        shuffle: Take the rows in a random order.
        by_length: Batch rows of similar length together.
    """

    def __init__(self, sizes: ArrayLike, shuffle: bool, by_length: bool) -> None:
        self.sizes: NDArray[np.int64] = np.array(sizes, np.int64)
        self.shuffle = shuffle
        self.by_length = by_length

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> int:
        return int(index)

    def num_tokens(self, index: int) -> int:
        return int(self.sizes[index])

    def ordered_indices(self) -> NDArray[np.int64]:
        indices = np.random.permutation(len(self)) if self.shuffle else np.arange(len(self))
        if self.by_length:
            return indices[np.argsort(self.sizes[indices], kind="stable")]
        return indices

    def batch_by_size(
        self, indices: NDArray[np.int64], max_tokens: int | None = None, **limits: Any
    ) -> list[NDArray[np.int64]]:
        """Group the indices into batches. A row over ``max_tokens`` gets a batch of its own."""
        sizes = self.sizes[indices]
        if max_tokens:
            sizes = sizes.clip(max=max_tokens)
        return data_utils.batch_by_size(indices, None, sizes, max_tokens=max_tokens, **limits)
