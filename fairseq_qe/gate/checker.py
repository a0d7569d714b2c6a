"""Going through a delivery, and judging each segment as its state calls for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fairseq_qe.checks.guards import SAMPLE_LINES, Guards, checked_by_pair
from fairseq_qe.checks.rules import EMPTY, Consistency, find_faults
from fairseq_qe.formats.deliveries.delivery import Delivery
from fairseq_qe.formats.deliveries.notes import Annotation
from fairseq_qe.formats.findings import Finding
from fairseq_qe.formats.segment import Segment
from fairseq_qe.gate.checked import CheckedSegment
from fairseq_qe.gate.judges import SegmentJudge
from fairseq_qe.io.chunks import in_text_chunks, peek
from fairseq_qe.outputs import QUALITY
from fairseq_qe.scoring.verdicts import verdict_of
from fairseq_qe.text.languages import LanguagePair

# A file that has no translations yet need not state their language.
_UNDETERMINED = LanguagePair("und", "und")


class ComparedSegment(NamedTuple):
    """A segment, and what was found by comparing it with the earlier ones of its file."""

    segment: Segment
    found: list[Finding]


@dataclass
class Checker:
    """Checks deliveries.

    Attributes:
        guards: Refuse a file whose sides are swapped, or that the model cannot read.
        any_language: Do not check which language the text is in.
    """

    judge: SegmentJudge
    guards: bool = True
    any_language: bool = False

    def guarded(self, delivery: Delivery) -> Iterator[Segment]:
        """Check a file's first segments now, and return all of them.

        Translations in a wrong language are no mistake of the user's, so they fail the gate instead.
        """

        def guards_for(segment: Segment) -> Guards:
            guards = self.judge.guards(segment, delivery)
            return replace(guards, enabled=self.guards, any_language=self.any_language, only_swaps=True)

        head, segments = peek(delivery, SAMPLE_LINES)
        checked_by_pair(filter(needs_judge, head), guards_for)
        return segments

    def check(self, file: str, segments: Iterable[Segment]) -> Iterator[CheckedSegment]:
        """Yield every segment of the named file, in order, holding only a chunk at a time."""
        consistency = self.judge.rules.consistency()
        for chunk in in_text_chunks(segments, lambda segment: segment.texts):
            yield from self.judged(file, self.compared(file, chunk, consistency))

    def compared(
        self, file: str, segments: Iterable[Segment], consistency: Consistency
    ) -> list[ComparedSegment]:
        """The first step of :meth:`check`, which must see a file's segments in order."""
        segments = [self._with_pair(segment, file) for segment in segments]
        return [
            ComparedSegment(segment, _inconsistencies(segment, consistency) if needs_judge(segment) else [])
            for segment in segments
        ]

    def judged(self, file: str, compared: Sequence[ComparedSegment]) -> Iterator[CheckedSegment]:
        """The second step of :meth:`check`, which judges each segment on its own."""
        translated = [one for one in compared if needs_judge(one.segment)]
        segments, found = [one.segment for one in translated], [one.found for one in translated]
        judgements = iter(self.judge.judge(segments, found, file))
        for segment, _ in compared:
            judgement = next(judgements) if needs_judge(segment) else self._judge_by_state(segment)
            yield CheckedSegment(file, segment, judgement)

    def _with_pair(self, segment: Segment, file: str) -> Segment:
        if segment.langs or not needs_judge(segment):
            return segment
        return segment._replace(langs=self.judge.pair_of(segment, file))

    def _judge_by_state(self, segment: Segment) -> Annotation | None:
        """The judgement of a segment that is untranslated, or that is rightly a copy of its source."""
        if segment.translation.strip():
            return Annotation("pass", QUALITY.top if self.judge.gives_quality else None)
        if not (segment.translatable and segment.source.strip()):
            return None
        errors = self.judge.rules.config.apply(segment, find_faults(segment, _UNDETERMINED, [EMPTY]))
        return Annotation(verdict_of(errors), 0.0 if self.judge.gives_quality else None, errors)


def needs_judge(segment: Segment) -> bool:
    """False without a translation, and for a copy of text that is marked as not to be translated."""
    source, translation = map(str.strip, segment.texts)
    return bool(translation) and (segment.translatable or translation != source)


def _inconsistencies(segment: Segment, consistency: Consistency) -> list[Finding]:
    context = str(dict(segment.other_columns).get("context", ""))
    return consistency.find(segment, segment.langs or _UNDETERMINED, context=context)
