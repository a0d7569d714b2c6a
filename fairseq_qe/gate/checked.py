"""A segment with what ``check`` made of it."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from fairseq_qe.checks.rules import finding_id
from fairseq_qe.formats.deliveries.notes import Annotation
from fairseq_qe.formats.segment import Segment
from fairseq_qe.outputs import ERRORS, QUALITY, VERDICT
from fairseq_qe.report.content import described_outputs
from fairseq_qe.report.reviews import review_of


class CheckedSegment(NamedTuple):
    """A segment of the named file. One that needs no translation, and has none, has no judgement."""

    file: str
    segment: Segment
    judgement: Annotation | None

    @property
    def is_translated(self) -> bool:
        return bool(self.segment.translation.strip())

    @property
    def langs(self) -> str:
        return str(self.segment.langs or "")


def json_line(checked: CheckedSegment, judgement: Annotation) -> str:
    """A line of ``check --format jsonl``."""
    segment = checked.segment
    line: dict[str, Any] = {"file": checked.file, "id": segment.id, "langs": checked.langs or None}
    line |= {"source": segment.source, "target": segment.translation}
    if judgement.quality is not None:
        line[QUALITY.name] = round(judgement.quality, 6)
    line[VERDICT] = judgement.verdict
    line[ERRORS] = [error._asdict() | {"id": finding_id(segment, error)} for error in judgement.findings]
    return json.dumps(line, ensure_ascii=False) + "\n"


def review_content(segments: Sequence[CheckedSegment]) -> dict[str, Any]:
    """The plain data of a report on those segments that were judged."""
    reviews, qualities = [], []
    for checked in segments:
        if judgement := checked.judgement:
            place = {"file": checked.file, "id": checked.segment.id, "langs": checked.langs}
            reviews.append(
                review_of(checked.segment, judgement.findings, place | {VERDICT: judgement.verdict})
            )
            if judgement.quality is not None:
                qualities.append(round(judgement.quality, 1))
    scores = {QUALITY.name: qualities} if qualities else {}
    return {"reviews": reviews, "scores": scores, "outputs": described_outputs()}
