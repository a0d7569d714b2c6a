"""The errors that raters mark: their spans, kinds and penalties, and a line of an ``.errors`` file."""

import json
from collections.abc import Sequence
from typing import NamedTuple

MOST_POINTS = 25.0
_POINTS = {"minor": 1.0, "major": 5.0, "critical": 10.0}
# The first of these words that a category holds gives its kind.
_KINDS = {
    "omission": "omission",
    "addition": "addition",
    "untranslated": "untranslated",
    "source language fragment": "untranslated",
    "mistranslation": "meaning",
    "terminology": "meaning",
    "/name": "name",
    "grammar": "grammar",
    "spelling": "grammar",
    "punctuation": "style",
    "register": "style",
    "inconsistency": "style",
    "locale": "style",
    "style": "style",
}


class Mark(NamedTuple):
    """A span in code points, with an exclusive end. An omission of unknown place is 0 to 0 of ``src``."""

    side: str
    start: int
    end: int
    severity: str
    kind: str | None


class Category(NamedTuple):
    """What an MQM category and a severity say about an error."""

    severity: str
    kind: str | None
    points: float


class Rating(NamedTuple):
    """What one rater said about one system's translation of a line."""

    pair: str
    document: str
    system: str
    rater: str
    source: str
    translation: str
    marks: list[Mark]
    points: float


def classify(category: str, severity: str) -> Category | None:
    """Read any corpus's spelling of them. ``None`` stands for no fault of the translation."""
    category, severity = category.lower().replace("_", " ").replace("-", " "), severity.lower()
    if severity in ("neutral", "no-error") or category.startswith("source"):
        return None
    if severity not in _POINTS:
        raise ValueError(f"unknown severity {severity!r}")
    if category.startswith("non translation"):
        return Category("critical", None, MOST_POINTS)
    kind = next((kind for word, kind in _KINDS.items() if word in category), None)
    is_slight = severity == "minor" and "punctuation" in category
    return Category(severity, kind, 0.1 if is_slight else _POINTS[severity])


def trim(text: str, start: int, end: int) -> tuple[int, int] | None:
    """The span within the text and without spaces at its ends, if anything is left."""
    start = max(start, 0)
    inside = text[start : max(end, 0)]
    if not inside.strip():
        return None
    return start + len(inside) - len(inside.lstrip()), start + len(inside.rstrip())


def make_marks(side: str, span: tuple[int, int] | None, severity: str, kind: str | None) -> list[Mark]:
    """The mark of an error, or none if it has no place. Only an omission is marked in the source."""
    if kind == "omission":
        start, end = span if span and side == "src" else (0, 0)
        return [Mark("src", start, end, severity, kind)]
    return [Mark("mt", *span, severity, kind)] if span and side == "mt" else []


def errors_line(marks_by_rater: Sequence[Sequence[Mark]]) -> str:
    """The JSON list of all marks, each with the share of the raters that it stands for."""
    share = {"share": round(1 / len(marks_by_rater), 4)} if len(marks_by_rater) > 1 else {}
    errors = [
        {name: value for name, value in mark._asdict().items() if value is not None} | share
        for marks in marks_by_rater
        for mark in dict.fromkeys(marks)
    ]
    return json.dumps(sorted(errors, key=lambda error: (error["side"], error["start"], error["end"])))


def occurrences(term: str, text: str) -> list[int]:
    """Every offset at which the text has the term."""
    return [start for start in range(len(text)) if text.startswith(term, start)] if term else []
