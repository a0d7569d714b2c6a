"""The unit that is judged: a source and its translation."""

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
