"""TMX: a translation memory, whose unit holds one text in any number of languages."""

from collections.abc import Sequence
from functools import lru_cache

from fairseq_qe.formats.deliveries.stated_languages import stated_language, stated_pair
from fairseq_qe.formats.deliveries.xml_units import UnitFormat, note_elements, without_own_notes
from fairseq_qe.formats.segment import Segment
from fairseq_qe.io.xml_reading import XML_LANG, XmlElement
from fairseq_qe.io.xml_text import child_spans, prefix_of
from fairseq_qe.text.languages import base_language, standard_tag


class Tmx(UnitFormat):
    unit_name = "tu"
    _header_language: str | None = None

    def segments(self, unit: XmlElement, number: int) -> list[Segment]:
        """One segment for each language but the source's. A unit of one language has one empty side."""
        if number == 1:
            header = unit.getroottree().find(f"{self.namespace}header")
            self._header_language = None if header is None else stated_language(header.get("srclang"))
        variants = list(unit.iterchildren(f"{self.namespace}tuv"))
        if not variants:
            return []
        codes = [variant.get(XML_LANG) or variant.get("lang") for variant in variants]
        texts = [self.child(variant, "seg") for variant in variants]
        wanted = stated_language(unit.get("srclang")) or self._header_language
        wanted = wanted or (self.langs.source if self.langs else None)
        place = _source_place(tuple(codes), wanted)
        if place is None and len(variants) == 1:
            source_code, source = wanted, None
        else:
            source_code, source = codes.pop(place or 0), texts.pop(place or 0)
        return [
            Segment(
                *self.inline.of_pair(source, target),
                line=(unit if target is None else target).sourceline,
                id=unit.get("tuid") or str(number),
                langs=stated_pair(source_code, code, self.langs),
            )
            for code, target in list(zip(codes, texts, strict=True)) or [(None, None)]
        ]

    def with_notes(self, unit: str, notes: Sequence[str]) -> str:
        unit = without_own_notes(unit)
        place = next(span.start for span in child_spans(unit) if span.name == "tuv")
        return unit[:place] + note_elements(notes, prefix_of(unit)) + unit[place:]

    def label(self, segment: Segment) -> str:
        return segment.langs.target if segment.langs else ""


@lru_cache(maxsize=1024)
def _source_place(codes: tuple[str | None, ...], wanted: str | None) -> int | None:
    """The index of the wanted language, or else of another region's. With none wanted, the first will do."""
    if not wanted:
        return 0
    for form in (standard_tag, base_language):
        for place, code in enumerate(codes):
            if form(stated_language(code) or "") == form(wanted):
                return place
    return None
