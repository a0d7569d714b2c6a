"""What every rule is given, and how it words a finding."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from fairseq_qe.formats.findings import Finding, Severity
from fairseq_qe.formats.segment import Segment
from fairseq_qe.outputs import SideName
from fairseq_qe.text.languages import LanguagePair

if TYPE_CHECKING:
    from fairseq_qe.checks.glossary.entries import Glossary

_LONGEST_QUOTE = 60


class RuleContext(NamedTuple):
    """What a rule knows besides the segment and its languages.

    Attributes:
        tokenized: The text is cut into words, so spaces around punctuation mean nothing.
    """

    tokenized: bool = False
    glossary: "Glossary | None" = None


Rule = Callable[[Segment, LanguagePair, RuleContext], Iterable[Finding]]


def finding(side: SideName, span: tuple[int, int], severity: Severity, kind: str, message: str) -> Finding:
    return Finding(side, *span, severity, kind, "rule", message)


def whole_span(text: str) -> tuple[int, int]:
    """The span of the text without the spaces at its ends."""
    end = len(text.rstrip())
    return end - len(text.strip()), end


def excerpt(text: str, span: tuple[int, int]) -> str:
    """A stretch of the text for a message: short, and on one line."""
    start, end = span
    shown = " ".join(text[start : min(end, start + _LONGEST_QUOTE)].split())
    return shown + "…" if end - start > _LONGEST_QUOTE else shown
