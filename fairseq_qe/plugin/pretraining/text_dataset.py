"""Plain text, for pre-training an encoder."""

from array import array
from collections.abc import Iterable
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from fairseq_qe.plugin.ragged import Ragged
from fairseq_qe.plugin.sized_dataset import SizedDataset
from fairseq_qe.tokens.hub_codec import HubCodec


class TextDataset(SizedDataset):
    """A data set with a row for each line that has text. A line that is too long takes several rows."""

    def __init__(self, lines: Iterable[str], codec: HubCodec, shuffle: bool) -> None:
        self._rows = Ragged("i")
        sizes = array("q")
        for ids in map(codec.encode_text, lines):
            for start in range(0, len(ids), codec.max_tokens):
                row = ids[start : start + codec.max_tokens]
                self._rows.append(row)
                sizes.append(len(row) + 2)  # The model adds a control token at each end.
        super().__init__(sizes, shuffle, by_length=not shuffle)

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
