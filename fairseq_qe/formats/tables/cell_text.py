"""Keeping a user's text as text, in a cell that a spreadsheet will open."""

import json
import re
from typing import Any

import regex

MAX_XLSX_CELL_CHARS = 32_767
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_CHANGED_BY_SPREADSHEET = regex.compile(
    r"""(?i)[\s\p{Cf}]*+(?:['=+\-@＝＋－＠]|(?=\P{L}*?\d)(?:e?\P{L})*+$|(?:true|false)\s*$)"""
)
# A spreadsheet shows such a number as it was written. Most ids are one.
_SMALL_INTEGER = re.compile("0|[1-9][0-9]{0,10}")
# What XML cannot hold, and an underscore that would be read as the start of an escape.
_ESCAPED_IN_XLSX = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def as_text(value: Any) -> str:
    """A value as the text of a cell. A missing one is empty, and a list or an object is JSON."""
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def guarded(text: str) -> str:
    """For CSV and TSV, which have no types: an apostrophe goes before text that would not stay text."""
    if _CHANGED_BY_SPREADSHEET.match(text) and not _SMALL_INTEGER.fullmatch(text):
        return "'" + text
    return text


def encodable(text: str) -> str:
    """JSON input can hold half a surrogate pair, which is written as its escape again."""
    return text.encode(errors="backslashreplace").decode()


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def escaped_for_xlsx(text: str) -> str:
    """Write control characters as XLSX does: ``_x000D_`` for CR."""
    return _ESCAPED_IN_XLSX.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
