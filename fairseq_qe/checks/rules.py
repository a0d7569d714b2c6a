"""Rules judge one line without a model. Each is a function from a segment to what is wrong with it."""

from collections.abc import Callable, Sequence

from fairseq_qe.checks.language import left_in_source_language, other_language
from fairseq_qe.formats.findings import Finding
from fairseq_qe.formats.segment import Segment
from fairseq_qe.outputs import SideName
from fairseq_qe.text.languages import LanguagePair

# A rule gives a sentence that says what is wrong, or None.
Rule = Callable[[Segment, LanguagePair], str | None]

EMPTY, BLANK, LANGUAGE = "empty", "blank", "language"


def _empty(segment: Segment, langs: LanguagePair) -> str | None:
    return "the translation is empty" if segment.source.strip() and not segment.translation.strip() else None


def _blank(segment: Segment, langs: LanguagePair) -> str | None:
    return None if segment.source.strip() or segment.translation.strip() else "both sides are blank"


def _language(segment: Segment, langs: LanguagePair) -> str | None:
    if found := other_language(segment.translation, langs.target, segment.source):
        return f"the translation is in {found}"
    if left_in_source_language(segment.translation, langs.target, segment.source, langs.source):
        return "the translation is still in the source's language"
    return None


# By the kind of finding that each gives.
RULES: dict[str, Rule] = {EMPTY: _empty, BLANK: _blank, LANGUAGE: _language}


def find_faults(segment: Segment, langs: LanguagePair, kinds: Sequence[str]) -> list[Finding]:
    """What the rules of these kinds find."""
    side: SideName = "mt" if segment.translation.strip() else "src"
    text = segment.translation if side == "mt" else segment.source
    end = len(text.rstrip())
    start = end - len(text.strip())
    messages = {kind: RULES[kind](segment, langs) for kind in kinds}
    return [
        Finding(side, start, end, "critical", kind, "rule", text) for kind, text in messages.items() if text
    ]
