"""Copying a workbook with some cells set.

openpyxl would drop charts, pictures and the results of formulas, so the sheets' XML is edited as text.
"""

import codecs
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from copy import copy
from functools import partial
from html import escape
from itertools import chain
from typing import IO

from openpyxl.utils import column_index_from_string, get_column_letter

from fairseq_qe.errors import InputError
from fairseq_qe.formats.tables.cell_text import MAX_XLSX_CELL_CHARS, as_text, escaped_for_xlsx, is_number
from fairseq_qe.io.compression import DAMAGE_ERRORS
from fairseq_qe.io.lines import FilePath
from fairseq_qe.io.output import bytes_of, open_outputs
from fairseq_qe.io.xml_reading import XmlStream
from fairseq_qe.io.xml_text import child_spans, prefix_of, split_at_elements

# Row numbers in rising order, each with its new values by the index of their columns.
RowChanges = Iterator[tuple[int, dict[int, str | float | None]]]

_ROW_NUMBER = re.compile(r"""<[^>]*?\sr\s*=\s*["'](\d+)""")
_COLUMN_LETTERS = re.compile(r"""<[^>]*?\sr\s*=\s*["']([A-Za-z]+)""")
# A row's optional hint of which columns it uses.
_SPANS = re.compile(r"""\sspans=(["']).*?\1""")
_LAST_COLUMN = re.compile(r"""(dimension\s+ref=["'][A-Z]+\d+:)([A-Z]+)""")


def copy_with_cells(path: FilePath, out: FilePath, changes: Mapping[str, RowChanges]) -> None:
    """Copy a workbook. ``changes`` has each sheet's by its name in the archive, and is read in order."""
    with ExitStack() as stack:
        (file,) = stack.enter_context(open_outputs([out], [path]))
        original = stack.enter_context(zipfile.ZipFile(path))
        copied = stack.enter_context(zipfile.ZipFile(bytes_of(file), "w"))
        edited: dict[str, IO[bytes]] = {}
        try:
            for name, rows in changes.items():
                edited[name] = stack.enter_context(tempfile.TemporaryFile())
                texts = _edited_sheet(original, name, rows)
                edited[name].writelines(text.encode(errors="surrogateescape") for text in texts)
                edited[name].seek(0)
            for member in original.infolist():
                content = edited.get(member.filename) or original.open(member)
                with content, copied.open(copy(member), "w") as target:
                    shutil.copyfileobj(content, target)
        except (zipfile.BadZipFile, *DAMAGE_ERRORS) as error:
            raise InputError(f"{path}: the workbook is damaged ({error})") from None


def _blocks(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    with archive.open(member) as file:
        yield from iter(partial(file.read, 1 << 16), b"")


def _edited_sheet(archive: zipfile.ZipFile, member: str, changes: RowChanges) -> Iterator[str]:
    prefix = XmlStream(_blocks(archive, member), member).root.prefix
    texts = codecs.iterdecode(_blocks(archive, member), "utf-8", "surrogateescape")
    rows = split_at_elements(texts, f"{prefix}:row" if prefix else "row")
    wanted, values = next(changes)
    start, first_row = next(rows)
    yield _LAST_COLUMN.sub(partial(_widened, columns=max(values) + 1), start, count=1)
    number = 0
    for before, row in chain([("", first_row)], rows):
        stated = _ROW_NUMBER.match(row)
        number = int(stated[1]) if stated else number + 1
        if row and number == wanted:
            row = _edited_row(row, number, values)
            wanted, values = next(changes, (0, {}))
        yield before + row
    if wanted:
        raise InputError(f"{archive.filename}, line {wanted}: not found in {member}; save the workbook again")


def _widened(dimension: re.Match[str], columns: int) -> str:
    return f"{dimension[1]}{get_column_letter(max(columns, column_index_from_string(dimension[2])))}"


def _edited_row(row: str, number: int, values: Mapping[int, str | float | None]) -> str:
    spans = [span for span in child_spans(row) if span.name == "c"]
    cells, place, done = {}, -1, spans[0].start
    for span in spans:
        stated = _COLUMN_LETTERS.match(row, span.start)
        place = column_index_from_string(stated[1]) - 1 if stated else place + 1
        cells[place], done = row[done : span.end], span.end
    for place, value in values.items():
        cells[place] = _cell(prefix_of(row), f"{get_column_letter(place + 1)}{number}", value)
    opening = _SPANS.sub("", row[: spans[0].start])
    return opening + "".join(cells[place] for place in sorted(cells)) + row[done:]


def _cell(prefix: str, reference: str, value: str | float | None) -> str:
    if is_number(value):
        return f'<{prefix}c r="{reference}"><{prefix}v>{value}</{prefix}v></{prefix}c>'
    if not value:
        return f'<{prefix}c r="{reference}"/>'
    text = escape(escaped_for_xlsx(as_text(value)[:MAX_XLSX_CELL_CHARS]), quote=False)
    content = f"<{prefix}is><{prefix}t>{text}</{prefix}t></{prefix}is>"
    return f'<{prefix}c r="{reference}" t="inlineStr">{content}</{prefix}c>'
