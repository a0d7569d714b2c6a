"""A part of a line that a translation must keep."""

from collections.abc import Iterable
from typing import NamedTuple


class Verbatim(NamedTuple):
    """A placeholder, a tag or an address.

    Attributes:
        key: Equal for all that mean the same, such as ``{{ name }}`` and ``{{name}}``.
        style: Which sort it is. Each finder names its own.
    """

    span: tuple[int, int]
    key: str
    style: str


def blanked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text with spaces in these spans, which may overlap."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        start = max(start, done)
        if end > start:
            pieces += [text[done:start], " " * (end - start)]
            done = end
    return "".join(pieces) + text[done:]
