"""Choosing among a source's translations: for the hook, ``fairseq-qe rerank`` and Python alike."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, starmap

import numpy as np

from fairseq_qe.checkpoints.mix import Mix
from fairseq_qe.checks.rules import EMPTY, LANGUAGE
from fairseq_qe.checks.untranslated import untranslated
from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.metrics import Array
from fairseq_qe.formats.candidates import Candidates
from fairseq_qe.formats.estimate import Estimate
from fairseq_qe.formats.findings import Finding
from fairseq_qe.formats.segment import Segment
from fairseq_qe.io.chunks import in_text_chunks
from fairseq_qe.outputs import OUTPUTS
from fairseq_qe.scoring.cascade import shortlist
from fairseq_qe.scoring.pipeline import Pipeline
from fairseq_qe.scoring.rerank.features import (
    CONSENSUS,
    FEATURES,
    MODEL_SCORE,
    consensus_mix,
    feature_table,
    mixed_scores,
    weight_in,
)
from fairseq_qe.scoring.rerank.predictors import PredictorFeatures
from fairseq_qe.text.detokenising import untokenized

# Whatever the scores, a candidate goes before all of a higher tier.
_TRANSLATION, _NOT_TRANSLATED, _MISSING = 0, 1, 2


@dataclass(frozen=True)
class Ranking:
    """A source's candidates in order. All lists but ``order`` follow the candidates as they were given.

    Attributes:
        order: The candidates' indices, best first.
        by: The name of the QE score.
        estimates: Each candidate's estimate, with that score and with what the rules found.
        tiers: 0 for a translation, 1 for a copy of the source or another language, and 2 for an empty line.
        scores: The order within a tier is by these: the tuned mix, or the QE score signed so that higher
            wins.
    """

    candidates: Candidates
    order: list[int]
    by: str
    estimates: list[Estimate]
    tiers: list[int]
    scores: list[float]

    @property
    def qe_scores(self) -> list[float]:
        return [estimate.scores[self.by] for estimate in self.estimates]

    @property
    def spreads(self) -> list[object]:
        """The standard deviation of an ensemble's QE scores, or ``None`` for a single model."""
        return [estimate.spread.get(self.by) for estimate in self.estimates]

    @property
    def best(self) -> str:
        return self.candidates.texts[self.order[0]]

    def to_json(self, line: int) -> str:
        """One line of ``--qe-out``."""
        columns: dict[str, Sequence[object] | None] = {
            "rank": range(1, len(self.order) + 1),
            "text": self.candidates.texts,
            self.by: self.qe_scores,
            "spread": self.spreads,
            "model_score": self.candidates.model_scores,
            **(self.candidates.log_probs or {}),
            "score": self.scores,
            "faults": [
                [finding.message for finding in estimate.findings] or None for estimate in self.estimates
            ],
        }
        rows = [
            {name: column[i] for name, column in columns.items() if column and column[i] is not None}
            for i in self.order
        ]
        return json.dumps(
            {"id": line, "source": self.candidates.source, "candidates": rows}, ensure_ascii=False
        )


