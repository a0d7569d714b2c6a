"""Right pairs, edits to them, and the labelled lines that result."""

from dataclasses import dataclass
from typing import NamedTuple

from fairseq_qe.formats.findings import Severity
from fairseq_qe.formats.span_labels import OMISSION, LabelledSpan, quality_of_penalty
from fairseq_qe.tokens.text_codec import Offsets

# MQM's penalty points for a made error, and for a line that is of no use at all.
_POINTS = {"minor": 1.5, "major": 6.0, "critical": 12.0}
_USELESS_POINTS = 30.0
# Raters find about this much to fault in a human translation, for each character of the longer side.
_POINTS_PER_CHARACTER = 0.004


class RightPair(NamedTuple):
    """A source and a right translation of it. ``neighbour`` is the next such pair, if known."""

    src_language: str
    mt_language: str
    src: str
    mt: str
    neighbour: tuple[str, str] | None = None

    def reversed(self) -> "RightPair":
        neighbour = (self.neighbour[1], self.neighbour[0]) if self.neighbour else None
        return RightPair(self.mt_language, self.src_language, self.mt, self.src, neighbour)


class Edit(NamedTuple):
    """Puts ``new`` in place of a stretch of a text. Either may be empty.

    Attributes:
        is_fluent: The result is good English, so it can also serve as a source.
    """

    start: int
    end: int
    new: str
    kind: str
    severity: Severity
    is_fluent: bool = True

    def apply(self, text: str) -> tuple[str, Offsets]:
        """Return the edited text, and where the new words are in it."""
        before, after = text[: self.start], text[self.end :]
        if self.new:
            start = len(before) + len(self.new) - len(self.new.lstrip())
            return before + self.new + after, (start, start + len(self.new.strip()))
        if not before.strip():
            after = after.lstrip(" ,，、")
            return (after[:1].upper() if text[:1].isupper() else after[:1]) + after[1:], (0, 0)
        if not after[:1].isalnum():
            before = before.rstrip(" ")
        if after[:1] in ",.，。" and before[-1] in ",，":
            before = before[:-1]
        return before + after, (len(before), len(before))


@dataclass(frozen=True)
class MadeLine:
    """A line with its labels. ``change`` names what was done, and ``edited_share`` serves as its HTER."""

    src: str
    mt: str
    change: str = "right"
    errors: tuple[LabelledSpan, ...] = ()
    edited_share: float = 0.0

    @property
    def quality(self) -> float:
        points = max((_POINTS[span.severity] for span in self.errors), default=0.0)
        if points >= _POINTS["major"]:
            points += (_USELESS_POINTS - points) * self.edited_share**2
        return quality_of_penalty(points + _POINTS_PER_CHARACTER * max(len(self.src), len(self.mt)))


def with_edited_translation(pair: RightPair, edit: Edit, in_source: Offsets | None, change: str) -> MadeLine:
    """The line whose translation has the edit. ``in_source`` is what the edited words translated."""
    mt, (start, end) = edit.apply(pair.mt)
    if edit.new:
        errors = [LabelledSpan("mt", start, end, edit.severity, edit.kind, source=in_source)]
    else:
        errors = [
            LabelledSpan("src", *in_source or (0, 0), edit.severity, edit.kind),
            LabelledSpan("mt", start, start, edit.severity, OMISSION),
        ]
    return MadeLine(pair.src, mt, change, tuple(errors), _edited_share(edit, pair.mt))


def with_edited_source(pair: RightPair, edit: Edit, in_translation: Offsets | None, change: str) -> MadeLine:
    """The line whose source has the edit, so that the translation no longer fits it."""
    src, (start, end) = edit.apply(pair.src)
    if edit.start == edit.end:
        error = LabelledSpan(
            "src", start, end, edit.severity, OMISSION if edit.kind == "addition" else edit.kind
        )
    else:
        kind = "addition" if edit.kind == OMISSION else edit.kind
        source = (start, end) if edit.new else None
        error = LabelledSpan("mt", *in_translation or (0, 0), edit.severity, kind, source=source)
    return MadeLine(src, pair.mt, change, (error,), _edited_share(edit, pair.src))


def _edited_share(edit: Edit, text: str) -> float:
    return min(max(edit.end - edit.start, len(edit.new)) / len(text), 1.0)
