"""Writing rows as a new CSV, TSV, XLSX or JSON Lines file."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import IO, Any

from fairseq_qe.errors import InputError
from fairseq_qe.formats.tables.cell_text import (
    MAX_XLSX_CELL_CHARS,
    as_text,
    escaped_for_xlsx,
    guarded,
    is_number,
    quoted,
)
from fairseq_qe.formats.tables.table import FORMATS, format_by_name
from fairseq_qe.io.lines import FilePath
from fairseq_qe.io.output import bytes_of, open_outputs

# A spreadsheet keeps fifteen digits of a number.
_MOST_EXACT_INTEGER = 10**15


def write_rows(
    path: FilePath,
    rows: Iterable[Mapping[str, Any]],
    columns: Sequence[str] | None = None,
    format: str | None = None,
    inputs: Iterable[FilePath] = (),
) -> None:
    """Write rows of JSON data, so that a spreadsheet shows each string as text.

    Args:
        columns: By default, the first row's keys. A row may lack some, but only JSON Lines takes others.
        format: By default, the end of the file's name tells.
        inputs: Files that must not be written over.
    """
    format = format or format_by_name(path)
    if format not in FORMATS:
        raise InputError(f"{path}: end its name in {', '.join('.' + ending for ending in FORMATS)}")
    with open_outputs([path], inputs) as (file,):
        if format == "jsonl":
            for row in rows:
                file.write(_encodable(json.dumps(dict(row), ensure_ascii=False)) + "\n")
        elif format == "xlsx":
            _write_workbook(file, path, _grid(path, rows, columns))
        else:
            file.write("\ufeff")  # Without the byte-order mark, Excel would not read UTF-8.
            for values in _grid(path, rows, columns):
                file.write(("," if format == "csv" else "\t").join(map(_text_cell, values)) + "\n")


def _grid(
    path: FilePath, rows: Iterable[Mapping[str, Any]], columns: Sequence[str] | None
) -> Iterator[Sequence[Any]]:
    """Yield the header, and then each row's values in its order."""
    rows = iter(rows)
    first = list(islice(rows, 1))
    if columns is None:
        columns = list(first[0]) if first else []
    yield columns
    for number, row in enumerate(chain(first, rows), 2):
        if unknown := row.keys() - columns:
            raise InputError(
                f"{path}, line {number}: has a column {min(unknown)!r} that the header lacks; "
                "write rows that differ in their columns as .jsonl"
            )
        yield [row.get(column) for column in columns]


def _encodable(text: str) -> str:
    """JSON input can hold half a surrogate pair, which is written as its escape again."""
    return text.encode(errors="backslashreplace").decode()


def _text_cell(value: Any) -> str:
    if value is None or is_number(value):
        return as_text(value)
    # Quotes keep a cell whole where a spreadsheet also splits at commas or semicolons.
    return quoted(_encodable(guarded(value) if isinstance(value, str) else as_text(value)))


def _write_workbook(file: IO[str], path: FilePath, grid: Iterable[Sequence[Any]]) -> None:
    import openpyxl  # It is slow to import.

    from fairseq_qe.formats.tables.xlsx import MAX_ROWS

    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.freeze_panes = "A2"

    def cell(value: Any, number: int) -> Any:
        if value is None or (is_number(value) and abs(value) < _MOST_EXACT_INTEGER and math.isfinite(value)):
            return value
        text = escaped_for_xlsx(_encodable(as_text(value)))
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

    try:
        for number, values in enumerate(grid, 1):
            if number > MAX_ROWS:
                raise InputError(f"{path}: more than XLSX's limit of {MAX_ROWS:,} rows; write .csv or .jsonl")
            sheet.append([cell(value, number) for value in values])
    finally:
        sheet.close()
    workbook.save(bytes_of(file))
