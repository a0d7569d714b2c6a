"""The error spans and the MQM scores of a data set. docs/formats.md describes their files."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from fairseq_qe.formats.findings import SEVERITIES, Severity
from fairseq_qe.outputs import QUALITY, SIDES, SideName

OMISSION = "omission"
# The kinds of error that a model learns to tell apart. Their order is that of its head.
KINDS = ("meaning", "negation", "number", "name", "addition", OMISSION, "untranslated", "grammar", "style")
# What a model says of each subword: that it is in an error of each severity or worse, and of each kind.
SPAN_COLUMNS = (*SEVERITIES, *KINDS)
# Quality halves with every so many of MQM's penalty points.
_HALVING_POINTS = 8.0


class LabelledSpan(NamedTuple):
    """An error that a rater marked.

    An empty span on the translation's side, of the kind ``omission``, is where something is missing. Any
    other empty span is an error whose place is not known.

    Attributes:
        share: The share of the line's raters that this mark stands for.
        source: For an error in the translation, the start and end of the source's words that it gets wrong.
    """

    side: SideName
    start: int
    end: int
    severity: Severity
    kind: str | None = None
    share: float = 1.0
    source: tuple[int, int] | None = None

    @property
    def is_gap(self) -> bool:
        return self.start == self.end and self.side == "mt" and self.kind == OMISSION

    @property
    def is_unplaced(self) -> bool:
        return self.start == self.end and not self.is_gap


def quality_of_penalty(points: float) -> float:
    """The quality for so many of MQM's penalty points: 92 for one minor error, and 65 for one major."""
    return QUALITY.top * math.pow(0.5, points / _HALVING_POINTS)


def format_spans(spans: Iterable[LabelledSpan]) -> str:
    """A line of an ``.errors`` file."""
    defaults = LabelledSpan._field_defaults
    return json.dumps(
        [
            {
                key: value
                for key, value in span._asdict().items()
                if key not in defaults or value != defaults[key]
            }
            for span in spans
        ]
    )


def parse_spans(line: str, texts: Sequence[str | None]) -> list[LabelledSpan]:
    """Read a line of an ``.errors`` file. ``texts`` are its source and its translation, where known."""
    try:
        items = json.loads(line)
    except (ValueError, RecursionError):
        items = line
    return spans_from_json(items, texts)


def spans_from_json(items: object, texts: Sequence[str | None] = (None, None)) -> list[LabelledSpan]:
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ValueError(f"expected a JSON list of errors, or [] for none; found {str(items)[:40]!r}")
    return [_parse_span(item, texts) for item in items]


def _parse_span(item: dict[str, Any], texts: Sequence[str | None]) -> LabelledSpan:
    side, severity = item.get("side"), str(item.get("severity")).lower()
    if side not in SIDES:
        raise ValueError(f"an error's side is {side!r}; expected src or mt")
    if severity not in SEVERITIES:
        raise ValueError(f"an error's severity is {item.get('severity')!r}; expected {', '.join(SEVERITIES)}")
    start, end = _parse_offsets([item.get("start"), item.get("end")], texts[SIDES.index(side)])
    source = _parse_offsets(item["source"], texts[0]) if item.get("source") is not None else None
    share, kind = item.get("share", 1.0), item.get("kind")
    if type(share) not in (int, float) or not 0 < share <= 1:
        raise ValueError(f"an error's share is {share!r}; expected a number above 0, and at most 1")
    return LabelledSpan(side, start, end, severity, kind if kind in KINDS else None, share, source)


def _parse_offsets(offsets: object, text: str | None) -> tuple[int, int]:
    if not (isinstance(offsets, list) and [type(offset) for offset in offsets] == [int, int]):
        raise ValueError(f"an error's start and end are {offsets!r}; expected two whole numbers")
    start, end = offsets
    if not 0 <= start <= end:
        raise ValueError(f"an error cannot run from {start} to {end}")
    if text is not None and end > len(text):
        raise ValueError(f"an error ends at {end}, but its line has {len(text)} code points")
    return start, end
