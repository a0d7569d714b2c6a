"""What judges a delivery's translated segments: the rules alone, or a model with the rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from fairseq_qe.checks.guards import Guards
from fairseq_qe.checks.rules import Rules
from fairseq_qe.errors import InputError
from fairseq_qe.formats.deliveries.delivery import Delivery
from fairseq_qe.formats.deliveries.notes import Annotation
from fairseq_qe.formats.findings import Finding
from fairseq_qe.formats.segment import Segment
from fairseq_qe.outputs import QUALITY, VERDICT, chosen_outputs
from fairseq_qe.scoring.mixed_pairs import Pipelines
from fairseq_qe.scoring.verdicts import verdict_of
from fairseq_qe.text.languages import LanguagePair


class SegmentJudge(Protocol):
    """Judges segments.

    Attributes:
        rules: As the user set them up.
        gives_quality: Its judgements have a quality.
    """

    rules: Rules
    gives_quality: bool

    def pair_of(self, segment: Segment, file: str) -> LanguagePair:
        """The languages that a segment is judged in. It is an error if it cannot be."""

    def guards(self, segment: Segment, delivery: Delivery) -> Guards:
        """The guards for a file's segments in the languages of this one."""

    def judge(
        self, segments: Sequence[Segment], found: Sequence[list[Finding]], file: str
    ) -> list[Annotation]:
        """Each segment's judgement, which includes what was ``found`` by comparing it with others."""


@dataclass
class RulesAlone:
    rules: Rules
    gives_quality: bool = False

    def pair_of(self, segment: Segment, file: str) -> LanguagePair:
        if not segment.langs:
            raise InputError(
                f"{file}, line {segment.line}: does not state its languages; name them, as in -l en-de"
            )
        return segment.langs

    def guards(self, segment: Segment, delivery: Delivery) -> Guards:
        return Guards(self.pair_of(segment, delivery.name), delivery.side_names)

    def judge(
        self, segments: Sequence[Segment], found: Sequence[list[Finding]], file: str
    ) -> list[Annotation]:
        judgements = []
        for segment, by_comparing in zip(segments, found, strict=True):
            errors = sorted(self.rules.find(segment, self.pair_of(segment, file)) + by_comparing)
            judgements.append(Annotation(verdict_of(errors), None, errors))
        return judgements


@dataclass
class ModelAndRules:
    rules: Rules
    pipelines: Pipelines
    gives_quality: bool = True

    def __post_init__(self) -> None:
        ensemble = self.pipelines.ensemble
        if QUALITY.name not in ensemble.weights:
            names = ", ".join(str(member.path) for member in ensemble.members)
            raise InputError(
                f"{names}: was not trained for quality, which a verdict needs; "
                "give a model that was, or check by the rules alone with --rules-only"
            )
        self._outputs = chosen_outputs(ensemble.weights, [VERDICT])

    def pair_of(self, segment: Segment, file: str) -> LanguagePair:
        return self.pipelines.for_segment(segment, file).pair

    def guards(self, segment: Segment, delivery: Delivery) -> Guards:
        return self.pipelines.for_segment(segment, delivery.name).guards(delivery.side_names)

    def judge(
        self, segments: Sequence[Segment], found: Sequence[list[Finding]], file: str
    ) -> list[Annotation]:
        estimates = self.pipelines.estimate(segments, file, self._outputs, found=found)
        return [Annotation(estimate.verdict, estimate.quality, estimate.errors) for estimate in estimates]
