"""Sources and translations as named columns of a TSV or JSON Lines file."""

import csv
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from fairseq_qe.checks.guards import SAMPLE_LINES
from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import MAX_LINE_CHARS, Path, can_reread, check_text, display_name, read_lines

FORMATS, QUOTINGS = ("tsv", "jsonl"), ("none", "spreadsheet")
# A row has other columns, and JSON may spend twelve characters on one.
_MAX_ROW_CHARS = 50 * MAX_LINE_CHARS
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


class Record(NamedTuple):
    """``raw`` is the row as the file has it, and ``cells`` the columns that were asked for."""

    raw: str
    cells: tuple[str, ...]


@dataclass
class Table:
    """
    Attributes:
        format: By default, the end of the file's name tells.
        quoting: Of a TSV. By default its quotes must show which it is.
        header: A TSV's first row, once reading has begun.
    """

    path: Path
    columns: Sequence[str]
    encoding: str = "utf-8"
    format: str | None = None
    quoting: str | None = None
    header: str | None = None

    def __post_init__(self) -> None:
        self.name = display_name(self.path)
        self.format = self.format or os.path.splitext(self.name.lower().removesuffix(".gz"))[1][1:]
        if self.format not in FORMATS:
            raise InputError(f"{self.name}: say what it holds with --input-format {' or '.join(FORMATS)}")

    def records(self) -> Iterator[Record]:
        """A blank line, or one of blank cells, is no row."""
        for number, record in self._tsv() if self.format == "tsv" else self._json_lines():
            for column, cell in zip(self.columns, record.cells, strict=True):
                check_text(cell, f"{self.name}, column {column}", number)
            yield record

    def _lines(self) -> Iterator[str]:
        return read_lines(self.path, self.encoding, _MAX_ROW_CHARS)

    def _json_lines(self) -> Iterator[tuple[int, Record]]:
        for number, line in enumerate(self._lines(), 1):
            if not line.strip():
                continue
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                raise InputError(f"{self.name}, line {number}: expected one JSON object a line")
            values = list(row.values())
            yield number, Record(line, tuple(values[place] for place in self._places(list(row), number)))

    def _tsv(self) -> Iterator[tuple[int, Record]]:
        lines = self._lines()
        head = list(islice(lines, SAMPLE_LINES))
        self.quoting = self.quoting or self._quoting(self._lines() if can_reread([self.path]) else head)
        names: list[str] = []
        for number, raw, cells in self._rows(chain(head, lines)):
            if not "".join(cells).strip():
                continue
            if not names:
                self.header, names, places = raw, cells, self._places(cells, number)
            elif len(cells) == len(names):
                yield number, Record(raw, tuple(cells[place] for place in places))
            else:
                remedy = "; if a spreadsheet saved it, add --quoting spreadsheet"
                raise InputError(
                    f"{self.name}, line {number}: has {len(cells)} cells but the header has {len(names)}"
                    + remedy * (self.quoting == "none" and '"' in raw)
                )

    def _rows(self, lines: Iterable[str]) -> Iterator[tuple[int, str, list[str]]]:
        if self.quoting == "none":
            yield from ((number, line, line.split("\t")) for number, line in enumerate(lines, 1))
            return
        taken: list[str] = []

        def take() -> Iterator[str]:
            for line in lines:
                taken.append(line)
                yield line + "\n"

        reader = csv.reader(take(), csv.excel_tab, strict=True)
        try:
            for cells in reader:
                yield reader.line_num - len(taken) + 1, "\n".join(taken), cells
                taken.clear()
        except csv.Error as error:
            number = reader.line_num - len(taken) + 1
            raise InputError(
                f"{self.name}, line {number}: not quoted as a spreadsheet does ({error})"
            ) from None

    def _quoting(self, lines: Iterable[str]) -> str:
        """A spreadsheet wraps each cell that has a quote, and doubles that quote. It may wrap others too."""
        wrapped, certain = 0, False
        for number, line in enumerate(lines, 1):
            for cell in (cell for cell in line.split("\t") if '"' in cell):
                if not _QUOTED.fullmatch(cell):
                    return "none"
                wrapped, certain = wrapped or number, certain or number == 1 or '"' in cell[1:-1]
        if wrapped and not certain:
            raise InputError(
                f"{self.name}, line {wrapped}: a cell is in quotes, which may be text or a spreadsheet's; "
                "say which with --quoting none or --quoting spreadsheet"
            )
        return "spreadsheet" if certain else "none"

    def _places(self, names: Sequence[str], number: int) -> list[int]:
        plain = [name.strip().casefold() for name in names]
        places = []
        for column in self.columns:
            among, wanted = (names, column) if column in names else (plain, column.strip().casefold())
            if (count := among.count(wanted)) != 1:
                raise InputError(
                    f"{self.name}, line {number}: has {count or 'no'} columns named {column!r} among "
                    f"{', '.join(map(repr, names))[:200]}; choose with --src-column and --mt-column"
                )
            places.append(among.index(wanted))
        return places
