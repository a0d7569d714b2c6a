"""What a line's errors and quality come to: whether it can pass, needs a person, or is unusable."""

from collections.abc import Sequence

from fairseq_qe.formats.findings import Finding, Verdict
from fairseq_qe.formats.span_labels import quality_of_penalty
from fairseq_qe.outputs import QUALITY

# MQM's penalty points for an error that a rule finds.
_POINTS = {"minor": 1.0, "major": 5.0, "critical": 10.0}
# Below these qualities, a line is held back even if no single error stands out.
_REVIEW_BELOW, _REJECT_BELOW = 55.0, 25.0


def lowered_quality(quality: float, findings: Sequence[Finding]) -> float:
    """The model's quality, lowered by what the rules found."""
    return quality * quality_of_penalty(sum(_POINTS[finding.severity] for finding in findings)) / QUALITY.top


def verdict_of(errors: Sequence[Finding], quality: float = QUALITY.top) -> Verdict:
    severities = {error.severity for error in errors}
    if "critical" in severities or quality < _REJECT_BELOW:
        return "reject"
    return "review" if "major" in severities or quality < _REVIEW_BELOW else "pass"
