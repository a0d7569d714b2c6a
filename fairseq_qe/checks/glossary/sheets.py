"""Reading a glossary from a table, as a spreadsheet saves it."""

import codecs
import csv
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple
from zipfile import BadZipFile

from fairseq_qe.checks.glossary.entries import ANY_SOURCE, ANY_TARGET, GlossaryEntry, GlossaryTerm, TermStatus
from fairseq_qe.checks.quantities.locales import cldr_locale
from fairseq_qe.errors import InputError
from fairseq_qe.io.encodings import Encoding
from fairseq_qe.io.lines import read_lines

_STATUS, _FORBIDDEN, _KEPT = "status", "forbidden", "do not translate"
_HEADINGS = {
    **dict.fromkeys(("source", "src", "term", "source term"), ANY_SOURCE),
    **dict.fromkeys(("target", "mt", "tgt", "translation", "target term"), ANY_TARGET),
    **dict.fromkeys(("do not translate", "dnt"), _KEPT),
    "status": _STATUS,
    "forbidden": _FORBIDDEN,
}
_STATUSES: dict[str, TermStatus] = {
    **dict.fromkeys(("", "approved", "preferred", "admitted", "allowed", "required"), "approved"),
    **dict.fromkeys(("forbidden", "deprecated", "obsolete", "rejected"), "forbidden"),
    **dict.fromkeys(("do not translate", "dnt", "keep"), "kept"),
}
_YES, _NO = ("yes", "y", "true", "1", "x"), ("", "no", "n", "false", "0")
_ROWS_ABOVE_HEADER = 20
_NO_HEADER = "has no header that names its columns, such as source and target, or en and de"


class _SheetHeader(NamedTuple):
    """A header as it is written, and each column's role or language, or None if it is not read."""

    cells: list[str]
    roles: list[str | None]


def read_text_table(name: str) -> Iterator[GlossaryEntry]:
    """Yield the entries of a table with commas, semicolons or tabs: whichever gives it a header."""
    with open(name, "rb") as file:
        is_utf16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    lines = [line + "\n" for line in read_lines(name, Encoding("utf-16" if is_utf16 else "utf-8"))]
    for delimiter in ",;\t":
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        above = 0
        try:
            if header := _find_header(enumerate(rows, 1)):
                rows = csv.reader(lines[(above := rows.line_num) :], rows.dialect, strict=True)
                yield from _entries(header, ((above + rows.line_num, row) for row in rows), name)
                return
        except csv.Error as error:
            raise InputError(f"{name}, line {above + rows.line_num}: {error}") from None
    raise InputError(f"{name}: {_NO_HEADER}")


def read_workbook(name: str) -> Iterator[GlossaryEntry]:
    """Yield the entries of every sheet that has a header."""
    from openpyxl import load_workbook

    has_header = False
    try:
        with open(name, "rb") as file:
            for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()
                cells = sheet.iter_rows(values_only=True)
                rows = enumerate((["" if cell is None else str(cell) for cell in row] for row in cells), 1)
                if header := _find_header(rows):
                    has_header = True
                    yield from _entries(header, rows, f"{name}, sheet {sheet.title}")
    except InputError:
        raise
    except (BadZipFile, KeyError, SyntaxError, ValueError, zlib.error):
        raise InputError(f"{name}: is not an XLSX workbook, or is damaged") from None
    if not has_header:
        raise InputError(f"{name}: {_NO_HEADER}")


def _find_header(rows: Iterator[tuple[int, Sequence[str]]]) -> _SheetHeader | None:
    """Read up to the header, and return it."""
    for _, row in islice(rows, _ROWS_ABOVE_HEADER):
        roles = list(map(_role, row))
        languages = [role for role in roles if role and role not in _HEADINGS.values()]
        if ANY_SOURCE in roles and len(languages) < 2 and len(set(roles) - {None}) > 1:
            return _SheetHeader(list(row), roles)
        if len(languages) >= 2:  # Then a column "source" says where a term comes from.
            return _SheetHeader(
                list(row), [None if role in (ANY_SOURCE, ANY_TARGET) else role for role in roles]
            )
    return None


def _role(heading: str) -> str | None:
    if role := _HEADINGS.get(_words(heading)):
        return role
    code = _codes_by_name().get(_words(heading), heading.strip())
    # These two head a column of numbers far more often than Indonesian or Norwegian.
    return code if heading.strip().lower() not in ("id", "no") and cldr_locale(code) else None


@cache
def _codes_by_name() -> dict[str, str]:
    english = cldr_locale("en")
    return {_words(name): code for code, name in english.languages.items()} if english else {}


def _words(text: str) -> str:
    return " ".join(re.split(r"[\s_-]+", text.strip().lower()))


def _entries(
    header: _SheetHeader, rows: Iterable[tuple[int, Sequence[str]]], name: str
) -> Iterator[GlossaryEntry]:
    for number, row in rows:
        place = f"{name}, row {number}"
        if any(cell.strip() for cell in row[len(header.roles) :]):
            raise InputError(f"{place}: has more cells than the header; quote a term that has a comma")
        cells = [
            (role, " ".join(cell.split())) for role, cell in zip(header.roles, row, strict=False) if role
        ]
        if list(row) != header.cells:
            yield _entry(cells, _status(dict(cells), place))


def _entry(cells: list[tuple[str, str]], status: TermStatus) -> GlossaryEntry:
    entry = []
    for role, cell in cells:
        texts = [text.strip() for text in cell.split("|") if text.strip()]
        if role == _FORBIDDEN and _words(cell) not in _YES + _NO:
            entry += [GlossaryTerm(ANY_TARGET, text, "forbidden") for text in texts]
        elif role not in (_STATUS, _FORBIDDEN, _KEPT):
            entry += [GlossaryTerm(role, text, status) for text in texts]
    if status == "forbidden" and all(term.language == ANY_SOURCE for term in entry):
        return [term._replace(language=ANY_TARGET) for term in entry]  # A bare list of forbidden words.
    return entry


def _status(cells: dict[str, str], place: str) -> TermStatus:
    if _words(cells.get(_FORBIDDEN, "")) in _YES:
        return "forbidden"
    if _words(cells.get(_KEPT, "")) not in _YES + _NO:
        raise InputError(f'{place}: "do not translate" is {cells[_KEPT]!r}; write yes, or leave it empty')
    if _words(cells.get(_KEPT, "")) in _YES:
        return "kept"
    if status := _STATUSES.get(_words(cells.get(_STATUS, ""))):
        return status
    raise InputError(
        f"{place}: there is no status {cells[_STATUS]!r}; write approved, forbidden or do-not-translate"
    )
