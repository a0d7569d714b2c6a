"""A table's rows as segments."""

from collections.abc import Iterator
from functools import lru_cache

from fairseq_qe.errors import InputError
from fairseq_qe.formats.deliveries.notes import ADDED_COLUMNS, Annotator, added_cells
from fairseq_qe.formats.deliveries.options import DeliveryOptions
from fairseq_qe.formats.segment import Segment
from fairseq_qe.formats.tables import Table
from fairseq_qe.formats.tables.cell_text import as_text
from fairseq_qe.formats.tables.records import Record, column_place
from fairseq_qe.io.lines import FilePath
from fairseq_qe.text.languages import LanguagePair

_parse_pair = lru_cache(maxsize=1024)(LanguagePair.parse)


class TableSegments:
    def __init__(self, path: FilePath, options: DeliveryOptions) -> None:
        self.options = options
        self.table = Table(
            path,
            (options.src_column, options.mt_column),
            options.encoding,
            options.format,
            options.quoting,
            options.sheet,
            null_is_empty=True,
        )

    def segments(self) -> Iterator[Segment]:
        return map(self._segment, filter(self._is_segment, self.table.records()))

    def annotate(self, out: FilePath, annotator: Annotator) -> None:
        def values_of(record: Record) -> list[str | float | None]:
            if not self._is_segment(record):
                return [None] * len(ADDED_COLUMNS)
            segment = self._segment(record)
            return added_cells(segment, annotator(segment))

        self.table.add_columns(out, ADDED_COLUMNS, values_of)

    def _segment(self, record: Record) -> Segment:
        others = [column for column in record.others if column[0] not in ADDED_COLUMNS]

        def take(named: str | None, default: str) -> str:
            place = column_place([name for name, _ in others], named or default)
            if place is None and named:
                raise InputError(f"has no column named {named!r}")
            if place is None:
                return ""
            _, value = others[place] if self.options.as_rows else others.pop(place)
            return as_text(value).strip()

        try:
            stated_id, pair = take(self.options.id_column, "id"), take(self.options.langs_column, "langs")
            langs = _parse_pair(pair) if pair else self.options.langs
        except InputError as error:
            raise InputError(f"{self.table.name_of(record)}, line {record.line}: {error}") from None
        return Segment(
            record.cells[0],
            record.cells[1],
            line=record.number,
            row=record.raw or None,
            id=stated_id or (f"{record.sheet}!{record.number}" if record.sheet else str(record.number)),
            langs=langs,
            other_columns=(("sheet", record.sheet), *others) if record.sheet else tuple(others),
        )

    def _is_segment(self, record: Record) -> bool:
        """False for a row that has only other columns, as a total or a heading does."""
        return self.options.as_rows or any(cell.strip() for cell in record.cells)
