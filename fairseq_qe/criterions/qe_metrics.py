"""Validation's Pearson and MCC. Batches log sums, so the metrics are exact for the whole set."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from fairseq.logging import metrics
from torch import Tensor

from fairseq_qe.evaluation import metrics as wmt
from fairseq_qe.labels.layout import SCORES, TAGS

# Pearson's correlation of the first score, with each group's mean taken off both sides.
GROUP_PEARSON = "group_pearson"


def metric_names(outputs: Sequence[str]) -> dict[str, str]:
    """``pearson`` is for the first score and ``mcc`` for the first tags; others are like ``gaps_mcc``."""
    names = {}
    for metric, kind in (("pearson", SCORES), ("mcc", TAGS)):
        for rank, output in enumerate(name for name in kind if name in outputs):
            names[output] = f"{output}_{metric}" if rank else metric
    return names


def batch_statistics(
    outputs: Mapping[str, Tensor], labels: Mapping[str, Tensor], groups: Tensor | None
) -> dict[str, Tensor]:
    statistics = {}
    for name, values in outputs.items():
        known = ~labels[name].isnan()
        predicted = (values if name in SCORES else values.sigmoid())[known].cpu().numpy()
        gold = labels[name][known].cpu().numpy()
        sums = (
            wmt.score_statistics(predicted, gold).sum(0)
            if name in SCORES
            else wmt.tag_histogram(predicted, gold)
        )
        statistics[_key(name)] = torch.from_numpy(sums)
        if groups is not None and name in SCORES and _key("group") not in statistics:
            centred = (_centred(x, groups[known].cpu().numpy()) for x in (predicted, gold))
            statistics[_key("group")] = torch.from_numpy(wmt.score_statistics(*centred).sum(0))
    return statistics


def _centred(values: Any, groups: Any) -> Any:
    return values - np.bincount(groups, values)[groups] / np.bincount(groups)[groups]


def log_metrics(
    logs: Sequence[Mapping[str, Any]], outputs: Sequence[str], thresholds: Mapping[str, float] | None
) -> None:
    """Without ``thresholds``, each MCC is the one at its best threshold."""
    for name, metric in (metric_names(outputs) | {"group": GROUP_PEARSON}).items():
        sums = [log[_key(name)].cpu() for log in logs if _key(name) in log]
        if sums and (total := torch.stack(sums).sum(dim=0)).any():
            metrics.log_scalar_sum(_key(name), total)
            metrics.log_derived(metric, partial(_metric, name, thresholds))


def tuned_thresholds(meters: Any, outputs: Iterable[str]) -> dict[str, float]:
    names = [name for name in outputs if name in TAGS and _key(name) in meters]
    return {name: wmt.best_threshold(meters[_key(name)].sum.numpy()) for name in names}


def _metric(name: str, thresholds: Mapping[str, float] | None, meters: Any) -> float:
    sums = meters[_key(name)].sum
    if not torch.is_tensor(sums):  # The meter has been reset.
        return 0.0
    if name not in TAGS:
        return float(wmt.score_metrics(sums.numpy())["pearson"])
    threshold = wmt.best_threshold(sums.numpy()) if thresholds is None else thresholds[name]
    return float(wmt.tag_metrics(wmt.counts_at(sums.numpy(), threshold))["mcc"])


def _key(name: str) -> str:
    return f"_{name}_sums"  # fairseq does not print meters that start with an underscore.
