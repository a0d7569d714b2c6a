"""What an annotated copy says about a segment, in words that are the same in every format."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fairseq_qe.formats.findings import Finding
from fairseq_qe.formats.segment import Segment

# Every note starts so, which is how the next annotation knows it from the translator's own.
NOTE_MARK = "fairseq-qe:"
ADDED_COLUMNS = ("qe_verdict", "qe_quality", "qe_findings")
_QUOTED_CHARS = 60
# A note is one line, and has nothing that XML or an encoding would refuse.
_UNPRINTABLE = re.compile(r"[\s\0-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")


class Annotation(NamedTuple):
    """The judgement of one segment.

    Attributes:
        verdict: ``pass``, ``review`` or ``reject``.
        quality: From 0 to 100, if a model gave one.
    """

    verdict: str
    quality: float | None = None
    findings: Sequence[Finding] = ()


# It is called for each segment of a file, in order. None leaves the segment without a note.
Annotator = Callable[[Segment], Annotation | None]


def note_text(segment: Segment, annotation: Annotation | None, label: str = "") -> str | None:
    """A segment's note, or None if it passed without a finding.

    Args:
        label: Says which segment is meant, where several share the place of their notes.
    """
    if annotation is None or (annotation.verdict == "pass" and not annotation.findings):
        return None
    note = f"{NOTE_MARK} [{label}] {annotation.verdict}" if label else f"{NOTE_MARK} {annotation.verdict}"
    if annotation.quality is not None:
        note += f", quality {annotation.quality:.1f}"
    return _one_line(f"{note}. {_findings_text(segment, annotation)}")


def added_cells(segment: Segment, annotation: Annotation | None) -> list[str | float | None]:
    """A row's values for ``ADDED_COLUMNS``."""
    if annotation is None:
        return [None] * len(ADDED_COLUMNS)
    quality = None if annotation.quality is None else round(float(annotation.quality), 1)
    return [annotation.verdict, quality, _one_line(_findings_text(segment, annotation))]


def _findings_text(segment: Segment, annotation: Annotation) -> str:
    return " | ".join(_finding_text(segment, finding) for finding in annotation.findings)


def _finding_text(segment: Segment, finding: Finding) -> str:
    text, where = (
        (segment.source, "in the source at") if finding.side == "src" else (segment.translation, "at")
    )
    stretch = text[finding.start : finding.end]
    if len(stretch) > _QUOTED_CHARS:
        stretch = stretch[:_QUOTED_CHARS] + "..."
    place = f" {where} '{stretch}'" if stretch else ""
    return f"{finding.severity} {finding.kind}{place}: {finding.message}"


def _one_line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text).strip()
