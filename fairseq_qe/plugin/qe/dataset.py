"""A labelled QE data set, for fairseq's trainer."""

import math
import zlib
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from fairseq_qe.formats.span_labels import SPAN_COLUMNS
from fairseq_qe.formats.wmt_layout import LabelledLine
from fairseq_qe.io.chunks import in_chunks
from fairseq_qe.labels.subword_labels import subword_labels, word_labels
from fairseq_qe.network.batch import collate
from fairseq_qe.network.interface import LabelledBatch
from fairseq_qe.outputs import OUTPUTS, SIDES, is_score, is_span
from fairseq_qe.plugin.ragged import Ragged
from fairseq_qe.plugin.sized_dataset import SizedDataset
from fairseq_qe.tokens.codec import Codec, Encoded
from fairseq_qe.tokens.text_codec import TextCodec
from fairseq_qe.tokens.windows import Example

_NO_TOKENS = Encoded((), ())


class EncodedLines:
    """Lines as a model reads them, with a label for each of ``outputs``. A label that the data lacks is NaN.

    Attributes:
        sides: For the source and for the translation: each line's token ids, and its words' lengths.
        long_examples: The few examples that have windows or long words, without their tokens.
        both_sides_sizes: The tokens of each line's two sides, with their starts and ends.
        groups: A hash of the name of each line's group, or -1.
    """

    def __init__(
        self, lines: Iterable[LabelledLine], codecs: Sequence[Codec], outputs: Sequence[str]
    ) -> None:
        self.sides = [(Ragged("i"), Ragged("B")) for _ in codecs]
        self.labels = {name: Ragged("d" if is_score(name) else "f") for name in outputs}
        self.long_examples: dict[int, Example] = {}
        self.sizes, self.both_sides_sizes, self.groups = array("q"), array("q"), array("q")
        self.pairs = array("H")
        for index, line in enumerate(lines):
            example, labels = _encode(line, codecs)
            self.sizes.append(example.size)
            self.both_sides_sizes.append(len(example.src.ids) + len(example.mt.ids) + 4)
            self.pairs.append(line.pair)
            self._store_example(index, example)
            self._store_labels(line, example, labels)
            self.groups.append(-1 if line.group is None else zlib.crc32(f"{line.pair} {line.group}".encode()))

    def extend(self, other: "EncodedLines") -> None:
        self.long_examples |= {len(self.sizes) + index: long for index, long in other.long_examples.items()}
        for own, more in zip(self._columns(), other._columns(), strict=True):
            own.extend(more)

    def _columns(self) -> list[Any]:
        tokens = [column for side in self.sides for column in side]
        return [*tokens, *self.labels.values(), self.sizes, self.both_sides_sizes, self.groups, self.pairs]

    def _store_example(self, index: int, example: Example) -> None:
        if example.cuts or example.src_continuing or example.mt_continuing:
            self.long_examples[index] = example._replace(src=_NO_TOKENS, mt=_NO_TOKENS)
        for (ids, word_lengths), encoded in zip(self.sides, (example.src, example.mt), strict=True):
            ids.append(encoded.ids)
            word_lengths.append(encoded.word_lengths)

    def _store_labels(self, line: LabelledLine, example: Example, known: Mapping[str, ArrayLike]) -> None:
        src_words = len(example.src.word_lengths) - len(example.src_continuing)
        mt_words = len(example.mt.word_lengths) - len(example.mt_continuing)
        for name, labels in self.labels.items():
            if is_score(name):
                labels.append([line.scores.get(name, math.nan)])
            elif name in known:
                labels.append(np.ravel(known[name]).tolist())
            else:
                columns = len(SPAN_COLUMNS) if is_span(name) else 1
                labels.append([math.nan] * columns * OUTPUTS[name].count(src_words, mt_words))


class QEDataset(SizedDataset):
    def __init__(self, lines: EncodedLines, shuffle: bool, by_length: bool = True) -> None:
        self._lines = lines
        self.both_sides_sizes = np.array(lines.both_sides_sizes)
        self.groups = np.array(lines.groups)
        self._line_pairs = np.array(lines.pairs)
        self._all_pairs = np.arange(max(lines.pairs, default=0) + 1)
        super().__init__(lines.sizes, shuffle, by_length)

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
            "labels": {name: self._batch_labels(name, samples) for name in self._lines.labels},
        }

    def _batch_labels(self, name: str, samples: list[int]) -> torch.Tensor:
        labels = np.concatenate([self._lines.labels[name][index] for index in samples], dtype=np.float64)
        return torch.from_numpy(labels.reshape(-1, len(SPAN_COLUMNS)) if is_span(name) else labels)

    def in_batches(self, lines: int = 256) -> Iterator[LabelledBatch]:
        """Yield the whole data set in batches of this many lines, shortest lines first."""
        for indices in in_chunks(np.argsort(self.sizes).tolist(), lines):
            sample = self.collater(indices)
            yield sample["net_input"], sample["labels"]

    def example(self, index: int) -> Example:
        src, mt = [Encoded(ids[index], word_lengths[index]) for ids, word_lengths in self._lines.sides]
        if index in self._lines.long_examples:
            return self._lines.long_examples[index]._replace(src=src, mt=mt)
        return Example(src, mt)


def _encode(line: LabelledLine, codecs: Sequence[Codec]) -> tuple[Example, Mapping[str, ArrayLike]]:
    """Return the line as the model reads it, and its labels for what the model takes as words."""
    codec = codecs[0]
    if not isinstance(codec, TextCodec):
        return Example.encode(line.src or [], line.mt or [], codecs), word_labels(line)
    pieces = {}
    for side, text in zip(SIDES, line.texts, strict=True):
        own_text = (text or "").rstrip().removesuffix("<EOS>") if side in line.had_eos else text or ""
        pieces[str(side)] = codec.split(own_text, line.is_tokenized)
    return Example.from_pieces(pieces["src"], pieces["mt"], codecs), subword_labels(line, pieces)
