"""What a report shows a reviewer of each line: its place, its verdict, and its errors with their reasons."""

from collections.abc import Mapping, Sequence
from typing import Any

from fairseq_qe.checks.rules.config import finding_id
from fairseq_qe.formats.findings import Finding, describe_findings
from fairseq_qe.formats.marked_text import error_pieces
from fairseq_qe.formats.segment import Segment
from fairseq_qe.formats.tables.cell_text import guarded
from fairseq_qe.outputs import ERRORS, SIDES


def review_of(segment: Segment, errors: Sequence[Finding], facts: Mapping[str, str]) -> dict[str, Any]:
    """Return one line's review. ``facts`` may have its ``id``, ``file``, ``langs`` and ``verdict``.

    Each side is cut here, into text and [text, severity], since a browser does not count in code points.
    """
    review: dict[str, Any] = {name: fact for name, fact in facts.items() if fact}
    for side, text in zip(SIDES, segment.texts, strict=True):
        review[side] = [[part, worst] if worst else part for part, worst in error_pieces(text, side, errors)]
    review[ERRORS] = [
        {
            "id": finding_id(segment, error),
            "side": error.side,
            "severity": error.severity,
            "kind": error.kind,
            "quote": error.quote(segment.texts),
            "message": error.message,
        }
        for error in errors
    ]
    review["reasons"] = describe_findings(errors, segment.texts)
    # The export puts an apostrophe before these, so that a spreadsheet keeps them as text.
    cells = [*facts.items(), *zip(SIDES, segment.texts, strict=True)]
    if at_risk := [name for name, text in cells if guarded(text) != text]:
        review["guarded"] = at_risk
    return review
