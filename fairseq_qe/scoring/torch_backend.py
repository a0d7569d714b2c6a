"""The backend that runs a model with torch."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fairseq_qe.checkpoints.mapped_files import release_mapped_pages
from fairseq_qe.errors import InputError
from fairseq_qe.formats.span_labels import SPAN_COLUMNS
from fairseq_qe.io.lines import FilePath
from fairseq_qe.network.batch import collate, to_device
from fairseq_qe.network.interface import Batch, values_per_line
from fairseq_qe.network.precision import DTYPES, choose_precision, scoring_precision
from fairseq_qe.outputs import MT_WORDS, is_score, is_span
from fairseq_qe.scoring.backend import Prediction, SavedSteps, WordedLine
from fairseq_qe.scoring.batching import plan_batches, run_batches
from fairseq_qe.scoring.loading import load_network
from fairseq_qe.scoring.subword_views import view_subwords
from fairseq_qe.tokens.text_codec import TextCodec
from fairseq_qe.tokens.windows import Example

# From a batch to a flat tensor for each output.
Forward = Callable[[Batch], dict[str, Tensor]]


class TorchBackend:
    """A :class:`Backend` for any checkpoint or slim file."""

    def __init__(self, path: FilePath, device: str | torch.device, precision: str | None) -> None:
        self.path = path
        self.device, self.precision = choose_precision(device, precision)
        self.network = load_network(path, self.device, self.precision)
        self.spec, self.feature_widths = self.network.spec, self.network.extractor.mt_columns
        self.arithmetic = f"{self.device.type} {self.precision}"

    def predict(
        self, lines: Sequence[WordedLine], outputs: Collection[str], saved: SavedSteps | None = None
    ) -> list[Prediction]:
        def forward(batch: Batch) -> dict[str, Tensor]:
            wanted = {name: x for name, x in self.network(batch).items() if name in outputs}
            return {name: x if is_score(name) else x.sigmoid() for name, x in wanted.items()}

        return self._run(lines, forward, saved)

    def features(self, lines: Sequence[WordedLine]) -> list[NDArray[np.float32]]:
        found = self._run(lines, lambda batch: {MT_WORDS.name: self.network.word_features(batch)}, None)
        return [line[MT_WORDS.name] for line in found]

    def knows(self, side: int, character: str) -> bool:
        return self.network.extractor.codecs[side].knows(character)

    def _run(
        self, lines: Sequence[WordedLine], forward: Forward, saved: SavedSteps | None
    ) -> list[Prediction]:
        codecs = self.network.extractor.codecs
        if not isinstance(codecs[0], TextCodec):
            return self._run_examples([Example.encode(*line.words, codecs) for line in lines], forward, saved)
        split = cache(codecs[0].split)
        pieces = [[split(text, line.tokenized) for text in line.texts] for line in lines]
        predictions = self._run_examples(
            [Example.from_pieces(src, mt, codecs) for src, mt in pieces], forward, saved
        )
        return list(map(view_subwords, predictions, lines, pieces))

    def _run_examples(
        self, examples: Sequence[Example], forward: Forward, saved: SavedSteps | None
    ) -> list[Prediction]:
        """Run the lines in batches.

        Those that the model reads alike are run once, and so get equal results.
        """
        keys = [example.key for example in examples]
        by_key = dict(zip(keys, examples, strict=True))
        distinct_keys, distinct = list(by_key), list(by_key.values())

        def run_batch(indices: list[int]) -> list[Prediction]:
            step = [str(self.path), [distinct_keys[i] for i in indices]]
            if saved and (earlier := saved.find_step(step)):
                return list(map(_from_plain_data, cast(list[dict[str, object]], earlier)))
            predictions = self._run_batch([distinct[i] for i in indices], forward)
            if saved:
                saved.add_step(step, [{name: x.tolist() for name, x in line.items()} for line in predictions])
            return predictions

        batches = plan_batches(distinct, self.network.extractor, self.device)
        results: dict[object, Prediction] = {}
        for indices, predictions in zip(batches, run_batches(run_batch, batches, self.device), strict=True):
            results |= {distinct_keys[i]: line for i, line in zip(indices, predictions, strict=True)}
        return [results[key] for key in keys]

    def _run_batch(self, examples: Sequence[Example], forward: Forward) -> list[Prediction]:
        batch = collate(examples)
        with torch.inference_mode(), scoring_precision(self.device, DTYPES[self.precision]):
            outputs = {name: x.cpu().numpy() for name, x in forward(to_device(batch, self.device)).items()}
        release_mapped_pages()
        if not all(np.isfinite(values).all() for values in outputs.values()):
            cause = "its training diverged" if self.precision == "fp32" else "try precision fp32"
            raise InputError(f"{self.path}: the model's output is not a number; {cause}")
        columns = [_split_by_line(name, values, batch) for name, values in outputs.items()]
        return [dict(zip(outputs, line, strict=True)) for line in zip(*columns, strict=True)]


def _split_by_line(name: str, values: NDArray[np.float32], batch: Batch) -> list[NDArray[np.float32]]:
    if is_score(name):
        return list(values)
    return np.split(values, values_per_line(name, batch).cumsum(0)[:-1].tolist())


def _from_plain_data(line: dict[str, object]) -> Prediction:
    arrays = {name: np.array(values, np.float32) for name, values in line.items()}
    return {name: x.reshape(-1, len(SPAN_COLUMNS)) if is_span(name) else x for name, x in arrays.items()}
