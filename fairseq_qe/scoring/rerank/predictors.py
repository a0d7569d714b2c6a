"""The reranking features that come from word predictors."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice

from fairseq_qe.checkpoints.mix import FORWARD, REVERSE
from fairseq_qe.errors import InputError
from fairseq_qe.formats.candidates import Candidates
from fairseq_qe.formats.estimate import WordPair
from fairseq_qe.io.chunks import in_text_chunks
from fairseq_qe.scoring.backend import LogProbModel
from fairseq_qe.scoring.pipeline import Pipeline
from fairseq_qe.scoring.rerank.features import LOG_PROBS
from fairseq_qe.text.detokenising import untokenized
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.segmenters import choose_segmenters

_NEEDS = {"l2r": "--predictor", "r2l": "a --predictor that reads both ways", "reverse": "--reverse-predictor"}


class PredictorFeatures:
    """Gives candidates their ``log_probs``, from the predictors of the pipeline's ensemble.

    Args:
        wanted: Names of features. Only the predictors that they need are run.
    """

    def __init__(self, pipeline: Pipeline, wanted: Collection[str]) -> None:
        predictors = pipeline.ensemble.predictors
        for name in LOG_PROBS:
            if name in wanted and name not in log_probs_of(pipeline):
                raise InputError(f"the feature {name} needs {_NEEDS[name]} in fairseq-qe tune")
        self._readers = [
            _Reader(predictor, role, pipeline)
            for role, predictor in predictors.items()
            if any(name in wanted for name in _feature_names(predictor, role))
        ]

    def add_to(self, groups: Iterable[Candidates]) -> Iterator[Candidates]:
        for reader in self._readers:
            groups = reader.add_to(groups)
        return iter(groups)


def log_probs_of(pipeline: Pipeline) -> list[str]:
    """The names of the features that the pipeline's predictors can give."""
    predictors = pipeline.ensemble.predictors.items()
    return [name for role, predictor in predictors for name in _feature_names(predictor, role)]


def _feature_names(predictor: LogProbModel, role: str) -> Sequence[str]:
    return predictor.directions if role == FORWARD else [REVERSE]


class _Reader:
    """One predictor. A reverse one reads each candidate as its source, and the source as the translation."""

    def __init__(self, predictor: LogProbModel, role: str, pipeline: Pipeline) -> None:
        self._predictor, self._names = predictor, _feature_names(predictor, role)
        self._order = order = slice(None, None, -1 if role == REVERSE else 1)
        predictor.check_languages(LanguagePair(*pipeline.pair[order]))
        stored = predictor.segmenters and predictor.segmenters[order]
        self._segmenters = choose_segmenters(
            pipeline.pair, pipeline.options.segmenters, pipeline.tokenized, stored, predictor.segmenter_models
        )

    def add_to(self, groups: Iterable[Candidates]) -> Iterator[Candidates]:
        for chunk in in_text_chunks(groups, lambda group: (group.source, *group.texts)):
            cut = cache(self._cut)
            lines = [
                WordPair(*[cut(group.source, 0), cut(text, 1)][self._order])
                for group in chunk
                for text in group.texts
            ]
            rows = iter(self._predictor.log_probs(lines))
            for group in chunk:
                own = list(islice(rows, len(group.texts)))
                found = {name: [row[column] for row in own] for column, name in enumerate(self._names)}
                yield group._replace(log_probs={**(group.log_probs or {}), **found})

    def _cut(self, text: str, side: int) -> list[str]:
        segmenter = self._segmenters[side]
        return list(segmenter(untokenized(text, segmenter.name)))
