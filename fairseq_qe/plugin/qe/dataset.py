"""A labelled QE data set, for fairseq's trainer."""

import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch

from fairseq_qe.formats.wmt_layout import LabelledLine
from fairseq_qe.io.chunks import in_chunks
from fairseq_qe.network.batch import collate
from fairseq_qe.network.interface import LabelledBatch
from fairseq_qe.outputs import OUTPUTS, is_score
from fairseq_qe.plugin.ragged import Ragged
from fairseq_qe.plugin.sized_dataset import SizedDataset
from fairseq_qe.tokens.codec import Codec, Encoded
from fairseq_qe.tokens.windows import Example

_NO_TOKENS = Encoded((), ())


class QEDataset(SizedDataset):
    """A data set of lines with a label for each of ``outputs``. A label that the data lacks is NaN."""

    def __init__(
        self,
        lines: Iterable[LabelledLine],
        codecs: Sequence[Codec],
        outputs: Sequence[str],
        shuffle: bool,
        by_length: bool = True,
    ) -> None:
        # For the source and for the translation: each line's token ids, and its words' lengths.
        self._sides = [(Ragged("i"), Ragged("B")) for _ in codecs]
        self._labels = {name: Ragged("d" if is_score(name) else "f") for name in outputs}
        # The few examples that have windows or long words, without their tokens.
        self._long_examples: dict[int, Example] = {}
        sizes = array("q")
        pairs = array("H")
        for index, line in enumerate(lines):
            example = Example.encode(line.src or [], line.mt or [], codecs)
            sizes.append(example.size)
            pairs.append(line.pair)
            self._store_example(index, example)
            self._store_labels(line)
        self._line_pairs = np.array(pairs)
        self._all_pairs = np.arange(max(pairs, default=0) + 1)
        super().__init__(sizes, shuffle, by_length)

    def _store_example(self, index: int, example: Example) -> None:
        if example.cuts or example.src_continuing or example.mt_continuing:
            self._long_examples[index] = example._replace(src=_NO_TOKENS, mt=_NO_TOKENS)
        for (ids, word_lengths), encoded in zip(self._sides, (example.src, example.mt), strict=True):
            ids.append(encoded.ids)
            word_lengths.append(encoded.word_lengths)

    def _store_labels(self, line: LabelledLine) -> None:
        for name, labels in self._labels.items():
            if is_score(name):
                labels.append([line.scores.get(name, math.nan)])
            else:
                tag_count = OUTPUTS[name].count(len(line.src or []), len(line.mt or []))
                labels.append(line.tags.get(name, [math.nan] * tag_count))

    def collater(self, samples: list[int]) -> dict[str, Any]:
        if not samples:
            return {}
        examples = [self.example(index) for index in samples]
        return {
            "id": torch.from_numpy(np.array(samples)),
            "nsentences": len(samples),
            "ntokens": sum(len(example.mt.ids) for example in examples),
            "net_input": collate(examples),
            # (language pairs, lines): true where the line is of that pair.
            "pairs": torch.from_numpy(self._all_pairs[:, None] == self._line_pairs[samples]),
            # In float64, since --fp16 rounds every float32 tensor of a batch.
            "labels": {
                name: torch.from_numpy(np.concatenate([rows[index] for index in samples], dtype=np.float64))
                for name, rows in self._labels.items()
            },
        }

    def in_batches(self, lines: int = 256) -> Iterator[LabelledBatch]:
        """Yield the whole data set in batches of this many lines, shortest lines first."""
        for indices in in_chunks(np.argsort(self.sizes).tolist(), lines):
            sample = self.collater(indices)
            yield sample["net_input"], sample["labels"]

    def example(self, index: int) -> Example:
        src, mt = [Encoded(ids[index], word_lengths[index]) for ids, word_lengths in self._sides]
        if index in self._long_examples:
            return self._long_examples[index]._replace(src=src, mt=mt)
        return Example(src, mt)
