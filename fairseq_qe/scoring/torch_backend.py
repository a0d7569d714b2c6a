"""One checkpoint, loaded on a device and run over words."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fairseq_qe.errors import InputError
from fairseq_qe.formats.wmt_layout import SCORES
from fairseq_qe.io.lines import Path
from fairseq_qe.network.batch import collate, to_device
from fairseq_qe.network.interface import Batch, values_per_line
from fairseq_qe.network.precision import DTYPES, choose_precision, scoring_precision
from fairseq_qe.scoring.batching import plan_batches, run_batches
from fairseq_qe.scoring.loading import load_network
from fairseq_qe.tokens.windows import Example

Words = tuple[list[str], list[str]]
Arrays = dict[str, NDArray[np.float32]]
Run = Callable[[Batch], dict[str, Tensor]]


class Runner:
    def __init__(self, path: Path, device: str, precision: str | None) -> None:
        self.path = path
        self.device, self.precision = choose_precision(device, precision)
        self.model = load_network(path, self.device, self.precision)
        self.spec = self.model.spec

    def predict(self, lines: Sequence[Words]) -> list[Arrays]:
        """For each line and output: the score, or each tag's probability of BAD."""

        def run(batch: Batch) -> dict[str, Tensor]:
            return {name: x if name in SCORES else x.sigmoid() for name, x in self.model(batch).items()}

        return self._run(lines, run)

    def features(self, lines: Sequence[Words]) -> list[NDArray[np.float32]]:
        """For each line: (MT words, width)."""
        return [
            line["mt"] for line in self._run(lines, lambda batch: {"mt": self.model.word_features(batch)})
        ]

    def _run(self, lines: Sequence[Words], run: Run) -> list[Arrays]:
        """Lines that the model reads alike are run once, so their results are equal to the last bit."""
        encoded = [Example.encode(src, mt, self.model.extractor.codecs) for src, mt in lines]
        keys = [tuple(map(tuple, (*example.src, *example.mt, example.cuts))) for example in encoded]
        distinct = dict(zip(keys, encoded, strict=True))
        names, examples = list(distinct), list(distinct.values())
        batches = plan_batches(examples, self.model.extractor, self.device)
        found = run_batches(
            lambda batch: self._run_batch([examples[i] for i in batch], run), batches, self.device
        )
        results = {
            names[index]: line
            for batch, some in zip(batches, found, strict=True)
            for index, line in zip(batch, some, strict=True)
        }
        return [results[key] for key in keys]

    def _run_batch(self, examples: Sequence[Example], run: Run) -> list[Arrays]:
        batch = collate(examples)
        with torch.inference_mode(), scoring_precision(self.device, DTYPES[self.precision]):
            outputs = {name: x.cpu().numpy() for name, x in run(to_device(batch, self.device)).items()}
        if not all(np.isfinite(values).all() for values in outputs.values()):
            cause = "its training diverged" if self.precision == "fp32" else "try precision fp32"
            raise InputError(f"{self.path}: the model's output is not a number; {cause}")
        columns = [_by_line(name, values, batch) for name, values in outputs.items()]
        return [dict(zip(outputs, line, strict=True)) for line in zip(*columns, strict=True)]


def _by_line(name: str, values: Any, batch: Batch) -> Iterator[Any]:
    if name in SCORES:
        return iter(values)
    return iter(np.split(values, values_per_line(name, batch).cumsum(0)[:-1].tolist()))
