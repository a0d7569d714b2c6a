"""CSV and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from fairseq_qe.errors import InputError
from fairseq_qe.formats.tables.cell_text import as_text, guarded, is_number, quoted
from fairseq_qe.formats.tables.records import (
    HEADER_ROWS,
    MAX_ROW_CHARS,
    AddedValues,
    ColumnPicker,
    GridRow,
    Record,
    added_places,
    count_named,
    find_header,
)
from fairseq_qe.io.bursts import Arrivals
from fairseq_qe.io.encodings import Encoding
from fairseq_qe.io.lines import FilePath, can_reread, display_name, read_lines
from fairseq_qe.io.verbatim import line_end, verbatim_lines, write_copy

QUOTINGS = ("none", "spreadsheet")
_CSV_SEPARATORS = ",;\t|"
# A pipe's quoting is judged by this many lines at most.
_SAMPLE_LINES = 1000
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')


@dataclass
class DelimitedFile:
    """A CSV or TSV file.

    Attributes:
        separator: If there is none, the header shows it.
        quoting: If there is none, the quotes must show it.
        header: The row that names the columns, once reading has begun.
    """

    path: FilePath
    columns: Sequence[str]
    encoding: Encoding
    separator: str = ""
    quoting: str | None = None
    header: GridRow | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self.name = display_name(self.path)
        self._skips_spaces = False
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))

    def records(self) -> Iterator[Record]:
        rows = self._rows()
        self.header = header = find_header(rows, self.columns)
        if not header:
            return
        picker = ColumnPicker(header, self.columns, self.name)
        for row in rows:
            if row.is_blank:
                continue
            if len(row.cells) != len(header.cells):
                problem = f"has {len(row.cells)} cells but the header has {len(header.cells)}"
                if self.quoting == "none" and '"' in row.raw:
                    problem += "; if a spreadsheet saved it, add --quoting spreadsheet"
                raise InputError(f"{self.name}, line {row.line}: {problem}")
            yield picker.record(row)

    def add_columns(self, out: FilePath, names: Sequence[str], values_of: AddedValues) -> None:
        write_copy(out, self.path, self._with_columns(names, values_of), self.encoding.name, "replace")

    def _with_columns(self, names: Sequence[str], values_of: AddedValues) -> Iterator[str]:
        records = self.records()
        first = list(islice(records, 1))
        lines, done = verbatim_lines(self.path, self.encoding.name), 0
        if header := self.header:
            places = added_places(header.cells, names, len(header.cells))
            data = ((record.line, record.raw, values_of(record)) for record in chain(first, records))
            for line, raw, values in chain([(header.line, header.raw, names)], data):
                yield from islice(lines, line - 1 - done)
                done = line + raw.count("\n")
                text = "".join(islice(lines, done - line + 1))
                if line == 1 and text.startswith("\ufeff"):
                    yield text[0]
                    text = text[1:]
                end = line_end(text)
                cells = self._raw_cells(text.removesuffix(end))
                for place, value in zip(places, values, strict=True):
                    space = " " if self._skips_spaces else ""
                    cells[place : place + 1] = [space + self._added_cell(value)]
                yield self.separator.join(cells) + end
        yield from lines

    def _added_cell(self, value: str | float | None) -> str:
        if is_number(value):
            # Where semicolons separate the cells, the decimal mark is a comma, and 12.5 would be a date.
            return as_text(value).replace(".", ",") if self.separator == ";" else as_text(value)
        text = guarded(" ".join(as_text(value).split()))
        needs_quotes = '"' in text or (self.separator != "\t" and any(c in text for c in _CSV_SEPARATORS))
        if self.quoting == "none":
            return text.replace(self.separator, " ")
        return quoted(text) if needs_quotes else text

    def _raw_cells(self, row: str) -> list[str]:
        """A row's cells with their quotes."""
        if self.quoting == "none":
            return row.split(self.separator)
        separator, spaces = re.escape(self.separator), " *" if self._skips_spaces else ""
        return re.findall(f"({spaces}{_QUOTED.pattern}|[^{separator}]*){separator}", row + self.separator)

    def _lines(self) -> Iterator[tuple[int, str]]:
        return enumerate(read_lines(self.path, self.encoding, MAX_ROW_CHARS), 1)

    def _rows(self) -> Iterator[GridRow]:
        lines = self._lines()
        if not self.separator:
            self.separator, header, lines = self._find_separator(lines)
            # In "src, mt" the space is part of the separator.
            self._skips_spaces = header.count(self.separator) == header.count(self.separator + " ")
        if not self.quoting and can_reread([self.path]):
            self.quoting = "spreadsheet" if self._is_from_spreadsheet() else self._quoting(self._lines())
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
                yield GridRow(number, number, line, line.split(self.separator))
        if self.quoting == "spreadsheet":
            yield from self._unquoted(lines)
        else:
            yield from (GridRow(number, number, line, line.split(self.separator)) for number, line in lines)

    def _find_separator(self, lines: Iterator[tuple[int, str]]) -> tuple[str, str, Iterator[tuple[int, str]]]:
        """Return the separator that brings out most of the columns' names, their line, and all the lines."""
        seen, best, separator, header, tried = [], (0, 0), ",", "", 0
        for number, line in lines:
            seen.append((number, line))
            for candidate in _CSV_SEPARATORS:
                cells = [cell.strip('" ') for cell in line.split(candidate)]
                if (merit := (count_named(cells, self.columns), len(cells))) > best:
                    best, separator, header = merit, candidate, line
            tried += bool(line.strip(_CSV_SEPARATORS + " "))
            if best[0] == len(self.columns) or tried == HEADER_ROWS:
                break
        return separator, header, chain(seen, lines)

    def _unquoted(self, lines: Iterable[tuple[int, str]]) -> Iterator[GridRow]:
        taken: dict[int, str] = {}
        line_breaks_in_cells = 0

        def take() -> Iterator[str]:
            for number, line in lines:
                taken[number] = line
                yield line + "\n"

        rows = csv.reader(take(), delimiter=self.separator, skipinitialspace=self._skips_spaces, strict=True)
        try:
            for cells in rows:
                line = min(taken)
                yield GridRow(line - line_breaks_in_cells, line, "\n".join(taken.values()), cells)
                line_breaks_in_cells += len(taken) - 1
                taken.clear()
        except csv.Error as error:
            problem = f"not quoted as a spreadsheet does ({error})".replace("\t", "\\t")
            if "field limit" in str(error):
                problem = f"a cell is longer than the limit of {MAX_ROW_CHARS:,} characters"
            raise InputError(f"{self.name}, line {min(taken)}: {problem}") from None

    def _is_from_spreadsheet(self) -> bool:
        """Whether this TSV is Unicode text or starts with a quote, and has quotes only around its cells."""
        _, first_line = next(self._lines(), (0, ""))
        if not (self.encoding.name.startswith("utf-16") or first_line.startswith('"')):
            return False
        cells = (cell for row in self._unquoted(self._lines()) for cell in self._raw_cells(row.raw))
        try:
            return all(_QUOTED.fullmatch(cell) for cell in cells if '"' in cell)
        except InputError:
            return False

    def _quoting(self, lines: Iterable[tuple[int, str]]) -> str:
        """Tell whether the quotes in these numbered lines are text or a spreadsheet's.

        A spreadsheet wraps each cell that has a quote, and doubles that quote. It may wrap other cells too.
        """
        first_wrapped, is_certain = None, False
        for number, line in lines:
            for cell in (cell for cell in line.split(self.separator) if '"' in cell):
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
