"""An error in a line, as ``score`` writes it under ``errors``."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from fairseq_qe.outputs import SIDES, SideName

Severity = Literal["minor", "major", "critical"]
SEVERITIES: tuple[Severity, ...] = ("minor", "major", "critical")
Verdict = Literal["pass", "review", "reject"]
VERDICTS: tuple[Verdict, ...] = ("pass", "review", "reject")
_QUOTED_CHARS = 60


class Finding(NamedTuple):
    """A stretch of a line that the model or a rule found wrong.

    Attributes:
        side: ``mt``, or ``src`` for what the translation leaves out.
        start: In code points of the line as given. The stretch has no space at either end.
        kind: Such as ``number`` or ``omission``.
        by: ``model`` or ``rule``.
        message: A sentence that says what is wrong.
    """

    side: SideName
    start: int
    end: int
    severity: Severity
    kind: str
    by: Literal["model", "rule"]
    message: str

    def covers(self, other: "Finding") -> bool:
        """Whether this says all that the other does: it holds the other's stretch, and is as severe."""
        holds = self.side == other.side and self.start <= other.start and other.end <= self.end
        return holds and SEVERITIES.index(self.severity) >= SEVERITIES.index(other.severity)

    def quote(self, texts: Sequence[str]) -> str:
        """The stretch, or the start of a long one. ``texts`` are the source and the translation."""
        stretch = texts[SIDES.index(self.side)][self.start : self.end]
        return stretch[:_QUOTED_CHARS] + "..." if len(stretch) > _QUOTED_CHARS else stretch

    def describe(self, texts: Sequence[str]) -> str:
        """Such as "critical number at '3': the source has 8, and the translation 3"."""
        where = "in the source at" if self.side == "src" else "at"
        place = f" {where} '{quote}'" if (quote := self.quote(texts)) else ""
        return f"{self.severity} {self.kind}{place}: {self.message}"


def describe_findings(findings: Iterable[Finding], texts: Sequence[str]) -> str:
    """All of a line's findings, for one cell or one note."""
    return " | ".join(finding.describe(texts) for finding in findings)
