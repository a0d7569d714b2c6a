"""Turning each kind of request into a job for the batcher.

What is quick to check is checked at once. All that touches a model waits for the worker's thread.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from fairseq_qe.checks.guards import ENOUGH_LINES, Guards
from fairseq_qe.checks.rules import Rules
from fairseq_qe.errors import InputError
from fairseq_qe.formats.candidates import Candidates
from fairseq_qe.formats.segment import Segment
from fairseq_qe.gate.checked import json_line
from fairseq_qe.gate.checker import Checker, ComparedSegment, needs_judge
from fairseq_qe.gate.judges import ModelAndRules, RulesAlone
from fairseq_qe.outputs import QUALITY
from fairseq_qe.scoring.arguments import NAMES, checked_candidates, checked_segments
from fairseq_qe.scoring.mixed_pairs import Pipelines
from fairseq_qe.scoring.rerank.reranker import Reranker
from fairseq_qe.scoring.scorer import Scorer
from fairseq_qe.server.batcher import Job, Work
from fairseq_qe.server.bodies import CheckRequest, RerankRequest, ScoreRequest
from fairseq_qe.server.limits import MAX_RANKED_CHARS, too_large
from fairseq_qe.text.languages import CACHED_LANGUAGES, LanguagePair

# What stands for a file's name in the lines of check.
_FILE = "request"


class JobMaker:
    """Makes the jobs of one loaded model.

    Args:
        langs: The pair of a request that names none. By default the model's only one.
    """

    def __init__(self, scorer: Scorer, langs: str | None = None, tokenized: bool = False) -> None:
        self.outputs, self._langs = scorer.outputs, langs
        self._options = options = scorer.options
        self._rules = Rules(options.config, options.glossary, options.any_language, tokenized)
        self._pipelines = lru_cache(CACHED_LANGUAGES)(lambda own: Pipelines(scorer, own or langs, tokenized))
        if langs is not None:
            self._pipelines(None).for_pair(None)  # A wrong pair shows now.

    def score(self, request: ScoreRequest) -> Job:
        segments = list(checked_segments(request.sources, request.translations))

        def prepare() -> Work:
            pipeline = self._pipelines(request.langs).for_pair(None)
            outputs = pipeline.choose_outputs(request.outputs)
            _guard(pipeline.guards(NAMES), segments)

            def judge(batch: list[Segment]) -> list[str]:
                return [estimate.to_json() for estimate in pipeline.estimate(batch, outputs)]

            return Work(("score", pipeline, *outputs), judge, segments, _sizes(segments))

        return Job(len(segments), prepare)

    def rerank(self, request: RerankRequest) -> Job:
        groups = checked_candidates(request.sources, request.candidates, request.model_scores)
        sizes = [sum(len(group.source) + len(text) for text in group.texts) for group in groups]
        for index, size in enumerate(sizes):
            if size > MAX_RANKED_CHARS:
                raise too_large(
                    f"candidates[{index}]: over the limit of {MAX_RANKED_CHARS:,} characters, "
                    "in which the source counts once for each candidate"
                )

        def prepare() -> Work:
            pipeline = self._pipelines(request.langs).for_pair(None)
            reranker = Reranker(pipeline, request.by, request.consensus)
            pipeline.guards(["sources", "candidates"]).checked_candidates(groups)

            def judge(batch: list[tuple[int, Candidates]]) -> list[str]:
                rankings = reranker.rank(group for _, group in batch)
                return [ranking.to_json(index) for (index, _), ranking in zip(batch, rankings, strict=True)]

            return Work(
                ("rerank", pipeline, request.by, request.consensus), judge, list(enumerate(groups)), sizes
            )

        return Job(sum(len(group.texts) for group in groups), prepare)

    def check(self, request: CheckRequest) -> Job:
        segments = list(checked_segments(request.sources, request.translations))

        def prepare() -> Work:
            checker, guards = self._rules_checker(request) if request.rules_only else self._checker(request)
            _guard(replace(guards, only_swaps=True), list(filter(needs_judge, segments)))
            named = (segment._replace(id=str(segment.line), langs=guards.langs) for segment in segments)
            compared = checker.compared(_FILE, named, self._rules.consistency())

            def judge(batch: list[ComparedSegment]) -> list[str]:
                return [
                    json_line(checked, checked.judgement).rstrip() if checked.judgement else "null"
                    for checked in checker.judged(_FILE, batch)
                ]

            return Work(("check", request.langs, request.rules_only), judge, compared, _sizes(segments))

        return Job(len(segments), prepare)

    def _checker(self, request: CheckRequest) -> tuple[Checker, Guards]:
        if QUALITY.name not in self.outputs:
            raise InputError(
                'the model was not trained for quality, which a verdict needs; send "rules_only": true'
            )
        pipelines = self._pipelines(request.langs)
        return Checker(ModelAndRules(self._rules, pipelines)), pipelines.for_pair(None).guards(NAMES)

    def _rules_checker(self, request: CheckRequest) -> tuple[Checker, Guards]:
        """The rules take any pair, also one that the model cannot read."""
        langs = request.langs or self._langs
        pair = LanguagePair.parse(langs) if langs else self._pipelines(None).for_pair(None).pair
        guards = Guards(pair, NAMES, enabled=self._options.guards, any_language=self._options.any_language)
        return Checker(RulesAlone(self._rules)), guards


def _guard(guards: Guards, segments: Sequence[Segment]) -> None:
    """Guard a request as a file is. Fewer lines are never refused, so they are spared the time."""
    if len(segments) >= ENOUGH_LINES:
        guards.checked(segments)


def _sizes(segments: Iterable[Segment]) -> list[int]:
    return [sum(map(len, segment.texts)) for segment in segments]
