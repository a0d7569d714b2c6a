"""Validation's Pearson and MCC. Batches log sums, so the metrics are exact for the whole set."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from fairseq.logging import metrics
from fairseq.logging.meters import MetersDict
from numpy.typing import NDArray
from torch import Tensor

from fairseq_qe.evaluation import metrics as wmt
from fairseq_qe.network.interface import values_per_line
from fairseq_qe.network.spec import Thresholds
from fairseq_qe.outputs import is_score, is_span, score_names, span_names, tag_names

# Pearson's correlation of the first score, with each group's mean taken off both sides.
GROUP_PEARSON = "group_pearson"
# The sums for that metric are logged as if they were those of an output with this name.
_GROUP = "group"


def metric_names(outputs: Sequence[str]) -> dict[str, str]:
    """Return the name of each output's metric in the log.

    The first score's is ``pearson``, and the first tags' is ``mcc``. Others are named like ``gaps_mcc``.
    """
    names = {}
    for metric, candidates in (("pearson", score_names()), ("mcc", [*tag_names(), *span_names()])):
        present = [name for name in candidates if name in outputs]
        for output in present:
            names[output] = metric if output == present[0] else f"{output}_{metric}"
    return names


def batch_statistics(outputs: Mapping[str, Tensor], sample: Mapping[str, Any]) -> dict[str, Tensor]:
    """Return the batch's sums that each output's metric is made from, with a row for each language pair."""
    statistics = {}
    groups = sample.get("groups")
    for name, values in outputs.items():
        labels = sample["labels"][name]
        if is_span(name):  # A subword counts as BAD if most of its raters found any error there.
            values, labels = values[:, 0], (labels[:, 0] + 1e-3).round()
        has_label = ~labels.isnan()
        scores_or_probabilities = values if is_score(name) else values.sigmoid()
        predicted = scores_or_probabilities[has_label].cpu().numpy()
        gold = labels[has_label].cpu().numpy()
        counts = values_per_line(name, sample["net_input"])
        pair_masks = sample["pairs"].repeat_interleave(counts, dim=1)[:, has_label].cpu().numpy()
        statistics[_sums_key(name)] = _sums_by_pair(name, predicted, gold, pair_masks)
        if groups is not None and is_score(name) and _sums_key(_GROUP) not in statistics:
            labelled_groups = groups[has_label].cpu().numpy()
            predicted = _minus_group_means(predicted, labelled_groups)
            gold = _minus_group_means(gold, labelled_groups)
            statistics[_sums_key(_GROUP)] = _sums_by_pair(name, predicted, gold, pair_masks)
    return statistics


def _sums_by_pair(name: str, predicted: wmt.Array, gold: wmt.Array, pair_masks: NDArray[np.bool_]) -> Tensor:
    """Return each language pair's sums of a score's statistics, or its histogram of tags."""
    if is_score(name):
        return torch.from_numpy(pair_masks @ wmt.score_statistics(predicted, gold))
    return torch.from_numpy(np.stack([wmt.tag_histogram(predicted[mask], gold[mask]) for mask in pair_masks]))


def _minus_group_means(values: wmt.Array, groups: NDArray[np.int64]) -> wmt.Array:
    return values - np.bincount(groups, weights=values)[groups] / np.bincount(groups)[groups]


def log_metrics(
    logs: Sequence[Mapping[str, Any]], outputs: Sequence[str], thresholds: Sequence[Thresholds] | None
) -> None:
    """Add the batches' sums to fairseq's meters, and tell it how to derive each metric from them.

    ``thresholds`` are each language pair's. Without them, each MCC is the one at its best threshold.
    """
    names = metric_names(outputs) | {_GROUP: GROUP_PEARSON}
    for name, metric in names.items():
        key = _sums_key(name)
        sums = [log[key].cpu() for log in logs if key in log]
        if not sums:
            continue
        total = torch.stack(sums).sum(dim=0)
        if total.any():
            metrics.log_scalar_sum(key, total)
            metrics.log_derived(metric, partial(_mean_over_pairs, name, thresholds))


def tuned_thresholds(meters: MetersDict, outputs: Iterable[str], pairs: slice = slice(None)) -> Thresholds:
    """Return the best thresholds for these language pairs together, for the tags that have labels."""
    thresholds = {}
    for name in outputs:
        if not is_score(name) and _sums_key(name) in meters:
            histogram = meters[_sums_key(name)].sum.numpy()[pairs].sum(axis=0)
            if histogram.any():
                thresholds[name] = wmt.best_threshold(histogram)
    return thresholds


def _mean_over_pairs(name: str, thresholds: Sequence[Thresholds] | None, meters: MetersDict) -> float:
    """Return the mean of an output's metric over the language pairs that have labels.

    A metric of all pairs pooled would reward telling the pairs apart.
    """
    sums = meters[_sums_key(name)].sum
    if not torch.is_tensor(sums):  # The meter has been reset.
        return 0.0
    values = []
    for pair, pair_sums in enumerate(sums.numpy()):
        if not pair_sums.any():
            continue
        if name != _GROUP and not is_score(name):
            threshold = wmt.best_threshold(pair_sums) if thresholds is None else thresholds[pair][name]
            values.append(wmt.tag_metrics(wmt.counts_at(pair_sums, threshold))["mcc"])
        else:
            values.append(wmt.score_metrics(pair_sums)["pearson"])
    return float(np.mean(values))


def _sums_key(name: str) -> str:
    return f"_{name}_sums"  # fairseq does not print meters that start with an underscore.
