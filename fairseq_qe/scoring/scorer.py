"""The model as a Python program sees it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from fairseq_qe import builtin
from fairseq_qe.checks.guards import Guards
from fairseq_qe.errors import InputError
from fairseq_qe.formats.estimate import Estimate
from fairseq_qe.formats.segment import Segment
from fairseq_qe.network.spec import Thresholds
from fairseq_qe.outputs import shown_names
from fairseq_qe.scoring.arguments import NAMES, checked_candidates, checked_segments
from fairseq_qe.scoring.ensemble import Ensemble
from fairseq_qe.scoring.pipeline import Pipeline, PipelineOptions
from fairseq_qe.scoring.rerank.reranker import Ranking, Reranker
from fairseq_qe.text.languages import LanguagePair, languages_in


class Scorer:
    """What :func:`fairseq_qe.load` returns.

    Attributes:
        outputs: What the models were trained for. Each is averaged over the models that have it.
        options: How text is read, whatever its languages.
        thresholds: For each kind of tag, the probability from which it is BAD. See :meth:`thresholds_for`.
    """

    def __init__(
        self, ensemble: Ensemble, options: PipelineOptions, load_tibetan: Callable[[], Ensemble]
    ) -> None:
        self._load_tibetan = cache(load_tibetan)
        self.ensemble, self.outputs, self.thresholds = (
            ensemble,
            shown_names(ensemble.weights),
            ensemble.thresholds,
        )
        self.options = options

    def score(
        self,
        sources: Iterable[str],
        translations: Iterable[str],
        langs: str | None = None,
        *,
        tokenized: bool = False,
        outputs: Sequence[str] | None = None,
        progress: bool = False,
    ) -> list[Estimate]:
        """An estimate for each translation, in order.

        Args:
            langs: The language pair, such as ``en-zh``. By default the model's own.
            tokenized: The whitespace-separated tokens are the words. Otherwise the text is raw.
            outputs: Keep only these of :attr:`outputs`, such as ``quality`` and ``errors``.
            progress: Show a progress bar on standard error.
        """
        segments = list(checked_segments(sources, translations))
        estimates = self._estimates(segments, langs, tokenized, outputs)
        return list(tqdm(estimates, total=len(segments), unit=" lines", disable=not progress))

    def stream(
        self,
        sources: Iterable[str],
        translations: Iterable[str],
        langs: str | None = None,
        *,
        tokenized: bool = False,
        outputs: Sequence[str] | None = None,
    ) -> Iterator[Estimate]:
        """Like :meth:`score`, for input of any size: it reads only a little ahead of what it yields."""
        return self._estimates(checked_segments(sources, translations), langs, tokenized, outputs)

    def rerank(
        self,
        sources: Iterable[str],
        candidates: Iterable[Iterable[str]],
        langs: str | None = None,
        *,
        tokenized: bool = False,
        by: str | None = None,
        model_scores: Iterable[Iterable[float]] | None = None,
        consensus: bool = False,
    ) -> list[Ranking]:
        """For each source, its candidate translations in order of merit.

        Args:
            by: ``quality``, ``hter`` or ``da``. By default the first of them that the model has.
            model_scores: The translation model's score of each candidate, for a tuned mix.
            consensus: Also favour a candidate that is like the others, by chrF.
        """
        groups = checked_candidates(sources, candidates, model_scores)
        pipeline = self.pipeline(langs, tokenized)
        reranker = Reranker(pipeline, by, consensus)
        return list(reranker.rank(_guards(pipeline, ["sources", "candidates"]).checked_candidates(groups)))

    def features(
        self,
        sources: Iterable[str],
        translations: Iterable[str],
        langs: str | None = None,
        *,
        tokenized: bool = False,
    ) -> list[NDArray[np.float32]]:
        """For each translation, the extractor's vectors: (words, width). See :attr:`feature_columns`."""
        results, pipeline = [], self.pipeline(langs, tokenized)
        for chunk in pipeline.chunks(
            _guards(pipeline, NAMES).checked(checked_segments(sources, translations))
        ):
            lines = pipeline.cut(chunk)
            by_model = [member.features(lines) for member in pipeline.ensemble.members]
            results += [np.concatenate(line, axis=1) for line in zip(*by_model, strict=True)]
        return results

    @property
    def feature_columns(self) -> dict[str, slice]:
        """Where each block lies in :meth:`features`. The names of a second model end in ``.2``."""
        widths = {
            f"{name}.{number}" if number > 1 else name: width
            for number, member in enumerate(self.ensemble.members, 1)
            for name, width in member.feature_widths.items()
        }
        ends = accumulate(widths.values())
        return {
            name: slice(end - width, end) for (name, width), end in zip(widths.items(), ends, strict=True)
        }

    def thresholds_for(self, langs: str) -> Thresholds:
        """The thresholds that this language pair is tagged by."""
        return self.pipeline(langs, tokenized=True).thresholds

    def pipeline(self, langs: str | LanguagePair | None, tokenized: bool) -> Pipeline:
        """The pipeline for a pair. For Tibetan, the default model hands over to the one that reads it."""
        is_for_tibetan = builtin.leaves_to_tibetan(self.ensemble.names, languages_in(langs))
        return Pipeline(
            self._load_tibetan() if is_for_tibetan else self.ensemble, langs, tokenized, self.options
        )

    def _estimates(
        self, segments: Iterable[Segment], langs: str | None, tokenized: bool, outputs: Sequence[str] | None
    ) -> Iterator[Estimate]:
        pipeline = self.pipeline(langs, tokenized)
        if isinstance(outputs, str):
            outputs = [outputs]
        elif not isinstance(outputs, Collection | None):
            raise InputError(f"outputs: expected a list of names, found a {type(outputs).__name__}")
        chosen = pipeline.choose_outputs(outputs)
        chunks = pipeline.chunks(_guards(pipeline, NAMES).checked(segments))
        return (estimate for chunk in chunks for estimate in pipeline.estimate(chunk, chosen))


def _guards(pipeline: Pipeline, names: Sequence[str]) -> Guards:
    """The pipeline's guards, with advice for a Python caller."""
    return replace(pipeline.guards(names), remedy="leave out tokenized=True", override="load(guards=False)")
