"""The one scoring path: text in, estimates out, from one model or the weighted average of several."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from fairseq_qe.formats.estimate import Estimate, MissingOutputError, Tags, WordTags
from fairseq_qe.formats.wmt_layout import SCORES
from fairseq_qe.io.shards import ALL_LINES, chunks_with
from fairseq_qe.network.spec import Thresholds
from fairseq_qe.scoring.arguments import NAMES, checked_candidates, checked_rows
from fairseq_qe.scoring.ensemble import Ensemble, Votes
from fairseq_qe.scoring.pipeline import Reading, Row, in_text_chunks
from fairseq_qe.scoring.rerank.reranker import Ranking, Reranker
from fairseq_qe.scoring.torch_backend import Words
from fairseq_qe.text.segmenters import check_segmenter, word_offsets


class Scorer:
    """What :func:`fairseq_qe.load` returns.

    Attributes:
        outputs: What the models were trained for. Each is averaged over the models that have it.
        thresholds: For each kind of tag, the probability from which it is BAD. See :meth:`thresholds_for`.
    """

    def __init__(self, ensemble: Ensemble, segmenters: Sequence[str | None] = (None, None)) -> None:
        self.ensemble, self.outputs, self.thresholds = ensemble, list(ensemble.weights), ensemble.thresholds
        self._segmenters = [name and check_segmenter(name) for name in segmenters]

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
            outputs: Keep only these, out of ``hter``, ``da``, ``mt``, ``gaps`` and ``src``.
            progress: Show a progress bar on standard error.
        """
        rows = list(checked_rows(sources, translations))
        estimates = (estimate for _, estimate in self.score_rows(rows, langs, tokenized, outputs))
        return list(tqdm(estimates, total=len(rows), unit=" lines", disable=not progress))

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
        scored = self.score_rows(checked_rows(sources, translations), langs, tokenized, outputs)
        return (estimate for _, estimate in scored)

    def rerank(
        self,
        sources: Iterable[str],
        candidates: Iterable[Iterable[str]],
        langs: str | None = None,
        *,
        tokenized: bool = False,
        by: str | None = None,
        model_scores: Iterable[Iterable[float]] | None = None,
    ) -> list[Ranking]:
        """For each source, its candidate translations in order of merit.

        Args:
            by: ``hter`` or ``da``. By default ``hter``, if the model has it.
            model_scores: The translation model's score of each candidate, for a tuned mix.
        """
        groups = checked_candidates(sources, candidates, model_scores)
        reranker = self.reranker(langs, tokenized, by)
        return list(reranker.rank(reranker.checked(groups, ["sources", "candidates"])))

    def features(
        self,
        sources: Iterable[str],
        translations: Iterable[str],
        langs: str | None = None,
        *,
        tokenized: bool = False,
    ) -> list[NDArray[np.float32]]:
        """For each translation, the extractor's vectors: (words, width). See :attr:`feature_columns`."""
        results, reading = [], self.reading(langs, tokenized)
        for chunk in _chunks(checked_rows(sources, translations), reading, NAMES):
            words = reading.words(chunk)
            by_model = [runner.features(words) for runner in self.ensemble.runners]
            results += [np.concatenate(line, axis=1) for line in zip(*by_model, strict=True)]
        return results

    @property
    def feature_columns(self) -> dict[str, slice]:
        """Where each block lies in :meth:`features`. The names of a second model end in ``.2``."""
        widths = {
            f"{name}.{number}" if number > 1 else name: width
            for number, runner in enumerate(self.ensemble.runners, 1)
            for name, width in runner.model.extractor.mt_columns.items()
        }
        ends = accumulate(widths.values())
        return {
            name: slice(end - width, end) for (name, width), end in zip(widths.items(), ends, strict=True)
        }

    def thresholds_for(self, langs: str) -> Thresholds:
        """A model of several pairs has thresholds for each. ``thresholds`` serves the rest."""
        return self.ensemble.thresholds_for(self.reading(langs, True).pair)

    def choose_outputs(self, wanted: Sequence[str] | None) -> list[str]:
        wanted = [wanted] if isinstance(wanted, str) else wanted or self.outputs
        for name in wanted:
            if name not in self.outputs:
                raise MissingOutputError(f"the model has no output {name!r}, only {', '.join(self.outputs)}")
        return [name for name in self.outputs if name in wanted]

    def reading(self, langs: str | None, tokenized: bool) -> Reading:
        return Reading(self.ensemble.runners, langs, tokenized, self._segmenters)

    def reranker(self, langs: str | None, tokenized: bool, by: str | None) -> Reranker:
        return Reranker(self.ensemble, self.reading(langs, tokenized), by)

    def score_rows(
        self,
        rows: Iterable[Row],
        langs: str | None,
        tokenized: bool,
        outputs: Sequence[str] | None,
        names: Sequence[str] = NAMES,
        lines: range = ALL_LINES,
    ) -> Iterator[tuple[Row, Estimate]]:
        """These ``lines`` of the rows, with their estimates. A row starts with a source and its translation.

        ``names`` are what an error calls the two sides.
        """
        outputs, reading = self.choose_outputs(outputs), self.reading(langs, tokenized)
        thresholds = self.ensemble.thresholds_for(reading.pair)

        def scored(chunk: list[Row], own: slice) -> Iterator[tuple[Row, Estimate]]:
            words = reading.words(chunk)
            found = list(zip(chunk, words, self.ensemble.votes(words, outputs), strict=True))
            return ((line[0], self._estimate(*line, thresholds)) for line in found[own])

        chunks = chunks_with(lines, _chunks(rows, reading, names))
        return (line for _, chunk, own in chunks for line in scored(chunk, own))

    def _estimate(self, row: Row, words: Words, votes: Votes, thresholds: Thresholds) -> Estimate:
        result: dict[str, Any] = {}
        spreads = {}
        for name, values in votes.items():
            value, spread = self.ensemble.combine(name, values)
            if spread is not None:
                spreads[name] = spread
            if name in SCORES:
                result[name] = value
                continue
            threshold, side = thresholds[name], int(name == "mt")
            tags = ["BAD" if p_bad >= threshold else "OK" for p_bad in value]
            if name == "gaps":
                result[name] = Tags(tags, value)
            else:
                result[name] = WordTags(tags, value, words[side], word_offsets(row[side], words[side]))
        return Estimate(result, words, spreads)


def _chunks(rows: Iterable[Row], reading: Reading, names: Sequence[str]) -> Iterator[list[Row]]:
    return in_text_chunks(reading.checked(rows, names), lambda row: row)
