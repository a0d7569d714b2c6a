"""An XLIFF or TMX file, told apart by its root element."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass

from fairseq_qe.errors import InputError
from fairseq_qe.formats.deliveries.notes import NOTE_MARK, Annotator, note_text
from fairseq_qe.formats.deliveries.options import DeliveryOptions
from fairseq_qe.formats.deliveries.tmx import Tmx
from fairseq_qe.formats.deliveries.xliff1 import Xliff1
from fairseq_qe.formats.deliveries.xliff2 import Xliff2
from fairseq_qe.formats.deliveries.xml_units import UnitFormat
from fairseq_qe.formats.segment import Segment, UnitChooser
from fairseq_qe.io.encodings import Encoding
from fairseq_qe.io.lines import FilePath, check_text, display_name
from fairseq_qe.io.verbatim import first_block, marked_encoding, read_blocks, write_copy
from fairseq_qe.io.xml_reading import XmlStream, local_name
from fairseq_qe.io.xml_text import split_at_elements

_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")


@dataclass
class XmlFile:
    path: FilePath
    options: DeliveryOptions

    def segments(self) -> Iterator[Segment]:
        stream = XmlStream(read_blocks(self.path), display_name(self.path))
        for segments in _units(stream, self._format(stream)):
            yield from segments

    def annotate(self, out: FilePath, annotator: Annotator) -> None:
        encoding = self._encoding()
        write_copy(out, self.path, self._annotated(encoding, annotator), encoding, "xmlcharrefreplace")

    def part(self, is_wanted: UnitChooser) -> Iterator[bytes]:
        encoding = self._encoding()
        return codecs.iterencode(self._wanted_text(encoding, is_wanted), encoding)

    def _encoding(self) -> str:
        declared = _DECLARED_ENCODING.match(first_block(self.path))
        encoding = marked_encoding(self.path, Encoding(declared[1].decode() if declared else "utf-8")).name
        try:
            codecs.lookup(encoding)
        except LookupError:
            raise self._cannot_copy(f"{encoding} cannot be written; save it as UTF-8") from None
        return encoding

    def _annotated(self, encoding: str, annotator: Annotator) -> Iterator[str]:
        for format, before, unit, segments in self._units_with_text(encoding):
            notes = []
            for segment in segments:
                label = format.label(segment) if len(segments) > 1 else ""
                if note := note_text(segment, annotator(segment), label):
                    notes.append(note)
            is_changed = notes or (segments and NOTE_MARK in unit)
            yield before + (format.with_notes(unit, notes) if is_changed else unit)

    def _wanted_text(self, encoding: str, is_wanted: UnitChooser) -> Iterator[str]:
        for _, before, unit, segments in self._units_with_text(encoding):
            yield before + unit if not segments or is_wanted(segments) else before.rstrip()

    def _units_with_text(self, encoding: str) -> Iterator[tuple[UnitFormat, str, str, list[Segment]]]:
        """Yield the text before each unit, its own text and its segments. Last comes the rest of the file."""
        stream = XmlStream(read_blocks(self.path), display_name(self.path))
        format = self._format(stream)
        name = f"{stream.root.prefix}:{format.unit_name}" if stream.root.prefix else format.unit_name
        texts = split_at_elements(codecs.iterdecode(read_blocks(self.path), encoding), name)
        out_of_step = self._cannot_copy(f"its units are not all written as <{name}>")
        try:
            for segments in _units(stream, format):
                before, unit = next(texts)
                if not unit:
                    raise out_of_step
                yield format, before, unit, segments
            rest, unit = next(texts)
        except UnicodeDecodeError:
            raise self._cannot_copy(f"it is not {encoding} text; save it as UTF-8") from None
        if unit:
            raise out_of_step
        yield format, rest, "", []

    def _format(self, stream: XmlStream) -> UnitFormat:
        root = local_name(stream.root)
        if root == "tmx":
            return Tmx(stream, self.options.langs)
        if root == "xliff":
            is_second = stream.root.get("version", "").startswith("2") or ":document:2" in stream.namespace
            return (Xliff2 if is_second else Xliff1)(stream, self.options.langs)
        cause = f"its root element is <{root}>, so it is neither XLIFF nor TMX"
        if root in ("martif", "tbx"):
            cause = "is a TBX glossary, which has terms and no translated segments"
        raise InputError(f"{stream.name}, line {stream.root.sourceline}: {cause}")

    def _cannot_copy(self, cause: str) -> InputError:
        return InputError(f"{display_name(self.path)}: cannot be annotated or copied in part, since {cause}")


def _units(stream: XmlStream, format: UnitFormat) -> Iterator[list[Segment]]:
    """Yield the segments of each unit, but none that is empty on both sides."""
    for number, unit in enumerate(stream.elements(format.unit_name), 1):
        segments = [segment for segment in format.segments(unit, number) if any(segment.texts)]
        for segment in segments:
            check_text(segment.source, stream.name, segment.line)
            check_text(segment.translation, stream.name, segment.line)
        yield segments
