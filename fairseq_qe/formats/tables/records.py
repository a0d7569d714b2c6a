"""What all tables share: finding the header, and picking the named cells from the rows below it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import MAX_LINE_CHARS

# A row has other columns, and JSON may spend twelve characters on one.
MAX_ROW_CHARS = 50 * MAX_LINE_CHARS
# The header is among so many rows that are not blank. Those above it are a title.
HEADER_ROWS = 20


class GridRow(NamedTuple):
    """Any row of a table, be it a title, the header or data.

    Attributes:
        number: As a spreadsheet numbers it: from 1, with the header and blank rows.
        line: Its first line in the file. That is later than ``number`` if a cell above has a line break.
        raw: The row as a text file has it.
    """

    number: int
    line: int
    raw: str
    cells: list[str]

    @property
    def is_blank(self) -> bool:
        return not "".join(self.cells).strip()


class Record(NamedTuple):
    """One row of data.

    Attributes:
        number: As a spreadsheet numbers it: from 1, with the header and blank rows.
        line: Its first line in the file.
        raw: The row as a text file has it.
        cells: The columns that were asked for.
        others: The name and value of each other column.
        sheet: Its sheet, if several of a workbook are read.
    """

    number: int
    line: int
    raw: str
    cells: tuple[str, ...]
    others: tuple[tuple[str, Any], ...]
    sheet: str = ""


# Gives the values of the columns that are added to a row. It is called for each record, in order.
AddedValues = Callable[[Record], Sequence[str | float | None]]


def column_place(names: Sequence[str], column: str) -> int | None:
    """The index of the first column of this name. Case and outer spaces count only to tell two apart."""
    return next(iter(_matches(names, column)), None)


def count_named(names: Sequence[str], columns: Sequence[str]) -> int:
    """How many of the columns are among the names."""
    return sum(bool(_matches(names, column)) for column in columns)


def column_places(names: Sequence[str], columns: Sequence[str], where: str) -> list[int]:
    """The index of each column. One that is missing or there twice is an error."""
    places = []
    for column in columns:
        if len(matches := _matches(names, column)) != 1:
            raise InputError(
                f"{where}: has {len(matches) or 'no'} columns named {column!r} among "
                f"{', '.join(map(repr, names))[:200]}; choose with --src-column and --mt-column"
            )
        places += matches
    return places


def added_places(names: Sequence[str], added: Sequence[str], width: int) -> list[int]:
    """Where each added column goes: over the one of its name, or else after the ``width`` that there are."""
    places = []
    for column in added:
        if (place := column_place(names, column)) is None:
            place, width = width, width + 1
        places.append(place)
    return places


def find_header(rows: Iterator[GridRow], columns: Sequence[str]) -> GridRow | None:
    """Take rows up to the one that names the columns. Failing that, return the one most like a header."""
    seen = []
    for row in rows:
        if row.is_blank:
            continue
        if count_named(row.cells, columns) == len(columns):
            return row
        seen.append(row)
        if len(seen) == HEADER_ROWS:
            break
    return max(seen, key=lambda row: (count_named(row.cells, columns), _filled(row)), default=None)


class ColumnPicker:
    """Makes records of the rows below a header."""

    def __init__(self, header: GridRow, columns: Sequence[str], name: str) -> None:
        self._names = [cell.strip() for cell in header.cells]
        self._places = column_places(header.cells, columns, f"{name}, line {header.line}")

    def record(self, row: GridRow, sheet: str = "") -> Record:
        cells = row.cells + [""] * (len(self._names) - len(row.cells))
        others = []
        for place, cell in enumerate(cells):
            name = self._names[place] if place < len(self._names) else ""
            if place not in self._places and (name or cell):
                others.append((name or f"column {place + 1}", cell))
        picked = tuple(cells[place] for place in self._places)
        return Record(row.number, row.line, row.raw, picked, tuple(others), sheet)


def _matches(names: Sequence[str], column: str) -> list[int]:
    if column in names:
        return [place for place, name in enumerate(names) if name == column]
    wanted = column.strip().casefold()
    return [place for place, name in enumerate(names) if name.strip().casefold() == wanted]


def _filled(row: GridRow) -> int:
    return sum(map(bool, row.cells))
