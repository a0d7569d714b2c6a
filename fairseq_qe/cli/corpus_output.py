"""The forms in which ``filter`` writes the segments that it has read."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import IO, Any

from fairseq_qe.cli.segments import SegmentFiles
from fairseq_qe.errors import InputError
from fairseq_qe.formats.deliveries.delivery import Delivery, is_named_as_xml_or_po
from fairseq_qe.formats.segment import Segment
from fairseq_qe.formats.tables import Table
from fairseq_qe.formats.tables.table import format_by_name, output_format
from fairseq_qe.formats.tables.writing import TABLE_ENDINGS, row_writer
from fairseq_qe.io.chunks import in_chunks
from fairseq_qe.io.output import bytes_of, prefixed, write_row
from fairseq_qe.outputs import SIDES
from fairseq_qe.text.languages import LanguagePair

logger = logging.getLogger(__name__)

WriteContent = Callable[[Any], object]
# Takes a segment's content, and whether the segment is kept.
SortContent = Callable[[Any, bool], object]


class CorpusForm:
    """One way to write segments."""

    def paths(self, name: str) -> list[str]:
        """The files of the output that the user named."""
        return [name]

    def content(self, segment: Segment) -> Any:
        """What is written of a segment, as plain JSON data."""
        raise NotImplementedError

    @contextmanager
    def sorting(
        self, files: Sequence[IO[str]], names: Sequence[str], has_header: bool
    ) -> Iterator[SortContent]:
        """Yield the function that takes every segment. A second output is for those that are not kept."""
        with ExitStack() as stack:
            write_kept, *write_rejected = [
                stack.enter_context(self.writing(own, name, has_header))
                for name, own in zip(names, in_chunks(files, len(files) // len(names)), strict=True)
            ]

            def sort(content: Any, is_kept: bool) -> None:
                if is_kept:
                    write_kept(content)
                elif write_rejected:
                    write_rejected[0](content)

            yield sort

    @contextmanager
    def writing(self, files: Sequence[IO[str]], name: str, has_header: bool) -> Iterator[WriteContent]:
        """Yield the function that writes a segment's content to one output."""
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


@dataclass
class CopiedUnits(CorpusForm):
    """An XLIFF, TMX or PO file as it is, with only the units or entries whose segments are all kept."""

    delivery: Delivery = field(repr=False)

    def content(self, segment: Segment) -> None:
        return None

    @contextmanager
    def sorting(
        self, files: Sequence[IO[str]], names: Sequence[str], has_header: bool
    ) -> Iterator[SortContent]:
        are_kept = bytearray()
        yield lambda _, is_kept: are_kept.append(is_kept)
        written = self._copy(files[0], are_kept, is_for_kept=True)
        if lost := sum(are_kept) - written:
            logger.info(
                f"segments that were left out after all, since their unit has a rejected one: {lost:,}"
            )
        for file in files[1:]:
            self._copy(file, are_kept, is_for_kept=False)

    def _copy(self, file: IO[str], are_kept: bytearray, is_for_kept: bool) -> int:
        """Write the kept units or the others, and return how many segments they have."""
        flags, written = iter(are_kept), 0

        def is_wanted(segments: Sequence[Segment]) -> bool:
            nonlocal written
            if (0 not in list(islice(flags, len(segments)))) != is_for_kept:
                return False
            written += len(segments)
            return True

        bytes_of(file).writelines(self.delivery.part(is_wanted))
        return written


def choose_form(given: SegmentFiles, name: str, pair: Callable[[], LanguagePair]) -> CorpusForm:
    """The form that an output's ending asks for, or else the input's own."""
    format, table = output_format(name), given.delivery.table if given.delivery else None
    if (
        given.delivery
        and is_named_as_xml_or_po(name)
        and (table or format_by_name(name) != format_by_name(given.name))
    ):
        raise InputError(f"{name}: end its name as that of {given.name}, or in {TABLE_ENDINGS}")
    if table and table.format != "xlsx" and format in (None, table.format):
        return CopiedRows(table)
    if format or table:
        return NewTable(format or "xlsx", table.columns if table else SIDES, given.survey.columns)
    if not given.delivery:
        return AlignedFiles(pair())
    if given.total != given.survey.total:
        raise InputError(
            f"{name}: a pipe or a shard can only be written as a table; end it in {TABLE_ENDINGS}"
        )
    return CopiedUnits(given.delivery)
