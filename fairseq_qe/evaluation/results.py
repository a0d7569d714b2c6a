"""Scoring systems against gold labels, and against the first system."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.columns import Columns
from fairseq_qe.evaluation.metrics import (
    Array,
    ranks,
    score_metrics,
    score_statistics,
    tag_metrics,
    tag_statistics,
)
from fairseq_qe.evaluation.same_source import same_source_accuracy, same_source_statistics
from fairseq_qe.evaluation.significance import RESAMPLES, SEED, gain, interval, resampled_sums
from fairseq_qe.evaluation.span_overlap import span_metrics, span_statistics
from fairseq_qe.outputs import GAPS, MT_WORDS, OUTPUTS, SIDES, is_score, is_span

# A system's metrics, by output and then by name.
Result = dict[str, dict[str, Any]]
# The metrics of the translation's words and gaps pooled, as older shared tasks gave them.
WORDS_AND_GAPS = "mt_and_gaps"
SAME_SOURCE = "same_source"


def evaluate(
    systems: Sequence[Columns], gold: Columns, resamples: int = RESAMPLES, seed: int = SEED
) -> list[Result]:
    """Return each system's metrics, for the outputs that the gold labels have too.

    Each output also gets the 95% bootstrap ``interval`` of its Pearson, MCC or F1. Where the first system has
    the same output, a later one also gets a ``difference`` from the first's, by the paired bootstrap.
    """
    statistics = [_line_statistics(system, gold) for system in systems]
    results = [_metrics(system, gold, tables) for system, tables in zip(systems, statistics, strict=True)]
    samples = _bootstrap(statistics, resamples, seed)
    for index, (result, sample) in enumerate(zip(results, samples, strict=True)):
        for output, metrics in result.items():
            metrics["interval"] = interval(sample[output])
            if index > 0 and output in results[0]:
                metric = headline_metric(output)
                value = metrics[metric] - results[0][output][metric]
                difference = gain(value, sample[output] - samples[0][output])
                metrics["difference"] = {
                    "metric": metric,
                    "value": value,
                    "interval": difference["interval"],
                    "p": difference["p"],
                }
    _add_same_source(results, systems, gold, resamples, seed)
    return results


def headline_metric(output: str) -> str:
    """The metric that an output's interval and difference are of."""
    return "pearson" if is_score(output) else "f1" if is_span(output) else "mcc"


def _add_same_source(
    results: Sequence[Result], systems: Sequence[Columns], gold: Columns, resamples: int, seed: int
) -> None:
    """Add each score's accuracy between translations of one source, if the gold labels tell any apart."""
    if not all(side in gold.texts for side in SIDES):
        return
    sources, translations = [[text.words for text in gold.texts[side].values()] for side in SIDES]
    if len(set(sources)) == len(sources):
        return
    for output, labels in gold.scores.items():
        first = None
        for index, (result, system) in enumerate(zip(results, systems, strict=True)):
            if output not in system.scores:
                continue
            table = same_source_statistics(sources, translations, system.scores[output], labels)
            if not table.any():
                break
            accuracy = float(same_source_accuracy(table.sum(axis=0)))
            sample = same_source_accuracy(resampled_sums([table], resamples, seed)[0])
            found = {"accuracy": accuracy, "pairs": int(table[:, 1].sum()), "interval": interval(sample)}
            if index == 0:
                first = accuracy, sample
            elif first:
                difference = gain(accuracy - first[0], sample - first[1])
                found["difference"] = {"metric": "accuracy", "value": difference.pop("gain"), **difference}
            result[output][SAME_SOURCE] = found


def _line_statistics(system: Columns, gold: Columns) -> dict[str, Array]:
    """Return, for each output that both have, the (lines, k) table whose sums give its Pearson or MCC."""
    tables: dict[str, Array] = {}
    for output in system.outputs:
        if output in gold.scores:
            tables[output] = _correlation_statistics(system.scores[output], gold.scores[output])
        elif is_span(output) and gold.errors:
            side = OUTPUTS[output].side
            tables[output] = span_statistics(system.errors[side], gold.errors[side])
        elif output in gold.tags:
            tables[output] = _tag_statistics(output, system, gold)
            if output == GAPS.name and MT_WORDS.name in tables:
                tables[WORDS_AND_GAPS] = tables[MT_WORDS.name] + tables[GAPS.name]
    return tables


def _metrics(system: Columns, gold: Columns, tables: dict[str, Array]) -> Result:
    """Return one system's metrics over all lines, for each output in ``tables``."""
    result: Result = {}
    for output, table in tables.items():
        if is_score(output):
            result[output] = _score_result(system.scores[output], gold.scores[output])
        else:
            result[output] = {
                name: float(value) for name, value in _from_sums(output, table.sum(axis=0)).items()
            }
    return result


def _bootstrap(statistics: Sequence[dict[str, Array]], resamples: int, seed: int) -> list[dict[str, Array]]:
    """Return each system's Pearson or MCC for each output, in every resample. All get the same resamples."""
    all_tables = [table for tables in statistics for table in tables.values()]
    all_sums = iter(resampled_sums(all_tables, resamples, seed))
    samples = []
    for tables in statistics:
        sample = {}
        for output in tables:
            sums = next(all_sums)
            sample[output] = _from_sums(output, sums)[headline_metric(output)]
        samples.append(sample)
    return samples


def _from_sums(output: str, sums: Array) -> dict[str, Any]:
    if is_score(output):
        return score_metrics(sums)
    return span_metrics(sums) if is_span(output) else tag_metrics(sums)


def _correlation_statistics(predicted: ArrayLike, gold: ArrayLike) -> Array:
    # A shift leaves the correlation as it is, and keeps the digits of scores that lie close together.
    x, y = np.asarray(predicted), np.asarray(gold)
    return score_statistics(x - np.median(x), y - np.median(y))


def _pearson(predicted: ArrayLike, gold: ArrayLike) -> float:
    return float(score_metrics(_correlation_statistics(predicted, gold).sum(axis=0))["pearson"])


def _score_result(predicted: Sequence[float], gold: Sequence[float]) -> dict[str, float]:
    differences = np.subtract(predicted, gold)
    errors = score_metrics(score_statistics(differences, np.zeros(len(gold))).sum(axis=0))
    return {
        "pearson": _pearson(predicted, gold),
        "spearman": _pearson(ranks(predicted), ranks(gold)),
        "mae": float(errors["mae"]),
        "rmse": float(errors["rmse"]),
    }


def _tag_statistics(output: str, system: Columns, gold: Columns) -> Array:
    """Return each line's counts for one kind of tag, and refuse a line with the wrong number of tags."""
    predicted = bytearray()
    had_eos = gold.had_eos.get(OUTPUTS[output].side, set())
    for index, (tags, expected) in enumerate(zip(system.tags[output], gold.tags[output], strict=True)):
        # A model that read <EOS> as a word has tagged it too.
        has_eos_tag = index in had_eos and len(tags) == len(expected) + 1
        if len(tags) != len(expected) and not has_eos_tag:
            raise InputError(
                f'{system.name}, line {index + 1}: {len(tags)} "{output}" tags, but {gold.name} has '
                f"{len(expected)}; score the data set's own text with --tokenized"
            )
        predicted += tags[: len(expected)]
    lengths = list(map(len, gold.tags[output]))
    return tag_statistics(predicted, bytearray().join(gold.tags[output]), lengths)
