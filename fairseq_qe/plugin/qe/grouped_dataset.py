"""A QE data set whose batches hold all the candidates of a source."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from fairseq_qe.network.interface import LabelledBatch
from fairseq_qe.plugin.qe.dataset import QEDataset
from fairseq_qe.plugin.sized_dataset import SizedDataset

# A longer run of lines with one source is split into several groups, which limits a batch's size.
MAX_GROUP = 100


class GroupedDataset(SizedDataset):
    """A data set whose items are groups of consecutive lines with the same source, or of one named group.

    A batch's ``groups`` has the number of each line's group.
    """

    def __init__(self, lines: QEDataset) -> None:
        self.lines = lines
        source_changes = [index for index in range(1, len(lines)) if _starts_group(lines, index)]
        group_starts: list[int] = []
        for start, end in pairwise([0, *source_changes, len(lines)]):
            group_starts.extend(range(start, end, MAX_GROUP))
        self._bounds = np.array([*group_starts, len(lines)])
        group_sizes = np.add.reduceat(lines.sizes, group_starts)
        super().__init__(group_sizes, lines.shuffle, lines.by_length)

    def batch_by_size(
        self, indices: NDArray[np.int64], max_tokens: int | None = None, **limits: Any
    ) -> list[NDArray[np.int64]]:
        """Where padding costs nothing, fill each batch with up to ``max_tokens`` tokens of both sides.

        Batches then take equally long, so that no worker waits for another.
        """
        if self.by_length or not max_tokens:
            return super().batch_by_size(indices, max_tokens, **limits)
        group_tokens = np.add.reduceat(self.lines.both_sides_sizes, self._bounds[:-1])
        most_groups = limits.get("max_sentences") or len(indices)
        starts, total = [0], 0
        for place, tokens in enumerate(group_tokens[indices].tolist()):
            if total and (total + tokens > max_tokens or place - starts[-1] == most_groups):
                starts.append(place)
                total = 0
            total += tokens
        return np.split(indices, starts[1:])

    def collater(self, samples: list[int]) -> dict[str, Any]:
        if not samples:
            return {}
        groups = [range(self._bounds[index], self._bounds[index + 1]) for index in samples]
        sample = self.lines.collater([line for group in groups for line in group])
        group_numbers = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        sample["groups"] = torch.from_numpy(group_numbers)
        return sample

    def in_batches(self) -> Iterator[LabelledBatch]:
        return self.lines.in_batches()


def _starts_group(lines: QEDataset, index: int) -> bool:
    if lines.groups[index] != lines.groups[index - 1]:
        return True
    is_named = lines.groups[index] >= 0
    return not is_named and lines.example(index).src != lines.example(index - 1).src
