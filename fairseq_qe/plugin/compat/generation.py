"""Lets a task watch the batches of fairseq's generation commands.

Those commands tell a task neither which lines a batch holds nor when the last is done, and
``fairseq-interactive`` drops the ids before ``inference_step``. But both take their batches from the task,
one at a time.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fairseq.data.iterators import EpochBatchIterator


class FollowedBatches:
    """Stands in for an ``EpochBatchIterator``, and passes its batches through ``follow``."""

    def __init__(self, epochs: EpochBatchIterator, follow: Callable[[Iterable[Any]], Iterator[Any]]) -> None:
        self._epochs = epochs
        self._follow = follow

    def next_epoch_itr(self, **options: Any) -> "FollowedBatches":
        self._batches = self._epochs.next_epoch_itr(**options)
        return self

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[Any]:
        return self._follow(self._batches)
