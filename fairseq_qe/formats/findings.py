"""An error in a line, as ``score`` writes it under ``errors``."""

from typing import Literal, NamedTuple

from fairseq_qe.outputs import SideName

Severity = Literal["minor", "major", "critical"]
SEVERITIES: tuple[Severity, ...] = ("minor", "major", "critical")
Verdict = Literal["pass", "review", "reject"]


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
