"""gettext's PO files."""

import codecs
import gettext
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import polib

from fairseq_qe.formats.deliveries.notes import NOTE_MARK, Annotator, note_text
from fairseq_qe.formats.deliveries.options import DeliveryOptions
from fairseq_qe.formats.deliveries.po_entries import PoEntry, read_entries
from fairseq_qe.formats.deliveries.stated_languages import stated_language, stated_pair
from fairseq_qe.formats.segment import Segment, UnitChooser
from fairseq_qe.io.encodings import UTF8, Encoding
from fairseq_qe.io.lines import MAX_LINE_CHARS, FilePath, display_name, read_lines
from fairseq_qe.io.verbatim import (
    check_size,
    first_block,
    line_end,
    marked_encoding,
    verbatim_lines,
    write_copy,
)
from fairseq_qe.text.languages import LanguagePair

# An escape spends two characters on one, and a line has its keyword too.
_MAX_LINE_CHARS = 3 * MAX_LINE_CHARS
_OWN_COMMENT = f"# {NOTE_MARK}"


@dataclass
class PoFile:
    path: FilePath
    options: DeliveryOptions

    def segments(self) -> Iterator[Segment]:
        for _, segments in self._entries():
            yield from segments

    def annotate(self, out: FilePath, annotator: Annotator) -> None:
        encoding = self._encoding().name
        write_copy(out, self.path, self._annotated(encoding, annotator), encoding, "backslashreplace")

    def part(self, is_wanted: UnitChooser) -> Iterator[bytes]:
        encoding = self._encoding().name
        return codecs.iterencode(self._wanted_lines(encoding, is_wanted), encoding)

    def _mark_and_lines(self, encoding: str) -> tuple[str, Iterator[str]]:
        """Any byte-order mark, which stays first whatever becomes of the first entry, and the lines."""
        lines = verbatim_lines(self.path, encoding)
        first = next(lines, "")
        return "\ufeff" if first.startswith("\ufeff") else "", chain([first.removeprefix("\ufeff")], lines)

    def _wanted_lines(self, encoding: str, is_wanted: UnitChooser) -> Iterator[str]:
        """An entry goes with all that stands between it and the one before. The header always stays."""
        (mark, lines), done = self._mark_and_lines(encoding), 0
        yield mark
        for entry, segments in self._entries():
            own, done = list(islice(lines, entry.last_line - done)), entry.last_line
            if entry.is_header or is_wanted(segments):
                yield from own
        yield from lines

    def _annotated(self, encoding: str, annotator: Annotator) -> Iterator[str]:
        (mark, lines), done = self._mark_and_lines(encoding), 0
        yield mark
        for entry, segments in self._entries():
            if entry.is_header:
                continue
            yield from _without_own_comments(islice(lines, entry.note_line - 1 - done))
            done, line = entry.note_line, next(lines)
            for form, segment in enumerate(segments):
                label = f"msgstr[{form}]" if len(segments) > 1 else ""
                if note := note_text(segment, annotator(segment), label):
                    yield f"# {note}{line_end(line)}"
            yield line
        yield from _without_own_comments(lines)

    def _encoding(self) -> Encoding:
        """The encoding of a byte-order mark, or else the user's, or else the header's."""
        encoding = self.options.encoding
        if encoding.name == UTF8.name:
            encoding = replace(encoding, name=polib.detect_encoding(first_block(self.path)), is_shared=False)
        return marked_encoding(self.path, encoding)

    def _entries(self) -> Iterator[tuple[PoEntry, list[Segment]]]:
        name = display_name(self.path)
        if os.path.isfile(self.path):
            check_size(name, os.path.getsize(self.path))
        langs, singular_form, number = self.options.langs, _singular_form(""), 0
        for entry in read_entries(read_lines(self.path, self._encoding(), _MAX_LINE_CHARS), name):
            if entry.is_header:
                langs, singular_form = self._languages(entry), _singular_form(_field(entry, "Plural-Forms"))
                yield entry, []
            else:
                number += 1
                yield entry, _segments(entry, number, langs, singular_form)

    def _languages(self, header: PoEntry) -> LanguagePair | None:
        """gettext's sources are English, unless the header or the user says otherwise."""
        given = self.options.langs
        source = stated_language(_field(header, "X-Source-Language")) or (given.source if given else "en")
        return stated_pair(source, _field(header, "Language"), given)


def _segments(
    entry: PoEntry, number: int, langs: LanguagePair | None, singular_form: int | None
) -> list[Segment]:
    columns = [("context", entry.texts["msgctxt"])] if "msgctxt" in entry.texts else []
    if entry.is_fuzzy:
        columns.append(("state", "fuzzy"))
    keywords = [keyword for keyword in entry.texts if keyword.startswith("msgstr")]
    segments = []
    for form, keyword in enumerate(keywords):
        sources = [entry.texts[key] for key in ("msgid", "msgid_plural") if key in entry.texts]
        if form != singular_form or len(keywords) == 1:
            sources.reverse()
        segments.append(
            Segment(
                sources[0],
                entry.texts[keyword],
                line=entry.lines[keyword],
                id=f"{number}{keyword.removeprefix('msgstr')}",
                langs=langs,
                other_columns=tuple(columns),
                other_sources=tuple(sources[1:]),
            )
        )
    return segments


def _field(header: PoEntry, name: str) -> str:
    found = re.search(f"^ *{name}:(.*)$", header.texts["msgstr"], re.MULTILINE | re.IGNORECASE)
    return found[1].strip() if found else ""


def _singular_form(plural_forms: str) -> int | None:
    """The form that is for one thing and not for two: 1 in Arabic, and none in Chinese."""
    formula = re.search(r"\bplural\s*=([^;]*)", plural_forms)
    try:
        form_for = gettext.c2py(formula[1] if formula else "n != 1")
        return form_for(1) if form_for(1) != form_for(2) else None
    except (ValueError, ZeroDivisionError):  # A template has "plural=EXPRESSION".
        return 0


def _without_own_comments(lines: Iterator[str]) -> Iterator[str]:
    return (line for line in lines if not line.startswith(_OWN_COMMENT))
