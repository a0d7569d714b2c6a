"""XLIFF 2.0 and later."""

from collections.abc import Sequence

from fairseq_qe.formats.deliveries.stated_languages import stated_pair
from fairseq_qe.formats.deliveries.xml_units import (
    UnitFormat,
    inherited,
    is_locked,
    is_translatable,
    note_elements,
    stated_columns,
    without_own_notes,
)
from fairseq_qe.formats.segment import Segment
from fairseq_qe.io.xml_reading import XML_LANG, XmlElement
from fairseq_qe.io.xml_text import child_spans, prefix_of


class Xliff2(UnitFormat):
    unit_name = "unit"

    def segments(self, unit: XmlElement, number: int) -> list[Segment]:
        unit_id, translatable = unit.get("id") or str(number), is_translatable(unit)
        parts = list(unit.iterchildren(f"{self.namespace}segment"))
        segments = []
        for place, part in enumerate(parts, 1):
            source, target = self.source_of(part), self.child(part, "target")
            langs = stated_pair(
                inherited(unit, "srcLang") or source.get(XML_LANG),
                inherited(unit, "trgLang") or (None if target is None else target.get(XML_LANG)),
                self.langs,
            )
            other_columns = stated_columns(
                original=inherited(unit, "original"), name=unit.get("name"), state=part.get("state")
            )
            segments.append(
                Segment(
                    *self.inline.of_pair(source, target),
                    line=source.sourceline,
                    id=f"{unit_id}/{part.get('id') or place}" if len(parts) > 1 else unit_id,
                    langs=langs,
                    other_columns=other_columns,
                    translatable=translatable and not is_locked(part),
                )
            )
        return segments

    def with_notes(self, unit: str, notes: Sequence[str]) -> str:
        prefix = prefix_of(unit)
        added = note_elements(notes, prefix, ' category="fairseq-qe"')
        # A unit's notes lie in one element, after any extensions and before all else.
        names = ("notes", "originalData", "segment", "ignorable")
        spans = [span for span in child_spans(unit) if span.name in names]
        spans = [span for span in spans if unit.startswith(f"<{prefix}{span.name}", span.start)]
        holder = next((span for span in spans if span.name == "notes"), None)
        start, end = (holder.start, holder.end) if holder else (spans[0].start, spans[0].start)
        kept = without_own_notes(unit[start:end])
        if child_spans(kept):
            closing = kept.rindex("</")
            return unit[:start] + kept[:closing] + added + kept[closing:] + unit[end:]
        if added:
            return f"{unit[:start]}<{prefix}notes>{added}</{prefix}notes>{unit[end:]}"
        return unit if kept == unit[start:end] else unit[:start] + unit[end:]
