"""Validation's Pearson and MCC. Batches log sums, so the metrics are exact for the whole set."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from fairseq.logging import metrics
from torch import Tensor

from fairseq_qe.evaluation import metrics as wmt
from fairseq_qe.network.interface import values_per_line
from fairseq_qe.network.spec import Thresholds
from fairseq_qe.outputs import is_score, score_names, tag_names

# Pearson's correlation of the first score, with each group's mean taken off both sides.
GROUP_PEARSON = "group_pearson"


def metric_names(outputs: Sequence[str]) -> dict[str, str]:
    """Each output's metric in the log: ``pearson`` for the first score, ``mcc`` for the first tags, or
    ``gaps_mcc``.
    """
    names = {}
    for metric, kind in (("pearson", score_names()), ("mcc", tag_names())):
        for rank, output in enumerate(name for name in kind if name in outputs):
            names[output] = f"{output}_{metric}" if rank else metric
    return names


def batch_statistics(outputs: Mapping[str, Tensor], sample: Mapping[str, Any]) -> dict[str, Tensor]:
    """For each output, the batch's sums that its metric is made from, with a row for each language pair."""
    statistics, groups = {}, sample.get("groups")
    for name, values in outputs.items():
        known = ~sample["labels"][name].isnan()
        predicted = (values if is_score(name) else values.sigmoid())[known].cpu().numpy()
        gold = sample["labels"][name][known].cpu().numpy()
        counts = values_per_line(name, sample["net_input"])
        pairs = sample["pairs"].repeat_interleave(counts, dim=1)[:, known].cpu().numpy()
        statistics[_key(name)] = _sums(name, predicted, gold, pairs)
        if groups is not None and is_score(name) and _key("group") not in statistics:
            predicted, gold = (_centred(x, groups[known].cpu().numpy()) for x in (predicted, gold))
            statistics[_key("group")] = _sums(name, predicted, gold, pairs)
    return statistics


def _sums(name: str, predicted: Any, gold: Any, pairs: Any) -> Tensor:
    if is_score(name):
        return torch.from_numpy(pairs @ wmt.score_statistics(predicted, gold))
    return torch.from_numpy(np.stack([wmt.tag_histogram(predicted[own], gold[own]) for own in pairs]))


def _centred(values: Any, groups: Any) -> Any:
    return values - np.bincount(groups, values)[groups] / np.bincount(groups)[groups]


def log_metrics(
    logs: Sequence[Mapping[str, Any]], outputs: Sequence[str], thresholds: Sequence[Thresholds] | None
) -> None:
    """``thresholds`` are each pair's. Without them, each MCC is the one at its best threshold."""
    for name, metric in (metric_names(outputs) | {"group": GROUP_PEARSON}).items():
        sums = [log[_key(name)].cpu() for log in logs if _key(name) in log]
        if sums and (total := torch.stack(sums).sum(dim=0)).any():
            metrics.log_scalar_sum(_key(name), total)
            metrics.log_derived(metric, partial(_metric, name, thresholds))


def tuned_thresholds(meters: Any, outputs: Iterable[str], pairs: slice = slice(None)) -> Thresholds:
    """For these language pairs together, and the outputs that they have labels for."""
    names = [name for name in outputs if name in tag_names() and _key(name) in meters]
    histograms = {name: meters[_key(name)].sum.numpy()[pairs].sum(axis=0) for name in names}
    return {name: wmt.best_threshold(found) for name, found in histograms.items() if found.any()}


def _metric(name: str, thresholds: Sequence[Thresholds] | None, meters: Any) -> float:
    """The mean over the pairs that have labels. Pooled, it would reward telling the pairs apart."""
    sums, values = meters[_key(name)].sum, []
    if not torch.is_tensor(sums):  # The meter has been reset.
        return 0.0
    for pair, own in enumerate(sums.numpy()):
        if own.any() and name in tag_names():
            threshold = wmt.best_threshold(own) if thresholds is None else thresholds[pair][name]
            values.append(wmt.tag_metrics(wmt.counts_at(own, threshold))["mcc"])
        elif own.any():
            values.append(wmt.score_metrics(own)["pearson"])
    return float(np.mean(values))


def _key(name: str) -> str:
    return f"_{name}_sums"  # fairseq does not print meters that start with an underscore.
