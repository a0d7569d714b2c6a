"""The unit that is judged: a source and its translation."""

from typing import NamedTuple


class Segment(NamedTuple):
    """A source and its translation, as the user gave them.

    Attributes:
        line: Its line in the user's files, or its row in a table, counted from 1 with any header.
        row: The whole row of a table, as the file has it.
        other_sources: For a plural form in a catalogue, the other forms of its entry's source.
    """

    source: str
    translation: str
    line: int = 0
    row: str | None = None
    other_sources: tuple[str, ...] = ()

    @property
    def texts(self) -> tuple[str, str]:
        return self.source, self.translation
