"""Writing rows as a new CSV, TSV, XLSX or JSON Lines file."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

from fairseq_qe.errors import InputError
from fairseq_qe.formats.tables.cell_text import (
    MAX_XLSX_CELL_CHARS,
    as_text,
    encodable,
    escaped_for_xlsx,
    guarded,
    is_number,
    quoted,
)
from fairseq_qe.formats.tables.table import FORMATS, format_by_name
from fairseq_qe.io.lines import FilePath
from fairseq_qe.io.output import bytes_of, open_outputs

TABLE_ENDINGS = ", ".join(f".{ending}" for ending in FORMATS)
# A spreadsheet keeps fifteen digits of a number.
_MOST_EXACT_INTEGER = 10**15

WriteRow = Callable[[Mapping[str, Any]], object]
# Takes a row's values and its number.
_AppendValues = Callable[[Sequence[Any], int], None]


class BareCell(str):
    """Text of our own, such as a formatted number, which CSV and TSV get without quotes."""


def write_rows(
    path: FilePath,
    rows: Iterable[Mapping[str, Any]],
    columns: Sequence[str] | None = None,
    format: str | None = None,
    inputs: Iterable[FilePath] = (),
) -> None:
    """Write a whole file with :func:`row_writer`.

    Args:
        format: By default, the end of the file's name tells.
        inputs: Files that must not be written over.
    """
    format = format or format_by_name(path)
    if format not in FORMATS:
        raise InputError(f"{path}: end its name in {TABLE_ENDINGS}")
    with open_outputs([path], inputs) as (file,), row_writer(file, path, format, columns) as write:
        for row in rows:
            write(row)


@contextmanager
def row_writer(
    file: IO[str], path: FilePath, format: str, columns: Sequence[str] | None = None, has_header: bool = True
) -> Iterator[WriteRow]:
    """Yield a function that writes a row of JSON data, so that a spreadsheet shows each string as text.

    Args:
        columns: By default, the first row's keys. A row may lack some, but only JSON Lines takes others.
        has_header: False for a CSV or TSV that will be joined to the end of another.
    """
    if format == "jsonl":
        yield lambda row: file.write(encodable(json.dumps(dict(row), ensure_ascii=False)) + "\n")
        return
    with _workbook(file, path) if format == "xlsx" else _text_table(file, format, has_header) as append:
        grid = _Grid(path, append)
        if columns is not None:
            grid.add_header(columns)
        yield grid.add_row


@dataclass
class _Grid:
    """Puts each row's values in the order of the header."""

    path: FilePath
    append: _AppendValues
    columns: Sequence[str] = ()
    rows: int = 0

    def add_header(self, columns: Sequence[str]) -> None:
        self.columns, self.rows = columns, 1
        self.append(columns, 1)

    def add_row(self, row: Mapping[str, Any]) -> None:
        if not self.rows:
            self.add_header(list(row))
        self.rows += 1
        if unknown := row.keys() - self.columns:
            raise InputError(
                f"{self.path}, line {self.rows}: has a column {min(unknown)!r} that the header lacks; "
                "write rows that differ in their columns as .jsonl"
            )
        self.append([row.get(column) for column in self.columns], self.rows)


@contextmanager
def _text_table(file: IO[str], format: str, has_header: bool) -> Iterator[_AppendValues]:
    def append(values: Sequence[Any], number: int) -> None:
        line = ("," if format == "csv" else "\t").join(map(_text_cell, values)) + "\n"
        if number > 1:
            file.write(line)
        elif has_header:
            file.write("\ufeff" + line)  # Without the byte-order mark, Excel would not read UTF-8.

    yield append


def _text_cell(value: Any) -> str:
    if value is None or is_number(value) or isinstance(value, BareCell):
        return as_text(value)
    # Quotes keep a cell whole where a spreadsheet also splits at commas or semicolons.
    return quoted(encodable(guarded(value) if isinstance(value, str) else as_text(value)))


@contextmanager
def _workbook(file: IO[str], path: FilePath) -> Iterator[_AppendValues]:
    import openpyxl  # It is slow to import.

    from fairseq_qe.formats.tables.xlsx import MAX_ROWS

    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.freeze_panes = "A2"

    def cell(value: Any, number: int) -> Any:
        if value is None or (is_number(value) and abs(value) < _MOST_EXACT_INTEGER and math.isfinite(value)):
            return value
        text = escaped_for_xlsx(encodable(as_text(value)))
        if len(text) > MAX_XLSX_CELL_CHARS:
            raise InputError(
                f"{path}, line {number}: a cell is longer than XLSX's limit of {MAX_XLSX_CELL_CHARS:,} "
                "characters; write .csv or .jsonl"
            )
        written = openpyxl.cell.WriteOnlyCell(sheet, text)
        written.data_type = "s"  # openpyxl takes "=A1" for a formula, and "#N/A" for an error.
        if guarded(text) != text:
            written.quotePrefix = True  # It stays text when the user edits it.
        return written

    def append(values: Sequence[Any], number: int) -> None:
        if number > MAX_ROWS:
            raise InputError(f"{path}: more than XLSX's limit of {MAX_ROWS:,} rows; write .csv or .jsonl")
        sheet.append([cell(value, number) for value in values])

    try:
        yield append
    finally:
        sheet.close()
    workbook.save(bytes_of(file))
