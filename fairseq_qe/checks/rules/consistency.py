"""The rule that a file translates one source in one way."""

from hashlib import blake2b

from fairseq_qe.checks.rules.config import RuleConfig
from fairseq_qe.checks.rules.context import finding, whole_span
from fairseq_qe.formats.findings import Finding
from fairseq_qe.formats.segment import Segment
from fairseq_qe.io.disk_map import DiskMap
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.normalisation import composed

INCONSISTENT = "inconsistent"

_DIGEST_BYTES = 8


class Consistency:
    """Is shown one file's segments in order. It keeps two hashes and a place for each source, on disk."""

    def __init__(self, config: RuleConfig) -> None:
        self._config = config
        self._first = DiskMap()

    def find(
        self, segment: Segment, langs: LanguagePair, place: str = "", context: str = ""
    ) -> list[Finding]:
        """A finding if an earlier segment has this source and another translation.

        Args:
            place: How a later finding names this segment, by default its id or else its line.
            context: Sources in different contexts, as PO's ``msgctxt`` gives them, are different sources.
        """
        is_plural_form = bool(segment.other_sources)
        if INCONSISTENT in self._config.off or is_plural_form or not all(map(str.strip, segment.texts)):
            return []
        key = _digest(f"{langs}\0{context}\0{segment.source.strip()}")
        place = place or (f"segment {segment.id}" if segment.id else f"line {segment.line}")
        own = _digest(segment.translation)
        first = self._first.setdefault(key, own + place.encode(errors="replace"))
        if first.startswith(own):
            return []
        message = f"{first[_DIGEST_BYTES:].decode()} has the same source, and another translation"
        found = finding("mt", whole_span(segment.translation), "minor", INCONSISTENT, message)
        return self._config.apply(segment, [found])


def _digest(text: str) -> bytes:
    words = " ".join(composed(text).split())
    return blake2b(words.encode(errors="replace"), digest_size=_DIGEST_BYTES).digest()
