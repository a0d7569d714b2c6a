"""The unit that is judged: a source and its translation."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from fairseq_qe.text.languages import LanguagePair


class Segment(NamedTuple):
    """A source and its translation, as the user gave them.

    Attributes:
        line: Its line in the user's files, or its row in a table, counted from 1 with any header.
        row: The whole row of a table, as the file has it.
        id: What its file calls it, or else its number there. A file may use one id twice.
        langs: Its languages, if they are known.
        other_columns: The name and value of each other cell in its row, or of what else its file says of it.
        translatable: False if its file locks it, or marks it as not to be translated.
        other_sources: For a plural form of a PO entry, the entry's other source form.
    """

    source: str
    translation: str
    line: int = 0
    row: str | None = None
    id: str = ""
    langs: LanguagePair | None = None
    other_columns: tuple[tuple[str, Any], ...] = ()
    translatable: bool = True
    other_sources: tuple[str, ...] = ()

    @property
    def texts(self) -> tuple[str, str]:
        return self.source, self.translation

    def carried(self, taken: Collection[str] = (), columns: Sequence[str] = ()) -> dict[str, Any]:
        """The other columns, for an output whose own columns have ``taken`` some names.

        A name that is taken, or that comes twice, gets ``input_`` before it.

        Args:
            columns: The result starts with these, and has None for those that this segment lacks.
        """
        every_column = dict.fromkeys(columns) | _named_apart(self.other_columns, ())
        return _named_apart(every_column.items(), taken)


# It is called for the segments of each unit or entry of a file, in order, and says whether a copy has it.
UnitChooser = Callable[[Sequence[Segment]], bool]


def by_pair(segments: Sequence[Segment]) -> dict[LanguagePair | None, list[int]]:
    """The indices of each language pair's segments."""
    indices: dict[LanguagePair | None, list[int]] = {}
    for index, segment in enumerate(segments):
        indices.setdefault(segment.langs, []).append(index)
    return indices


def _named_apart(cells: Iterable[tuple[str, Any]], taken: Collection[str]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for name, value in cells:
        while name in taken or name in named:
            name = f"input_{name}"
        named[name] = value
    return named
