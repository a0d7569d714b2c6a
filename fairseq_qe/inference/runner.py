"""One checkpoint, loaded on a device and run over words."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from fairseq.models import MODEL_REGISTRY
from fairseq.utils import apply_to_sample
from numpy.typing import NDArray
from torch import Tensor

import fairseq_qe.plugin  # noqa: F401
from fairseq_qe.data.batch import batches_by_size, collate
from fairseq_qe.data.windows import Example
from fairseq_qe.errors import InputError
from fairseq_qe.labels.layout import SCORES
from fairseq_qe.models.qe_model import QEModel
from fairseq_qe.models.slim_files import read_qe_model
from fairseq_qe.models.spec import ModelSpec
from fairseq_qe.modules.adapters import merge_adapters
from fairseq_qe.modules.devices import BATCH_TOKENS, find_device
from fairseq_qe.modules.interface import Batch, values_per_line
from fairseq_qe.modules.precision import scoring_precision
from fairseq_qe.text.lines import Path

Words = tuple[list[str], list[str]]
Arrays = dict[str, NDArray[np.float32]]

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16, "int8": torch.float32}


class Runner:
    def __init__(self, path: Path, device: str, precision: str) -> None:
        if precision not in _DTYPES:
            raise InputError(f"precision {precision!r}: choose {', '.join(_DTYPES)}")
        device = "cpu" if (precision, device) == ("int8", "auto") else device
        self.path, self.device, self.dtype = path, find_device(device), _DTYPES[precision]
        if precision == "int8" and self.device.type != "cpu":
            raise InputError("int8 runs on a CPU; on a GPU, choose fp16")
        self.model = _load_model(path).to(self.device).eval()
        if precision == "int8":
            self.model.requires_grad_(False).use_int8()
        self.spec: ModelSpec = self.model.spec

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

    def _run(self, lines: Sequence[Words], run: Callable[[Batch], dict[str, Tensor]]) -> list[Arrays]:
        """Lines that the model reads alike are run once, so their results are equal to the last bit."""
        encoded = [Example.encode(src, mt, self.model.extractor.codecs) for src, mt in lines]
        keys = [tuple(map(tuple, (*example.src, *example.mt, example.cuts))) for example in encoded]
        distinct = dict(zip(keys, encoded, strict=True))
        examples, results = list(distinct.values()), list[Arrays]({} for _ in distinct)
        sizes = np.array([example.size for example in examples], np.int64)
        for indices in batches_by_size(sizes.argsort(kind="stable"), sizes, BATCH_TOKENS[self.device.type]):
            batch = collate([examples[index] for index in indices])
            with torch.no_grad(), scoring_precision(self.device, self.dtype):
                outputs = run(apply_to_sample(lambda tensor: tensor.to(self.device), batch))
            for name, values in outputs.items():
                if not values.isfinite().all():
                    cause = "its training diverged" if self.dtype == torch.float32 else "try precision fp32"
                    raise InputError(f"{self.path}: the model's output is not a number; {cause}")
                for index, line in zip(indices, _by_line(name, values.cpu().numpy(), batch), strict=True):
                    results[index][name] = line
        return list(map(dict(zip(distinct, results, strict=True)).__getitem__, keys))


def _by_line(name: str, values: Any, batch: Batch) -> Iterator[Any]:
    if name in SCORES:
        return iter(values)
    return iter(np.split(values, values_per_line(name, batch).cumsum(0)[:-1].tolist()))


def _load_model(path: Path) -> QEModel:
    spec, weights = read_qe_model(path)
    if spec.model not in MODEL_REGISTRY:
        raise InputError(f"{path}: is a {spec.model}, which this release does not have; upgrade fairseq_qe")
    with torch.random.fork_rng(devices=[]):  # Loading leaves the caller's random numbers alone.
        model: QEModel = MODEL_REGISTRY[spec.model].from_spec(spec)
    expected = model.state_dict()
    for name in sorted(expected.keys() | weights.keys()):
        if name not in expected or name not in weights or expected[name].shape != weights[name].shape:
            cause = "it lacks" if name not in weights else "its model has no place for"
            raise InputError(f"{path}: the checkpoint is damaged; {cause} {name}")
    model.load_state_dict(weights)
    merge_adapters(model)
    return model
