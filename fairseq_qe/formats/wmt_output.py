"""Estimates as a data set in WMT's layout."""

from collections.abc import Callable, Sequence

from fairseq_qe.formats.estimate import Estimate, Tags, format_number
from fairseq_qe.formats.wmt_layout import format_tags


def wmt_columns(outputs: Sequence[str]) -> dict[str, Callable[[Estimate], str]]:
    """For each file's suffix, how to write its line. The words are there because the tags count them."""
    columns: dict[str, Callable[[Estimate], str]] = {
        "src": lambda e: " ".join(e.words[0]),
        "mt": lambda e: " ".join(e.words[1]),
    }
    if "hter" in outputs:
        columns["hter"] = lambda e: format_number(e.hter)
    if "da" in outputs:
        columns["da"] = lambda e: format_number(e.da)
    if "mt" in outputs:
        columns["tags"] = lambda e: format_tags(_bad(e.mt), _bad(e.gaps) if "gaps" in outputs else None)
    if "src" in outputs:
        columns["source_tags"] = lambda e: format_tags(_bad(e.src))
    return columns


def _bad(tags: Tags) -> list[bool]:
    return [tag == "BAD" for tag in tags.tags]
