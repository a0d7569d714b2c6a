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
from fairseq_qe.evaluation.significance import RESAMPLES, SEED, gain, interval, resampled_sums
from fairseq_qe.outputs import GAPS, MT_WORDS, OUTPUTS, is_score

# A system's metrics, by output and then by name.
Result = dict[str, dict[str, Any]]
# The metrics of the translation's words and gaps pooled, as older shared tasks gave them.
WORDS_AND_GAPS = "mt_and_gaps"


def evaluate(
    systems: Sequence[Columns], gold: Columns, resamples: int = RESAMPLES, seed: int = SEED
) -> list[Result]:
    """Each system's metrics, for the outputs that the gold labels have too.

    Each has the 95% bootstrap ``interval`` of its Pearson or MCC. Where the first system has the same
    output, a later one also gets a ``difference`` from the first's, by the paired bootstrap.
    """
    statistics = [_statistics(system, gold) for system in systems]
    results: list[Result] = [
        {
            output: _score_result(system.scores[output], gold.scores[output])
            if is_score(output)
            else _floats(tag_metrics(table.sum(axis=0)))
            for output, table in tables.items()
        }
        for system, tables in zip(systems, statistics, strict=True)
    ]
    sums = iter(resampled_sums([t for tables in statistics for t in tables.values()], resamples, seed))
    samples = [{output: _headline(output, next(sums)) for output in tables} for tables in statistics]
    for result, sample in zip(results, samples, strict=True):
        for output, metrics in result.items():
            metrics["interval"] = interval(sample[output])
            if result is not results[0] and output in results[0]:
                metric = "pearson" if is_score(output) else "mcc"
                found = gain(
                    metrics[metric] - results[0][output][metric], sample[output] - samples[0][output]
                )
                metrics["difference"] = {"metric": metric, "value": found.pop("gain"), **found}
    return results


def _statistics(system: Columns, gold: Columns) -> dict[str, Array]:
    """For each shared output, the (lines, k) table whose sums give its Pearson or MCC."""
    tables: dict[str, Array] = {}
    for output in system.outputs:
        if output in gold.scores:
            tables[output] = _correlation_statistics(system.scores[output], gold.scores[output])
        elif output in gold.tags:
            tables[output] = _tag_statistics(output, system, gold)
            if output == GAPS.name and MT_WORDS.name in tables:
                tables[WORDS_AND_GAPS] = tables[MT_WORDS.name] + tables[GAPS.name]
    return tables


def _headline(output: str, sums: Array) -> Array:
    return score_metrics(sums)["pearson"] if is_score(output) else tag_metrics(sums)["mcc"]


def _correlation_statistics(predicted: ArrayLike, gold: ArrayLike) -> Array:
    # A shift leaves the correlation as it is, and keeps the digits of scores that lie close together.
    x, y = np.asarray(predicted), np.asarray(gold)
    return score_statistics(x - np.median(x), y - np.median(y))


def _score_result(predicted: Sequence[float], gold: Sequence[float]) -> dict[str, float]:
    values, ranked, errors = (
        _floats(score_metrics(table.sum(axis=0)))
        for table in (
            _correlation_statistics(predicted, gold),
            _correlation_statistics(ranks(predicted), ranks(gold)),
            score_statistics(np.subtract(predicted, gold), np.zeros(len(gold))),
        )
    )
    return {
        "pearson": values["pearson"],
        "spearman": ranked["pearson"],
        "mae": errors["mae"],
        "rmse": errors["rmse"],
    }


def _tag_statistics(output: str, system: Columns, gold: Columns) -> Array:
    predicted = bytearray()
    had_eos = gold.had_eos.get(OUTPUTS[output].side, set())
    for index, (tags, expected) in enumerate(zip(system.tags[output], gold.tags[output], strict=True)):
        # A model that read <EOS> as a word has tagged it too.
        if len(tags) != len(expected) and not (index in had_eos and len(tags) == len(expected) + 1):
            raise InputError(
                f'{system.name}, line {index + 1}: {len(tags)} "{output}" tags, but {gold.name} has '
                f"{len(expected)}; score the data set's own text with --tokenized"
            )
        predicted += tags[: len(expected)]
    lengths = list(map(len, gold.tags[output]))
    return tag_statistics(predicted, bytearray().join(gold.tags[output]), lengths)


def _floats(metrics: dict[str, Any]) -> dict[str, float]:
    return {name: float(value) for name, value in metrics.items()}
