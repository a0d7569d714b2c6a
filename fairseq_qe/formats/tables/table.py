"""A table of any format, told by the end of its name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from fairseq_qe.errors import InputError
from fairseq_qe.formats.tables.delimited import DelimitedFile
from fairseq_qe.formats.tables.json_lines import JsonLinesFile
from fairseq_qe.formats.tables.records import AddedValues, Record
from fairseq_qe.io.compression import suffix_of, without_compression
from fairseq_qe.io.encodings import UTF8, Encoding
from fairseq_qe.io.lines import FilePath, check_text, display_name
from fairseq_qe.io.verbatim import marked_encoding

FORMATS = ("csv", "tsv", "xlsx", "jsonl")
# A spreadsheet saves tab-separated text as .txt.
_OTHER_ENDINGS = {"txt": "tsv", "tab": "tsv", "xlsm": "xlsx", "ndjson": "jsonl"}


class _TableFile(Protocol):
    def records(self) -> Iterator[Record]: ...

    def add_columns(self, out: FilePath, names: Sequence[str], values_of: AddedValues) -> None: ...


def format_by_name(path: FilePath) -> str:
    """The ending of a file's name without any compression, or the format of table that it stands for."""
    return _OTHER_ENDINGS.get(_ending(path), _ending(path))


def output_format(path: FilePath) -> str | None:
    """The format of table that an output's name asks for. A vague ending, such as ``.txt``, asks for none."""
    return _ending(path) if _ending(path) in FORMATS else None


def _ending(path: FilePath) -> str:
    return suffix_of(without_compression(display_name(path))).removeprefix(".")


@dataclass
class Table:
    """A file of rows, of which the named ``columns`` are read.

    Attributes:
        encoding: Of a text file that has no byte-order mark.
        format: By default, the end of the file's name tells.
        quoting: By default a CSV's is a spreadsheet's, and a TSV's quotes must show which it is.
        sheet: Of a workbook. By default, each visible one that has the columns.
        null_is_empty: Read JSON's ``null`` as an empty cell, and not as a mistake.
    """

    path: FilePath
    columns: Sequence[str]
    encoding: Encoding = UTF8
    format: str | None = None
    quoting: str | None = None
    sheet: str | None = None
    null_is_empty: bool = False

    def __post_init__(self) -> None:
        self.name = display_name(self.path)
        self.format = self.format or format_by_name(self.path)
        if self.format not in FORMATS:
            raise InputError(f"{self.name}: say what it holds with --input-format {' or '.join(FORMATS)}")
        self._file = self._file_of_format()

    @property
    def header(self) -> str | None:
        """The row of a CSV or TSV that names its columns, as the file has it, once reading has begun."""
        return self._file.header.raw if isinstance(self._file, DelimitedFile) and self._file.header else None

    def records(self) -> Iterator[Record]:
        """Yield the rows, but not a title, the header, a blank line or a line of blank cells."""
        for record in self._file.records():
            for column, cell in zip(self.columns, record.cells, strict=True):
                check_text(cell, f"{self.name_of(record)}, column {column}", record.line)
            yield record

    def name_of(self, record: Record) -> str:
        """What an error calls the file, or the sheet, that has this record."""
        return f"{self.name}, sheet {record.sheet}" if record.sheet else self.name

    def add_columns(self, out: FilePath, names: Sequence[str], values_of: AddedValues) -> None:
        """Write a copy with these columns at the right, or in place of those that have their names."""
        self._file.add_columns(out, names, values_of)

    def _file_of_format(self) -> _TableFile:
        if self.format == "xlsx":
            from fairseq_qe.formats.tables.xlsx import XlsxFile  # openpyxl is slow to import.

            return XlsxFile(self.path, self.columns, self.sheet)
        encoding = marked_encoding(self.path, self.encoding)
        if self.format == "jsonl":
            return JsonLinesFile(self.path, self.columns, encoding, self.null_is_empty)
        if self.format == "tsv":
            return DelimitedFile(self.path, self.columns, encoding, "\t", self.quoting)
        return DelimitedFile(self.path, self.columns, encoding, quoting=self.quoting or "spreadsheet")