class Reranker:
    """Orders candidates by the ensemble's tuned mix, or else by the QE score ``by``.

    Args:
        consensus: Add to that score how like the other candidates each one is.
        small: A cascade's first model. Only the candidates that it finds best go on to ``pipeline``.
    """

    def __init__(
        self, pipeline: Pipeline, by: str | None, consensus: bool = False, small: Pipeline | None = None
    ) -> None:
        self.pipeline, self._small, ensemble = pipeline, small, pipeline.ensemble
        if by and ensemble.mix and by != ensemble.mix.by:
            raise InputError(f"{ensemble.files[0]}: was tuned to rerank by {ensemble.mix.by}, not {by}")
        if consensus and ensemble.mix and not weight_in(ensemble.mix, CONSENSUS):
            raise InputError(
                f"{ensemble.files[0]}: its mix gives the consensus no weight; tune it again with that feature"
            )
        by = ensemble.score_name(ensemble.mix.by if ensemble.mix else by)
        if small:
            small.ensemble.score_name(by)
        self.mix = ensemble.mix or (consensus_mix(by) if consensus else Mix(by, {}))
        self._used = [name for name in FEATURES if weight_in(self.mix, name)]
        self._predictors = PredictorFeatures(pipeline, self._used)

    def rank(self, groups: Iterable[Candidates]) -> Iterator[Ranking]:
        groups = self._predictors.add_to(groups)
        estimated = estimate_candidates(self._small or self.pipeline, groups, self.mix.by, detokenize=True)
        rankings = starmap(self._ranking, estimated)
        return self._with_shortlists_judged(rankings) if self._small else rankings

    def _ranking(self, group: Candidates, estimates: list[Estimate]) -> Ranking:
        if weight_in(self.mix, MODEL_SCORE) and not group.model_scores:
            raise InputError(
                f"{self.pipeline.ensemble.files[0]}: its mix needs the translation model's scores; "
                "give a fairseq-generate log, or tune on candidates without them"
            )
        scores = mixed_scores(self.mix, feature_table(group, qualities(estimates, self.mix.by), self._used))
        tiers = candidate_tiers(group, [estimate.findings for estimate in estimates])
        return Ranking(group, best_first(scores, tiers), self.mix.by, estimates, tiers, scores.tolist())

    def _with_shortlists_judged(self, rankings: Iterable[Ranking]) -> Iterator[Ranking]:
        """Let the main model reorder the first few candidates of each ranking. The others stay behind."""
        for chunk in in_text_chunks(rankings, lambda ranking: ranking.candidates.texts):
            shortlists = [shortlist(one.order, one.scores, one.tiers, self.mix.by) for one in chunk]
            groups = [
                Candidates(ranking.candidates.source, [ranking.candidates.texts[index] for index in indices])
                for ranking, indices in zip(chunk, shortlists, strict=True)
            ]
            judged = estimate_candidates(self.pipeline, groups, self.mix.by, detokenize=True)
            for ranking, indices, (_, better) in zip(chunk, shortlists, judged, strict=True):
                estimates = dict(enumerate(ranking.estimates)) | dict(zip(indices, better, strict=True))
                new = self._ranking(ranking.candidates, list(estimates.values()))
                first = [index for index in new.order if index in indices]
                yield replace(new, order=first + ranking.order[len(first) :])


def estimate_candidates(
    pipeline: Pipeline, groups: Iterable[Candidates], by: str, detokenize: bool
) -> Iterator[tuple[Candidates, list[Estimate]]]:
    """Yield each group with its candidates' estimates, which have the score ``by`` and the rules' findings.

    Args:
        detokenize: First undo the escapes and spaces that a translation model's own tokeniser may have left.
    """

    def prepared(text: str, side: int) -> str:
        return untokenized(text, pipeline.segmenters[side].name) if detokenize else text

    for chunk in in_text_chunks(groups, lambda group: (group.source, *group.texts)):
        segments = []
        for group in chunk:
            source = prepared(group.source, 0)
            segments += [Segment(source, prepared(text, 1)) for text in group.texts]
        estimates = iter(pipeline.estimate(segments, [by], rules=True))
        for group in chunk:
            yield group, list(islice(estimates, len(group.texts)))


def qualities(estimates: Sequence[Estimate], by: str) -> list[float]:
    """Each estimate's score, signed so that higher is better."""
    return [OUTPUTS[by].goodness(estimate.scores[by]) for estimate in estimates]


def candidate_tiers(group: Candidates, findings: Sequence[Sequence[Finding]]) -> list[int]:
    """Each candidate's tier, from what the rules found in it."""
    tiers = []
    for own, is_copy in zip(findings, untranslated(group.source, group.texts), strict=True):
        kinds = {finding.kind for finding in own}
        if EMPTY in kinds:
            tiers.append(_MISSING)
        elif is_copy or LANGUAGE in kinds:
            tiers.append(_NOT_TRANSLATED)
        else:
            tiers.append(_TRANSLATION)
    return tiers


def best_first(scores: Array, tiers: Sequence[int]) -> list[int]:
    """The candidates' indices by tier, and within a tier by score. Equal candidates keep their order."""
    return [int(index) for index in np.lexsort([-scores, np.array(tiers)])]
