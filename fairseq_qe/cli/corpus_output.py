"""The forms in which ``filter`` writes the segments that it has read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from fairseq_qe.cli.segments import SegmentFiles
from fairseq_qe.errors import InputError
from fairseq_qe.formats.segment import Segment
from fairseq_qe.formats.tables import Table
from fairseq_qe.formats.tables.table import output_format
from fairseq_qe.formats.tables.writing import TABLE_ENDINGS, row_writer
from fairseq_qe.io.output import prefixed, write_row
from fairseq_qe.outputs import SIDES
from fairseq_qe.text.languages import LanguagePair

WriteContent = Callable[[Any], object]


class CorpusForm:
    """One way to write segments."""

    def paths(self, name: str) -> list[str]:
        """The files of the output that the user named."""
        return [name]

    def content(self, segment: Segment) -> Any:
        """What is written of a segment, as plain JSON data."""
        raise NotImplementedError

    @contextmanager
    def writing(self, files: Sequence[IO[str]], name: str, has_header: bool) -> Iterator[WriteContent]:
        """Yield the function that writes a segment's content."""
        yield partial(write_row, files)


@dataclass
class AlignedFiles(CorpusForm):
    """``PREFIX.SRC`` and ``PREFIX.TGT``."""

    pair: LanguagePair

    def paths(self, name: str) -> list[str]:
        return prefixed(name, SIDES if self.pair.source == self.pair.target else self.pair)

    def content(self, segment: Segment) -> Sequence[str]:
        return segment.texts


@dataclass
class CopiedRows(CorpusForm):
    """A text table's header and rows, as its file has them."""

    table: Table

    def content(self, segment: Segment) -> Sequence[str | None]:
        return [segment.row]

    @contextmanager
    def writing(self, files: Sequence[IO[str]], name: str, has_header: bool) -> Iterator[WriteContent]:
        if self.table.header and has_header:
            write_row(files, [self.table.header])
        yield partial(write_row, files)


@dataclass
class NewTable(CorpusForm):
    """A table of the other columns, and then of the two texts, under the names ``sides``."""

    format: str
    sides: Sequence[str]
    columns: Sequence[str]

    def content(self, segment: Segment) -> dict[str, Any]:
        carried = segment.carried(self.sides, () if self.format == "jsonl" else self.columns)
        return carried | dict(zip(self.sides, segment.texts, strict=True))

    @contextmanager
    def writing(self, files: Sequence[IO[str]], name: str, has_header: bool) -> Iterator[WriteContent]:
        # An output that gets no segment still has its header, unless a pipe has yet to show the columns.
        columns = list(self.content(Segment("", ""))) if self.columns else None
        with row_writer(files[0], name, self.format, columns, has_header) as write:
            yield write


def choose_form(given: SegmentFiles, name: str, pair: Callable[[], LanguagePair]) -> CorpusForm:
    """The form that an output's ending asks for, or else the input's own."""
    format, table = output_format(name), given.delivery.table if given.delivery else None
    if table and table.format != "xlsx" and format in (None, table.format):
        return CopiedRows(table)
    if format:
        return NewTable(format, table.columns if table else SIDES, given.survey.columns)
    if given.delivery:
        raise InputError(
            f"{name}: gets the segments of {given.name} as a table; end its name in {TABLE_ENDINGS}"
        )
    return AlignedFiles(pair())
