"""A QE data set whose batches hold all the candidates of a source."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from fairseq_qe.network.interface import LabelledBatch
from fairseq_qe.plugin.qe.dataset import QEDataset
from fairseq_qe.plugin.sized_dataset import SizedDataset

# A longer run of lines with one source is cut into several groups, which bounds a batch.
MAX_GROUP = 100


class GroupedDataset(SizedDataset):
    """An item is a run of lines with one source. A batch's ``groups`` numbers each line's."""

    def __init__(self, lines: QEDataset) -> None:
        self.lines = lines
        changes = [i for i in range(1, len(lines)) if lines.example(i).src != lines.example(i - 1).src]
        runs = pairwise([0, *changes, len(lines)])
        starts = [start for first, end in runs for start in range(first, end, MAX_GROUP)]
        self._bounds = np.array([*starts, len(lines)])
        super().__init__(np.add.reduceat(lines.sizes, starts), lines.shuffle, lines.by_length)

    def collater(self, samples: list[int]) -> dict[str, Any]:
        if not samples:
            return {}
        groups = [range(*self._bounds[index : index + 2]) for index in samples]
        numbers = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        return self.lines.collater([i for group in groups for i in group]) | {
            "groups": torch.from_numpy(numbers)
        }

    def in_batches(self) -> Iterator[LabelledBatch]:
        return self.lines.in_batches()
