"""Results as tables for the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from fairseq_qe.evaluation.results import Result

_SCORE_TITLES = {"pearson": "Pearson", "spearman": "Spearman", "mae": "MAE", "rmse": "RMSE"}
_TAG_TITLES = {"mcc": "MCC", "f1_ok": "F1-OK", "f1_bad": "F1-BAD", "f1_mult": "F1-mult"}
_TABLES = [
    ("Sentences", ("hter", "da"), _SCORE_TITLES),
    ("Tags", ("mt", "gaps", "mt_and_gaps", "src"), _TAG_TITLES),
]


def format_results(names: Sequence[str], results: Sequence[Result]) -> str:
    """A table of the sentence scores and one of the tags, with a row for each output of each system."""
    tables = []
    for title, outputs, titles in _TABLES:
        headline = next(iter(titles.values()))
        rows = [[title, *titles.values(), f"{headline} - first [95% interval]", "File"]]
        rows += [
            [output, *(f"{result[output][key]:.4f}" for key in titles), _difference(result[output]), name]
            for output in outputs
            for name, result in zip(names, results, strict=True)
            if output in result
        ]
        if len(rows) > 1:
            tables.append(_align(rows if len(results) > 1 else [row[:-2] for row in rows], len(titles)))
    return "\n\n".join(tables)


def format_choices(results: Mapping[str, Mapping[str, Any]]) -> str:
    """A row for each metric's :meth:`Comparison.result`, by its title."""
    rows = [["", "First", "Chosen", "Oracle", "Chosen - first [95% interval]", "p", "Signature"]]
    for title, result in results.items():
        scores = (f"{result[choice]:.2f}" for choice in ("first", "chosen", "oracle"))
        gain = "{:+.2f} [{:+.2f}, {:+.2f}]".format(result["gain"], *result["interval"])
        rows.append([title, *scores, gain, f"{result['p']:.3f}", result["signature"]])
    return _align(rows, 3)


def _difference(metrics: dict[str, Any]) -> str:
    if "difference" not in metrics:
        return ""
    low, high = metrics["difference"]["interval"]
    return f"{metrics['difference']['value']:+.4f} [{low:+.4f}, {high:+.4f}]"


def _align(rows: Sequence[Sequence[str]], numbers: int) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.rjust(width) if 0 < i <= numbers else cell.ljust(width)
            for i, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )
