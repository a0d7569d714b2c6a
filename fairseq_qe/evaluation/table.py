"""Results as tables for the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from fairseq_qe.evaluation.results import SAME_SOURCE, WORDS_AND_GAPS, Result
from fairseq_qe.formats.text_columns import aligned
from fairseq_qe.outputs import GAPS, is_score, score_names, span_names, tag_names

_SCORE_TITLES = {"pearson": "Pearson", "spearman": "Spearman", "mae": "MAE", "rmse": "RMSE"}
_TAG_TITLES = {"mcc": "MCC", "f1_ok": "F1-OK", "f1_bad": "F1-BAD", "f1_mult": "F1-mult"}
_SPAN_TITLES = {"f1": "F1", "precision": "Precision", "recall": "Recall"}


def format_results(names: Sequence[str], results: Sequence[Result]) -> str:
    """A table for each kind of metric, with a row for each output of each system."""
    tags = tag_names()
    tags.insert(tags.index(GAPS.name) + 1, WORDS_AND_GAPS)
    same_source = [{name: found.get(SAME_SOURCE, {}) for name, found in result.items()} for result in results]
    tables = [
        _results_table("Sentences", score_names(), _SCORE_TITLES, names, results),
        _results_table("Same source", score_names(), {"accuracy": "Accuracy"}, names, same_source),
        _results_table("Tags", tags, _TAG_TITLES, names, results),
        _results_table("Spans", span_names(), _SPAN_TITLES, names, results),
    ]
    return "\n\n".join(filter(None, tables))


def _results_table(
    title: str,
    outputs: Sequence[str],
    metrics: Mapping[str, str],
    names: Sequence[str],
    results: Sequence[Result],
) -> str:
    """The table of these outputs and metrics, or nothing if no system has any of the outputs."""
    headline, is_comparison = next(iter(metrics.values())), len(results) > 1
    rows = [[title, *metrics.values(), f"{headline}'s 95% interval"]]
    if is_comparison:
        rows[0] += [f"{headline} - first [95% interval]", "p", "File"]
    for output in outputs:
        for name, result in zip(names, results, strict=True):
            if found := result.get(output):
                low, high = found["interval"]
                rows.append([output, *(f"{found[key]:.4f}" for key in metrics), f"[{low:.4f}, {high:.4f}]"])
                if is_comparison:
                    rows[-1] += [*_difference(found), name]
    return _align(rows, len(metrics)) if len(rows) > 1 else ""


def format_choices(results: Mapping[str, Mapping[str, Any]]) -> str:
    """A row for each metric's :meth:`Comparison.result`, by its title."""
    rows = [["", "First", "Chosen", "Oracle", "Chosen - first [95% interval]", "p", "Signature"]]
    for title, result in results.items():
        scores = (f"{result[choice]:.2f}" for choice in ("first", "chosen", "oracle"))
        rows.append(
            [
                title,
                *scores,
                _ranged("+.2f", result["gain"], result["interval"]),
                f"{result['p']:.3f}",
                result["signature"],
            ]
        )
    return _align(rows, 3)


def format_systems(names: Sequence[str], results: Mapping[str, Sequence[Mapping[str, Any]]]) -> str:
    """A table for each measure of :func:`compare_systems`, best first."""
    tables = []
    for measure, systems in results.items():
        digits = ".4f" if is_score(measure) else ".2f"
        rows = [["Rank", f"{measure} [95% interval]", "Against the first file", "p", "File"]]
        for name, system in sorted(zip(names, systems, strict=True), key=lambda item: item[1]["rank"]):
            paired = ["", ""]
            if found := system.get("difference"):
                paired = [_ranged(f"+{digits}", found["gain"], found["interval"]), f"{found['p']:.3f}"]
            rows.append(
                [str(system["rank"]), _ranged(digits, system["score"], system["interval"]), *paired, name]
            )
        tables.append(_align(rows, 0))
    return "\n\n".join(tables)


def _ranged(style: str, value: float, interval: Sequence[float]) -> str:
    return f"{value:{style}} [{interval[0]:{style}}, {interval[1]:{style}}]"


def _difference(metrics: dict[str, Any]) -> list[str]:
    found = metrics.get("difference")
    return [_ranged("+.4f", found["value"], found["interval"]), f"{found['p']:.3f}"] if found else ["", ""]


def _align(rows: Sequence[Sequence[str]], numbers: int) -> str:
    """The rows in columns. After the first column, so many hold ``numbers`` and are set to the right."""
    return aligned(rows, right=range(1, numbers + 1))
