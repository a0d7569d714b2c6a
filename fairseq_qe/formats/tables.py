"""Sources and translations as named columns of a TSV or JSON Lines file."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from fairseq_qe.errors import InputError
from fairseq_qe.io.bursts import Arrivals
from fairseq_qe.io.compression import suffix_of, without_compression
from fairseq_qe.io.encodings import UTF8, Encoding
from fairseq_qe.io.lines import MAX_LINE_CHARS, FilePath, can_reread, check_text, display_name, read_lines

FORMATS, QUOTINGS = ("tsv", "jsonl"), ("none", "spreadsheet")
# A row has other columns, and JSON may spend twelve characters on one.
_MAX_ROW_CHARS = 50 * MAX_LINE_CHARS
# A pipe's quoting is judged by this many lines at most.
_SAMPLE_LINES = 1000
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')


class Record(NamedTuple):
    """One row of a table.

    Attributes:
        number: As a spreadsheet numbers it: from 1, with the header and blank rows.
        raw: The row as the file has it.
        cells: The columns that were asked for.
    """

    number: int
    raw: str
    cells: tuple[str, ...]


@dataclass
class Table:
    """A file of rows, of which the named ``columns`` are read.

    Attributes:
        format: By default, the end of the file's name tells.
        quoting: Of a TSV. By default its quotes must show which it is.
        header: A TSV's first row, once reading has begun.
    """

    path: FilePath
    columns: Sequence[str]
    encoding: Encoding = UTF8
    format: str | None = None
    quoting: str | None = None
    header: str | None = None

    def __post_init__(self) -> None:
        self.name = display_name(self.path)
        self.format = self.format or suffix_of(without_compression(self.name)).removeprefix(".")
        if self.format not in FORMATS:
            raise InputError(f"{self.name}: say what it holds with --input-format {' or '.join(FORMATS)}")

    def records(self) -> Iterator[Record]:
        """Yield the rows, but not the header, a blank line or a line of blank cells."""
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
            yield (
                number,
                Record(number, line, tuple(values[place] for place in self._places(list(row), number))),
            )

    def _tsv(self) -> Iterator[tuple[int, Record]]:
        names: list[str] = []
        for row, (number, raw, cells) in enumerate(self._rows(), 1):
            if not "".join(cells).strip():
                continue
            if not names:
                self.header, names, places = raw, cells, self._places(cells, number)
            elif len(cells) == len(names):
                yield number, Record(row, raw, tuple(cells[place] for place in places))
            else:
                problem = f"has {len(cells)} cells but the header has {len(names)}"
                if self.quoting == "none" and '"' in raw:
                    problem += "; if a spreadsheet saved it, add --quoting spreadsheet"
                raise InputError(f"{self.name}, line {number}: {problem}")

    def _rows(self) -> Iterator[tuple[int, str, list[str]]]:
        """Yield each row's first line number, its text and its cells."""
        lines: Iterator[tuple[int, str]] = enumerate(self._lines(), 1)
        if not self.quoting and can_reread([self.path]):
            self.quoting = self._quoting(enumerate(self._lines(), 1))
        elif not self.quoting:
            arrivals = Arrivals(lines)
            lines = chain.from_iterable(arrivals.bursts())
            # Rows without a quote read alike either way. The first quote is judged with what has come after
            # it.
            for number, line in lines:
                if '"' in line:
                    sample = [(number, line), *islice(arrivals.until_pause(), _SAMPLE_LINES)]
                    self.quoting, lines = self._quoting(sample), chain(sample, lines)
                    break
                yield number, line, line.split("\t")
        yield from self._split(lines)

    def _split(self, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str, list[str]]]:
        if self.quoting != "spreadsheet":
            yield from ((number, line, line.split("\t")) for number, line in lines)
            return
        taken: dict[int, str] = {}

        def take() -> Iterator[str]:
            for number, line in lines:
                taken[number] = line
                yield line + "\n"

        csv.field_size_limit(max(csv.field_size_limit(), _MAX_ROW_CHARS))
        try:
            for cells in csv.reader(take(), csv.excel_tab, strict=True):
                yield min(taken), "\n".join(taken.values()), cells
                taken.clear()
        except csv.Error as error:
            problem = f"not quoted as a spreadsheet does ({error})"
            if "field limit" in str(error):
                problem = f"a cell is longer than the limit of {_MAX_ROW_CHARS:,} characters"
            raise InputError(f"{self.name}, line {min(taken)}: {problem}") from None

    def _quoting(self, lines: Iterable[tuple[int, str]]) -> str:
        """Tell whether the quotes in these numbered lines are text or a spreadsheet's.

        A spreadsheet wraps each cell that has a quote, and doubles that quote. It may wrap other cells too.
        """
        first_wrapped, is_certain = None, False
        for number, line in lines:
            for cell in (cell for cell in line.split("\t") if '"' in cell):
                if not _QUOTED.fullmatch(cell):
                    return "none"
                first_wrapped = first_wrapped or number
                is_certain = is_certain or number == 1 or '"' in cell[1:-1]
        if first_wrapped and not is_certain:
            raise InputError(
                f"{self.name}, line {first_wrapped}: a cell is in quotes, which may be text or a "
                "spreadsheet's; say which with --quoting none or --quoting spreadsheet"
            )
        return "spreadsheet" if is_certain else "none"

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
