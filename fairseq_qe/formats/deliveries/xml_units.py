"""What XLIFF and TMX share: a file is a run of units, each with some segments and a place for notes."""

from collections.abc import Sequence
from html import escape

from fairseq_qe.errors import InputError
from fairseq_qe.formats.deliveries.inline_tags import InlineText
from fairseq_qe.formats.deliveries.notes import NOTE_MARK
from fairseq_qe.formats.segment import Segment
from fairseq_qe.io.xml_reading import XmlElement, XmlStream
from fairseq_qe.io.xml_text import child_spans
from fairseq_qe.text.languages import LanguagePair

_NO = ("no", "false")


class UnitFormat:
    """Reads the units of one file, in order, and writes notes into their text.

    Args:
        langs: Stands in for each language that the file does not state.
    """

    unit_name: str

    def __init__(self, stream: XmlStream, langs: LanguagePair | None) -> None:
        self.name, self.namespace, self.langs = stream.name, stream.namespace, langs
        self.inline = InlineText(stream.name)

    def segments(self, unit: XmlElement, number: int) -> list[Segment]:
        """The segments of the unit that has this number in the file, from 1."""
        raise NotImplementedError

    def with_notes(self, unit: str, notes: Sequence[str]) -> str:
        """The unit's XML with these notes in place of those of an earlier annotation."""
        raise NotImplementedError

    def label(self, segment: Segment) -> str:
        """What a note calls one of several segments of a unit."""
        return segment.id

    def child(self, parent: XmlElement, name: str) -> XmlElement | None:
        """The one child of this name, if there is any."""
        children = list(parent.iterchildren(self.namespace + name))
        if len(children) > 1:
            raise InputError(f"{self.name}, line {children[1].sourceline}: a second <{name}> in one place")
        return children[0] if children else None

    def source_of(self, parent: XmlElement) -> XmlElement:
        if (source := self.child(parent, "source")) is None:
            raise InputError(f"{self.name}, line {parent.sourceline}: a segment has no <source>")
        return source


def inherited(element: XmlElement, attribute: str) -> str | None:
    """The attribute of the element, or of its nearest ancestor that has it."""
    while element is not None and not element.get(attribute):
        element = element.getparent()
    return None if element is None else str(element.get(attribute))


def is_translatable(unit: XmlElement) -> bool:
    """False for XLIFF's ``translate="no"`` on or above a unit, and for a tool's own ``locked`` on it."""
    return (inherited(unit, "translate") or "").lower() not in _NO and not is_locked(unit)


def is_locked(element: XmlElement) -> bool:
    values = (value for key, value in element.items() if key.rpartition("}")[2] == "locked")
    return any(value.lower() in ("true", "yes", "locked") for value in values)


def stated_columns(**values: str | None) -> tuple[tuple[str, str], ...]:
    """A segment's other columns, from those of these values that the file has."""
    return tuple((name, value) for name, value in values.items() if value)


def note_elements(notes: Sequence[str], prefix: str, attributes: str = "") -> str:
    """The notes as XML. No space lies between them, so that every line of the file keeps its number."""
    return "".join(f"<{prefix}note{attributes}>{escape(note, quote=False)}</{prefix}note>" for note in notes)


def without_own_notes(element: str) -> str:
    """The element without those of its children that an earlier annotation wrote."""
    if NOTE_MARK in element:
        for span in reversed(child_spans(element)):
            if span.name == "note" and element[span.content_start : span.end].lstrip().startswith(NOTE_MARK):
                element = element[: span.start] + element[span.end :]
    return element
