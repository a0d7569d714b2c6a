"""XLIFF 1.2 and earlier, with the dialects of Trados (SDLXLIFF) and memoQ."""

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

_SDL = "{http://sdl.com/FileTypes/SdlXliff/1.0}"
_MEMOQ_STATUS = "{MQXliff}status"


class Xliff1(UnitFormat):
    unit_name = "trans-unit"

    def segments(self, unit: XmlElement, number: int) -> list[Segment]:
        source, target = self.source_of(unit), self.child(unit, "target")
        target_attributes = {} if target is None else target.attrib
        langs = stated_pair(
            inherited(unit, "source-language") or source.get(XML_LANG),
            inherited(unit, "target-language") or target_attributes.get(XML_LANG),
            self.langs,
        )
        unit_id, translatable = unit.get("id") or str(number), is_translatable(unit)
        state = target_attributes.get("state") or unit.get(_MEMOQ_STATUS)
        # Trados writes the space in the id of a split segment, "1 a", as an escape in its marker.
        definitions = {seg.get("id", "").replace(" ", "_x0020_"): seg for seg in unit.iter(f"{_SDL}seg")}
        parts = self._marked_parts(unit, target) or {"": (source, target)}
        segments = []
        for mid, (source_part, target_part) in parts.items():
            definition = definitions.get(mid)
            other_columns = stated_columns(
                original=inherited(unit, "original"),
                name=unit.get("resname"),
                state=state if definition is None else definition.get("conf"),
            )
            segments.append(
                Segment(
                    *self.inline.of_pair(source_part, target_part),
                    line=source_part.sourceline,
                    id=f"{unit_id}/{mid.replace('_x0020_', ' ')}" if len(parts) > 1 else unit_id,
                    langs=langs,
                    other_columns=other_columns,
                    translatable=translatable and (definition is None or not is_locked(definition)),
                )
            )
        return segments

    def with_notes(self, unit: str, notes: Sequence[str]) -> str:
        unit = without_own_notes(unit)
        place = max(span.end for span in child_spans(unit) if span.name in ("source", "seg-source", "target"))
        return unit[:place] + note_elements(notes, prefix_of(unit), ' from="fairseq-qe"') + unit[place:]

    def _marked_parts(
        self, unit: XmlElement, target: XmlElement | None
    ) -> dict[str, tuple[XmlElement, XmlElement | None]]:
        """The two sides of each marked segment by its ``mid``, or nothing if some text would be left out."""
        segmented = self.child(unit, "seg-source")
        source_marks, source_rest = self._marks(segmented)
        target_marks, target_rest = self._marks(target)
        sources = {mark.get("mid", ""): mark for mark in source_marks}
        targets = {mark.get("mid", ""): mark for mark in target_marks}
        if len(sources) < len(source_marks) or len(targets) < len(target_marks):
            return {}
        if targets.keys() - sources.keys() or target_rest not in ("", source_rest):
            return {}
        return {mid: (mark, targets.get(mid)) for mid, mark in sources.items()}

    def _marks(self, side: XmlElement | None) -> tuple[list[XmlElement], str]:
        """The segments that are marked in one side, and its text outside them, without spaces."""
        marks, rest = [], []
        waiting = [] if side is None else [side]
        while waiting:
            element = waiting.pop()
            if element.get("mtype") == "seg":
                marks.append(element)
                continue
            rest += [element.text or "", *(child.tail or "" for child in element)]
            waiting += element.iterchildren(f"{self.namespace}g", f"{self.namespace}mrk", reversed=True)
        return marks, "".join("".join(rest).split())
