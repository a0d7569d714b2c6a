"""The entries of a gettext catalogue, one at a time, each with its place in the file.

polib's parser holds the whole file, and does not say where an entry's comments end.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import polib

from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import check_length

_STATEMENT = re.compile(r'(msgctxt|msgid_plural|msgid|msgstr(?:\[\d{1,2}\])?)?\s*"([^"\\]*(?:\\.[^"\\]*)*)"')
# Comments that programs write. The translator's own come before them.
_GENERATED = ("#.", "#:", "#,", "#|")


@dataclass
class PoEntry:
    """One entry.

    Attributes:
        note_line: The line that a new translator's comment goes before.
        last_line: Its last line.
        texts: By keyword, such as ``msgid`` or ``msgstr[1]``.
        lines: The line of each keyword.
    """

    note_line: int = 0
    last_line: int = 0
    is_fuzzy: bool = False
    texts: dict[str, str] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)

    @property
    def is_complete(self) -> bool:
        return "msgstr" in self.texts or "msgstr[0]" in self.texts

    @property
    def is_header(self) -> bool:
        return not self.texts["msgid"] and "msgctxt" not in self.texts and "msgstr" in self.texts

    def next_keywords(self) -> list[str]:
        last = next(reversed(self.texts), "")
        if last.startswith("msgstr["):
            return [f"msgstr[{int(last[7:-1]) + 1}]", "msgid"]
        after = {"msgctxt": ["msgid"], "msgid": ["msgstr", "msgid_plural"], "msgid_plural": ["msgstr[0]"]}
        return after.get(last, ["msgid", "msgctxt"])


def read_entries(lines: Iterable[str], name: str) -> Iterator[PoEntry]:
    """Yield the entries, with the header and without obsolete ones."""
    entry, keyword, number, is_first = PoEntry(), "", 0, True
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line:
            continue
        if entry.is_complete and line.startswith(("#", "msgid", "msgctxt")):
            yield entry
            entry, keyword, is_first = PoEntry(), "", False
        if line.startswith("#~") and not entry.texts:
            entry = PoEntry()  # The comments so far were those of an obsolete entry.
            continue
        if not entry.note_line and (line.startswith(_GENERATED) or not line.startswith("#")):
            entry.note_line = number
        if line.startswith("#"):
            entry.is_fuzzy |= line.startswith("#,") and "fuzzy" in line[2:].replace(",", " ").split()
            continue
        if not (statement := _STATEMENT.fullmatch(line)):
            raise InputError(
                f"{name}, line {number}: expected msgid, msgstr or the like and one text in quotes, "
                f"found {line[:40]!r}"
            )
        if statement[1]:
            keyword = statement[1]
            if keyword not in entry.next_keywords():
                raise _unexpected(entry, f"{name}, line {number}", keyword)
            entry.texts[keyword], entry.lines[keyword] = "", number
        elif not keyword and is_first:
            # Some tools write the header's fields without its two keywords.
            keyword, entry.texts, entry.lines = "msgstr", {"msgid": "", "msgstr": ""}, {"msgstr": number}
        elif not keyword:
            raise _unexpected(entry, f"{name}, line {number}", "a text without a keyword")
        entry.texts[keyword] += polib.unescape(statement[2])
        entry.last_line = number
        check_length(entry.texts[keyword], name, entry.lines[keyword])
    if entry.is_complete:
        yield entry
    elif entry.texts:
        raise _unexpected(entry, f"{name}, line {number}", "the end of the file")


def _unexpected(entry: PoEntry, where: str, found: str) -> InputError:
    return InputError(f"{where}: expected {' or '.join(entry.next_keywords())}, found {found}")
