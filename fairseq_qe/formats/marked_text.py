"""A line's text in pieces, with its errors, or its BAD words and gaps, marked."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import regex

from fairseq_qe.formats.findings import SEVERITIES, Finding, Severity

# They would move a terminal's cursor, or break a row.
_CONTROLS = regex.compile(r"[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]")
# Of 256 colours: from pale pink to red.
_SHADES = (224, 217, 210, 203, 196)
# Yellow, orange and red.
_SEVERITY_SHADES = {"minor": 229, "major": 215, "critical": 203}


class Piece(NamedTuple):
    """A word, a gap, which has no text, or the text between words, which has no ``p_bad``."""

    text: str
    p_bad: float | None = None
    bad: bool = False


def pieces(line: str, words: Mapping[str, Any] | None, gaps: Mapping[str, Any] | None = None) -> list[Piece]:
    """Cut a line into its words, gaps and spaces. ``words`` and ``gaps`` are as ``score`` writes them."""
    if words is None:
        return [Piece(line)]

    def tagged(text: str, tags: Mapping[str, Any], place: int) -> Piece:
        return Piece(text, tags["p_bad"][place], tags["tags"][place] == "BAD")

    found = [tagged("", gaps, 0)] if gaps else []
    done = 0
    for place, (start, end) in enumerate(words["offsets"]):
        if start > done:
            found.append(Piece(line[done:start]))
        found.append(tagged(line[start:end], words, place))
        if gaps:
            found.append(tagged("", gaps, place + 1))
        done = end
    return found


def bracketed(line: Iterable[Piece]) -> str:
    """The line with ``[word]`` for a BAD word, and ``[_]`` for a BAD gap."""
    return _joined(line, lambda text, _: f"[{text}]")


def coloured(line: Iterable[Piece]) -> str:
    """The line for a terminal, with each BAD word and gap shaded by its probability."""

    def shade(text: str, p_bad: float) -> str:
        return _shaded(text, _SHADES[min(int(p_bad * len(_SHADES)), len(_SHADES) - 1)])

    return _joined(line, shade)


def error_pieces(line: str, side: str, errors: Sequence[Finding]) -> list[tuple[str, Severity | None]]:
    """Cut one side's line wherever an error starts or ends. Each piece has the worst severity over it."""
    spans = _spans_on(side, errors)
    edges = sorted({0, len(line), *(edge for span in spans for edge in (span.start, span.end))})
    found = []
    for start, end in pairwise(edges):
        over = [span.severity for span in spans if span.start <= start < span.end]
        found.append((line[start:end], max(over, key=SEVERITIES.index, default=None)))
    return found


def marked_errors(line: str, side: str, errors: Sequence[Finding], colour: bool) -> str:
    """One side's line with each error in brackets, or for a terminal shaded by its severity."""
    line = printable(line)
    if colour:
        parts = error_pieces(line, side, errors)
        return "".join(_shaded(text, _SEVERITY_SHADES[worst]) if worst else text for text, worst in parts)
    characters = list(line)
    for start, end in {(span.start, span.end) for span in _spans_on(side, errors)}:
        characters[start] = "[" + characters[start]
        characters[end - 1] += "]"
    return "".join(characters)


def printable(text: str) -> str:
    return str(_CONTROLS.sub(" ", text))


def _spans_on(side: str, errors: Sequence[Finding]) -> list[Finding]:
    return [error for error in errors if error.side == side and error.start < error.end]


def _shaded(text: str, background: int) -> str:
    return f"\x1b[38;5;16;48;5;{background}m{text}\x1b[0m"


def _joined(line: Iterable[Piece], mark: Callable[[str, float], str]) -> str:
    return "".join(mark(printable(text) or "_", p or 0) if bad else printable(text) for text, p, bad in line)
