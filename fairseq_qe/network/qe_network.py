"""The one QE network: an extractor and an estimator, applied to whole lines."""

import torch
from torch import Tensor, nn

from fairseq_qe.errors import InputError
from fairseq_qe.formats.wmt_layout import SCORES
from fairseq_qe.network.encoders.hub_encoder import HubEncoder
from fairseq_qe.network.interface import (
    Batch,
    Estimator,
    Extractor,
    Features,
    Windows,
    pool_words,
    values_per_line,
)
from fairseq_qe.network.precision import no_autocast
from fairseq_qe.network.spec import ModelSpec

# The logit of a tag that needs no model.
_CERTAIN = 16.0


class QENetwork(nn.Module):
    def __init__(self, spec: ModelSpec, extractor: Extractor, estimator: Estimator) -> None:
        super().__init__()
        self.spec, self.extractor, self.estimator = spec, extractor, estimator

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """Each output, flat and in float32: a score per line, or a logit of BAD per tag."""
        parts = [self._estimate(part) for part in batch["parts"]]
        outputs = {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
        return self._settle_empty_sides(_join_windows(outputs, batch), batch)

    def use_int8(self) -> None:
        """Run the pretrained encoders' frozen linear layers in int8, on the CPU."""
        encoders = [module for module in self.modules() if isinstance(module, HubEncoder)]
        if not encoders:
            raise InputError(f"int8 is for models on a pretrained encoder, and a {self.spec.model} has none")
        for encoder in encoders:
            encoder.use_int8()

    def word_features(self, batch: Batch) -> Tensor:
        """(MT words, width): the extractor's vectors, averaged over each word's tokens."""
        return torch.cat([pool_words(self.extractor(part).mt, part["mt"]) for part in batch["parts"]])

    def _estimate(self, windows: Windows) -> dict[str, Tensor]:
        features, weight = self.extractor(windows), next(self.estimator.parameters())
        with no_autocast(weight):
            outputs: dict[str, Tensor] = self.estimator(Features(*(x.to(weight) for x in features)), windows)
        return outputs

    def _settle_empty_sides(self, outputs: dict[str, Tensor], batch: Batch) -> dict[str, Tensor]:
        """Text without a source, or a source without its translation, is all wrong; two blanks are right."""
        no_src, no_mt = batch["src_words"] == 0, batch["mt_words"] == 0
        lowest, highest = self.spec.da_range
        # For each output: which lines are bad, and a bad and a good value.
        rules = {
            "hter": (no_src != no_mt, 1.0, 0.0),
            "da": (no_src != no_mt, lowest, highest),
            "mt": (no_src, _CERTAIN, -_CERTAIN),
            "gaps": (no_mt & ~no_src, _CERTAIN, -_CERTAIN),
            "src": (no_mt, _CERTAIN, -_CERTAIN),
        }
        for name, values in outputs.items():
            is_bad, bad, good = rules[name]
            flags, counts = torch.stack([no_src | no_mt, is_bad]), values_per_line(name, batch)
            settled, is_bad = flags.repeat_interleave(counts, dim=1, output_size=len(values))
            outputs[name] = values.masked_fill(settled, good).masked_fill(is_bad, bad)
        return outputs


def _join_windows(outputs: dict[str, Tensor], batch: Batch) -> dict[str, Tensor]:
    """Average a line's scores over its windows by length, and a gap over the two windows that share it."""
    if len(batch["window_lines"]) == len(batch["mt_words"]):
        return outputs
    for name, values in outputs.items():
        if name in SCORES:
            outputs[name] = _average(values, batch["window_lines"], batch["window_sizes"].float())
        elif name == "gaps":
            outputs[name] = _average(values, batch["window_gaps"], torch.ones_like(values))
    return outputs


def _average(values: Tensor, groups: Tensor, weights: Tensor) -> Tensor:
    zeros = values.new_zeros(int(groups[-1]) + 1)
    return zeros.index_add(0, groups, values * weights) / zeros.index_add(0, groups, weights)
