"""What a line's errors and quality come to: whether it can pass, needs a person, or is unusable."""

from collections.abc import Mapping, Sequence

from fairseq_qe.formats.findings import Finding, Verdict
from fairseq_qe.formats.span_labels import quality_of_penalty
from fairseq_qe.outputs import QUALITY

# MQM's penalty points for an error that a rule finds.
_POINTS = {"minor": 1.0, "major": 5.0, "critical": 10.0}
# Below these qualities, a line is held back even if no single error stands out. A model may have its own.
USUAL_LIMITS = {"review": 55.0, "reject": 25.0}


def lowered_quality(quality: float, findings: Sequence[Finding]) -> float:
    """The model's quality, lowered by what the rules found."""
    return quality * quality_of_penalty(sum(_POINTS[finding.severity] for finding in findings)) / QUALITY.top


def verdict_of(
    errors: Sequence[Finding], quality: float = QUALITY.top, limits: Mapping[str, float] = USUAL_LIMITS
) -> Verdict:
    severities = {error.severity for error in errors}
    if "critical" in severities or quality < limits["reject"]:
        return "reject"
    return "review" if "major" in severities or quality < limits["review"] else "pass"
