"""Judging segments whose languages may differ from one to the next."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fairseq_qe.errors import InputError
from fairseq_qe.formats.estimate import Estimate
from fairseq_qe.formats.findings import Finding
from fairseq_qe.formats.segment import Segment, by_pair
from fairseq_qe.text.languages import LanguagePair

if TYPE_CHECKING:
    from fairseq_qe.scoring.backend import SavedSteps
    from fairseq_qe.scoring.pipeline import Pipeline
    from fairseq_qe.scoring.scorer import Scorer


class Pipelines:
    """One pipeline for each language pair, all on the same models.

    Args:
        langs: The pair of the segments that have none. By default the model's only one.
    """

    def __init__(self, scorer: "Scorer", langs: str | None, tokenized: bool) -> None:
        self.ensemble = scorer.ensemble
        self._scorer, self._langs, self._tokenized = scorer, langs, tokenized
        self._by_pair: dict[LanguagePair | None, Pipeline] = {}

    def for_pair(self, pair: LanguagePair | None) -> "Pipeline":
        if pair not in self._by_pair:
            self._by_pair[pair] = self._scorer.pipeline(pair or self._langs, self._tokenized)
        return self._by_pair[pair]

    def for_segment(self, segment: Segment, file: str) -> "Pipeline":
        """The pipeline for a segment's languages. An error names its place in the file."""
        try:
            return self.for_pair(segment.langs)
        except InputError as error:
            raise InputError(f"{file}, line {segment.line}: {error}") from None

    def estimate(
        self,
        segments: Sequence[Segment],
        file: str,
        outputs: Sequence[str],
        rules: bool = False,
        saved: "SavedSteps | None" = None,
        found: Sequence[Sequence[Finding]] = (),
    ) -> list[Estimate]:
        """As :meth:`Pipeline.estimate`, for segments of the named file."""
        estimates: dict[int, Estimate] = {}
        for indices in by_pair(segments).values():
            own = [segments[index] for index in indices]
            own_found = [found[index] for index in indices] if found else []
            pipeline = self.for_segment(own[0], file)
            estimates |= zip(indices, pipeline.estimate(own, outputs, rules, saved, own_found), strict=True)
        return [estimates[index] for index in range(len(segments))]
