"""What an annotated copy says about a segment, in words that are the same in every format."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fairseq_qe.formats.findings import Finding, Verdict, describe_findings
from fairseq_qe.formats.segment import Segment

# Every note starts so, which is how the next annotation knows it from the translator's own.
NOTE_MARK = "fairseq-qe:"
ADDED_COLUMNS = ("qe_verdict", "qe_quality", "qe_findings")
# A note is one line, and has nothing that XML or an encoding would refuse.
_UNPRINTABLE = re.compile(r"[\s\0-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")


class Annotation(NamedTuple):
    """The judgement of one segment.

    Attributes:
        quality: From 0 to 100, if a model gave one.
    """

    verdict: Verdict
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
    return _one_line(f"{note}. {describe_findings(annotation.findings, segment.texts)}")


def added_cells(segment: Segment, annotation: Annotation | None) -> list[str | float | None]:
    """A row's values for ``ADDED_COLUMNS``."""
    if annotation is None:
        return [None] * len(ADDED_COLUMNS)
    quality = None if annotation.quality is None else round(float(annotation.quality), 1)
    return [annotation.verdict, quality, _one_line(describe_findings(annotation.findings, segment.texts))]


def _one_line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text).strip()
