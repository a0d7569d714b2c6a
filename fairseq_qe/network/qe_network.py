"""The one QE network: an extractor and an estimator, applied to whole lines."""

import torch
from torch import Tensor, nn

from fairseq_qe.errors import InputError
from fairseq_qe.formats.findings import SEVERITIES
from fairseq_qe.formats.span_labels import OMISSION, SPAN_COLUMNS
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
from fairseq_qe.outputs import OUTPUTS, Level

# The logit of a tag that is BAD beyond doubt.
_CERTAIN = 16.0


class QENetwork(nn.Module):
    def __init__(self, spec: ModelSpec, extractor: Extractor, estimator: Estimator) -> None:
        super().__init__()
        self.spec, self.extractor, self.estimator = spec, extractor, estimator

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """Each output, flat and in float32: a score per line, or a logit of BAD per tag."""
        parts = [self._estimate(part) for part in batch["parts"]]
        outputs = {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
        return self._settle_empty_sides(_join_long_words(_join_windows(outputs, batch), batch), batch)

    def use_int8(self) -> None:
        """Run the pretrained encoders' frozen linear layers in int8, on the CPU."""
        encoders = [module for module in self.modules() if isinstance(module, HubEncoder)]
        if not encoders:
            raise InputError(f"int8 is for models on a pretrained encoder, and a {self.spec.model} has none")
        for encoder in encoders:
            encoder.use_int8()

    def word_features(self, batch: Batch) -> Tensor:
        """The extractor's vectors, averaged over each word's tokens: (MT words, width)."""
        vectors = torch.cat([pool_words(self.extractor(part).mt, part["mt"]) for part in batch["parts"]])
        return _average(vectors, batch["long_words"]["mt"]) if batch["long_words"] else vectors

    def _estimate(self, windows: Windows) -> dict[str, Tensor]:
        features, weight = self.extractor(windows), next(self.estimator.parameters())
        with no_autocast(weight):
            outputs: dict[str, Tensor] = self.estimator(Features(*(x.to(weight) for x in features)), windows)
        return outputs

    def _settle_empty_sides(self, outputs: dict[str, Tensor], batch: Batch) -> dict[str, Tensor]:
        """Text without a source, or a source without its translation, is all wrong; two blanks are right."""
        no_src, no_mt = batch["src_words"] == 0, batch["mt_words"] == 0
        for name, values in outputs.items():
            output = OUTPUTS[name]
            if output.level is Level.LINE:
                is_bad, (bad, good) = no_src != no_mt, self.spec.worst_and_best(name)
            else:
                # A word is wrong if the other side is empty, and a gap if only the translation is.
                is_other_side_empty = no_mt if output.side == "src" else no_src
                is_bad = no_mt & ~no_src if output.level is Level.GAP else is_other_side_empty
                bad, good = _CERTAIN, -_CERTAIN
            flags, counts = torch.stack([no_src | no_mt, is_bad]), values_per_line(name, batch)
            is_settled, is_bad = flags.repeat_interleave(counts, dim=1, output_size=len(values))
            if output.level is Level.SPAN:
                is_settled, is_bad = is_settled[:, None], is_bad[:, None] & _empty_side_columns(name, values)
            outputs[name] = values.masked_fill(is_settled, good).masked_fill(is_bad, bad)
        return outputs


def _empty_side_columns(name: str, like: Tensor) -> Tensor:
    """Which columns of a span hold for text whose other side is empty: a critical omission or addition."""
    kind = OMISSION if OUTPUTS[name].side == "src" else "addition"
    return like.new_tensor([column in (*SEVERITIES, kind) for column in SPAN_COLUMNS], dtype=torch.bool)


def _join_windows(outputs: dict[str, Tensor], batch: Batch) -> dict[str, Tensor]:
    """Average a line's scores over its windows by length, and a gap over the two windows that share it."""
    if len(batch["window_lines"]) == len(batch["mt_words"]):
        return outputs
    for name, values in outputs.items():
        if OUTPUTS[name].level is Level.LINE:
            outputs[name] = _average(values, batch["window_lines"], batch["window_sizes"].float())
        elif OUTPUTS[name].level is Level.GAP:
            outputs[name] = _average(values, batch["window_gaps"])
    return outputs


def _join_long_words(outputs: dict[str, Tensor], batch: Batch) -> dict[str, Tensor]:
    """Average a long word's logits over its parts, and drop the gaps between them."""
    if not batch["long_words"]:
        return outputs
    for name, values in outputs.items():
        if OUTPUTS[name].level is Level.WORD:
            outputs[name] = _average(values, batch["long_words"][OUTPUTS[name].side])
        elif OUTPUTS[name].level is Level.GAP:
            outputs[name] = values[batch["long_words"]["gaps"]]
    return outputs


def _average(values: Tensor, groups: Tensor, weights: Tensor | None = None) -> Tensor:
    """The weighted mean of each group of rows. ``groups`` numbers them from 0, in order."""
    if not len(groups):
        return values
    if weights is None:
        weights = torch.ones_like(values)
    zeros = values.new_zeros(int(groups[-1]) + 1, *values.shape[1:])
    return zeros.index_add(0, groups, values * weights) / zeros.index_add(0, groups, weights)
