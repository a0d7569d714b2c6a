"""JSON Lines: one object a line, whose keys are the columns."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from fairseq_qe.errors import InputError
from fairseq_qe.formats.tables.cell_text import as_text, is_number
from fairseq_qe.formats.tables.records import MAX_ROW_CHARS, AddedValues, Record, column_places
from fairseq_qe.io.encodings import Encoding
from fairseq_qe.io.lines import FilePath, display_name, read_lines
from fairseq_qe.io.verbatim import verbatim_lines, write_copy


@dataclass
class JsonLinesFile:
    """A JSON Lines file.

    Attributes:
        null_is_empty: Read ``null`` as an empty cell, as a data frame writes one.
    """

    path: FilePath
    columns: Sequence[str]
    encoding: Encoding
    null_is_empty: bool = False

    def records(self) -> Iterator[Record]:
        name = display_name(self.path)
        for number, line in enumerate(read_lines(self.path, self.encoding, MAX_ROW_CHARS), 1):
            if not line.strip():
                continue
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                raise InputError(f"{name}, line {number}: expected one JSON object a line")
            members = list(row.items())
            places = column_places(list(row), self.columns, f"{name}, line {number}")
            cells = tuple(self._cell(members[place][1]) for place in places)
            others = tuple(member for place, member in enumerate(members) if place not in places)
            yield Record(number, number, line, cells, others)

    def add_columns(self, out: FilePath, names: Sequence[str], values_of: AddedValues) -> None:
        write_copy(out, self.path, self._with_columns(names, values_of), self.encoding.name, "replace")

    def _cell(self, value: Any) -> Any:
        return as_text(value) if is_number(value) or (value is None and self.null_is_empty) else value

    def _with_columns(self, names: Sequence[str], values_of: AddedValues) -> Iterator[str]:
        lines, done = verbatim_lines(self.path, self.encoding.name), 0
        for record in self.records():
            yield from islice(lines, record.line - 1 - done)
            done, line = record.line, next(lines)
            if any(name in names for name, _ in record.others):
                line = _without_members(line, names)
            end = len(line[: line.rindex("}")].rstrip())
            added = json.dumps(dict(zip(names, values_of(record), strict=True)), ensure_ascii=False)
            yield f"{line[:end]}, {added[1:-1]}{line[end:]}"
        yield from lines


def _without_members(line: str, names: Sequence[str]) -> str:
    """Cut these keys and their values out of an object, and leave the others as they are written."""
    decode, kept = json.JSONDecoder().raw_decode, []
    start = line.index("{") + 1
    opening = line[:start]
    while line[start - 1] != "}":
        key, key_end = decode(line, line.index('"', start))
        _, value_end = decode(line, _after_spaces(line, line.index(":", key_end) + 1))
        end = _after_spaces(line, value_end)
        if key not in names:
            kept.append(line[start:end])
        start = end + 1
    return opening + ",".join(kept).rstrip() + line[value_end:]


def _after_spaces(line: str, place: int) -> int:
    return len(line) - len(line[place:].lstrip())
