"""Reading XLSX workbooks."""

import datetime
import os
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import openpyxl
from openpyxl.utils.escape import unescape

from fairseq_qe.errors import InputError
from fairseq_qe.formats.tables.records import (
    AddedValues,
    ColumnPicker,
    GridRow,
    Record,
    added_places,
    column_places,
    count_named,
    find_header,
)
from fairseq_qe.formats.tables.xlsx_cells import copy_with_cells
from fairseq_qe.io.compression import is_compressed
from fairseq_qe.io.lines import FilePath, can_reread, display_name
from fairseq_qe.io.xml_reading import XmlStream

MAX_UNPACKED_BYTES = 500_000_000
# A real workbook unpacks to some tens of times its size. One that is small unpacked may do as it likes.
_MAX_GROWTH, _SMALL_BYTES = 200, 10_000_000
MAX_ROWS = 1_048_576
_PERCENT_FORMAT = re.compile(r"0(?:\.(0+))?%")


class _Sheet(NamedTuple):
    """A sheet that has the columns.

    Attributes:
        label: Its title, if it is one of several.
        rows: Those below the header.
    """

    label: str
    member: str
    header: GridRow
    rows: Iterator[GridRow]


@dataclass
class XlsxFile:
    """A workbook, of which each visible sheet that has the columns is read, or else the named ``sheet``."""

    path: FilePath
    columns: Sequence[str]
    sheet: str | None = None

    def __post_init__(self) -> None:
        self.name = display_name(self.path)

    def records(self) -> Iterator[Record]:
        with ExitStack() as stack:
            for sheet in self._sheets(stack):
                yield from self._records(sheet)

    def add_columns(self, out: FilePath, names: Sequence[str], values_of: AddedValues) -> None:
        def changes(sheet: _Sheet, width: int) -> Iterator[tuple[int, dict[int, str | float | None]]]:
            places = added_places(sheet.header.cells, names, max(width, len(sheet.header.cells)))
            yield sheet.header.number, dict(zip(places, names, strict=True))
            for record in self._records(sheet):
                yield record.number, dict(zip(places, values_of(record), strict=True))

        with ExitStack() as stack:
            # A row may reach further than its header does.
            widths = [max((len(row.cells) for row in sheet.rows), default=0) for sheet in self._sheets(stack)]
            sheets = zip(self._sheets(stack), widths, strict=True)
            copy_with_cells(self.path, out, {sheet.member: changes(sheet, width) for sheet, width in sheets})

    def _records(self, sheet: _Sheet) -> Iterator[Record]:
        name = f"{self.name}, sheet {sheet.label}" if sheet.label else self.name
        picker = ColumnPicker(sheet.header, self.columns, name)
        return (picker.record(row, sheet.label) for row in sheet.rows if not row.is_blank)

    def _sheets(self, stack: ExitStack) -> list[_Sheet]:
        self._check_archive()
        worksheets = self._open(stack, data_only=False).worksheets
        if self.sheet is None:
            chosen = [sheet for sheet in worksheets if sheet.sheet_state == "visible"]
        elif not (chosen := [sheet for sheet in worksheets if sheet.title == self.sheet]):
            titles = ", ".join(repr(sheet.title) for sheet in worksheets)
            raise InputError(f"{self.name}: has no sheet named {self.sheet!r} among {titles[:200]}")
        sheets = []
        for worksheet in chosen:
            rows = self._rows(worksheet, stack)
            if header := find_header(rows, self.columns):
                sheets.append(_Sheet(worksheet.title, worksheet._worksheet_path, header, rows))
        named = [count_named(sheet.header.cells, self.columns) for sheet in sheets]
        if sheets and max(named) < len(self.columns):
            closest = sheets[named.index(max(named))]
            where = f"{self.name}, sheet {closest.label}, line {closest.header.line}"
            column_places(closest.header.cells, self.columns, where)  # It raises the error.
        sheets = [sheet for sheet, count in zip(sheets, named, strict=True) if count == len(self.columns)]
        return [sheets[0]._replace(label="")] if len(sheets) == 1 else sheets

    def _rows(self, worksheet: Any, stack: ExitStack) -> Iterator[GridRow]:
        """Yield a sheet's rows. A formula gives its stored result, or its own text if it has none."""
        results, results_read = None, 0
        for number, cells in enumerate(self._cells(worksheet), 1):
            if number > MAX_ROWS:
                raise InputError(f"{self.name}: has more than a sheet's limit of {MAX_ROWS:,} rows")
            if any(cell.data_type == "f" for cell in cells):
                results = results or self._cells(self._open(stack, data_only=True)[worksheet.title])
                stored, results_read = next(islice(results, number - results_read - 1, None)), number
                cells = [
                    cell if result.value is None and result.data_type != "str" else result
                    for cell, result in zip(cells, stored, strict=True)
                ]
            with self._reading():
                texts = list(map(_shown, cells))
            while texts and not texts[-1]:
                texts.pop()
            yield GridRow(number, number, "", texts)

    def _cells(self, worksheet: Any) -> Iterator[Sequence[Any]]:
        worksheet.reset_dimensions()  # Some programs state too small a size.
        rows = worksheet.iter_rows()
        while True:
            with self._reading():
                cells = next(rows, None)
            if cells is None:
                return
            yield cells

    def _open(self, stack: ExitStack, data_only: bool) -> Any:
        with self._reading():
            file = stack.enter_context(open(self.path, "rb"))  # noqa: SIM115
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=data_only, keep_links=False)
        return stack.enter_context(closing(workbook))

    def _check_archive(self) -> None:
        """Refuse a workbook that is too large or declares entities. No part unpacks past its stated size."""
        if is_compressed(self.path) or not can_reread([self.path]):
            raise InputError(f"{self.name}: a workbook must be a plain file, not compressed or a pipe")
        with self._reading(), zipfile.ZipFile(self.path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > MAX_UNPACKED_BYTES or size > max(
                _SMALL_BYTES, _MAX_GROWTH * os.path.getsize(self.path)
            ):
                raise InputError(
                    f"{self.name}: unpacks to {size // 10**6:,} MB, and the limit is "
                    f"{MAX_UNPACKED_BYTES // 10**6:,} MB or {_MAX_GROWTH} times its own size; save it as CSV"
                )
            for member in archive.namelist():
                if member.endswith((".xml", ".rels")) and archive.getinfo(member).file_size:
                    with archive.open(member) as file:
                        XmlStream(iter(partial(file.read, 4096), b""), f"{self.name}, part {member}")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """openpyxl warns of each feature that it skips, and raises any kind of error for a damaged file."""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                yield
        except InputError:
            raise
        except Exception as error:
            if isinstance(error, OSError) and error.strerror:
                raise InputError(f"{self.name}: {error.strerror}") from None
            cause = " ".join(str(error).split())[:200]
            raise InputError(
                f"{self.name}: not an XLSX workbook, or damaged, or protected by a password ({cause})"
            ) from None


def _shown(cell: Any) -> str:
    """A cell as text. Numbers have a decimal point and dates are ISO 8601, whatever the user's locale."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return str(unescape(value))
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if percent := _PERCENT_FORMAT.fullmatch(cell.number_format):
            return f"{value:.{len(percent[1] or '')}%}"
        digits = str(value) if isinstance(value, int) else f"{value:.15g}"
        return digits.zfill(len(cell.number_format)) if set(cell.number_format) == {"0"} else digits
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, datetime.datetime | datetime.time):
        return str(value).removesuffix(":00")
    return str(getattr(value, "text", value))  # An array formula is an object.
