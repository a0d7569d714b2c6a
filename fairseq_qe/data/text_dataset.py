"""Plain text, for pre-training an encoder."""

from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from fairseq.data import FairseqDataset
from numpy.typing import NDArray
from torch.nn.utils.rnn import pad_sequence

from fairseq_qe.data.batch import batches_by_size
from fairseq_qe.data.ragged import Ragged
from fairseq_qe.text.hub_codec import HubCodec


class TextDataset(FairseqDataset):
    """A row for each line that has text. A line that is too long for the codec takes several."""

    def __init__(self, lines: Iterable[str], codec: HubCodec, shuffle: bool) -> None:
        self.shuffle, self._rows, sizes = shuffle, Ragged("i"), array("q")
        for ids in map(codec.encode_text, lines):
            for start in range(0, len(ids), codec.max_tokens):
                self._rows.append(row := ids[start : start + codec.max_tokens])
                sizes.append(len(row) + 2)
        self.sizes = np.array(sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> int:
        return int(index)

    def collater(self, samples: list[int]) -> dict[str, Any]:
        if not samples:
            return {}
        lengths = torch.from_numpy(self.sizes[samples] - 2)
        rows = [torch.tensor(self._rows[index], dtype=torch.int64) for index in samples]
        return {
            "id": torch.tensor(samples),
            "nsentences": len(samples),
            "ntokens": int(lengths.sum()),
            "net_input": {"tokens": pad_sequence(rows, batch_first=True), "lengths": lengths},
        }

    def num_tokens(self, index: int) -> int:
        return int(self.sizes[index])

    def ordered_indices(self) -> NDArray[np.int64]:
        return np.random.permutation(len(self)) if self.shuffle else np.argsort(self.sizes, kind="stable")

    def batch_by_size(self, indices: Any, max_tokens: int | None = None, **limits: Any) -> Any:
        return batches_by_size(indices, self.sizes, max_tokens, **limits)
