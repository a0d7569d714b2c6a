"""BLEU and chrF of choices among candidates, from sacreBLEU's statistics, which add up over lines."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.metrics import Array
from fairseq_qe.evaluation.significance import gain, resampled_sums
from fairseq_qe.text.languages import base_language

METRICS = {"bleu": "BLEU", "chrf": "chrF"}
_CHOICES = ("first", "chosen", "oracle")


class Metric:
    """``tokenizer`` is BLEU's. By default it is sacreBLEU's choice for the language."""

    def __init__(self, name: str, language: str, tokenizer: str | None = None) -> None:
        self.name = name
        options: dict[str, Any] = {"trg_lang": base_language(language), "tokenize": tokenizer, "force": True}
        try:
            self._corpus: Any = BLEU(**options) if name == "bleu" else CHRF()
            self._sentence: Any = BLEU(effective_order=True, **options) if name == "bleu" else self._corpus
        except (RuntimeError, ImportError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"sacreBLEU: {cause}; or choose another --bleu-tokenizer") from None

    def statistics(self, texts: Sequence[str], references: Sequence[str]) -> Array:
        """(texts, k), for translations of one source."""
        self._corpus._ref_cache = self._corpus._cache_references([[line] for line in references]) * len(texts)
        return np.array(self._corpus._extract_corpus_statistics(texts, None), np.float64)

    def score(self, sums: Array) -> float:
        return float(self._corpus._compute_score_from_stats(sums.tolist()).score)

    def best(self, statistics: Array) -> int:
        """The row with the best score as a sentence."""
        return int(
            np.argmax([self._sentence._compute_score_from_stats(row).score for row in statistics.tolist()])
        )

    @property
    def signature(self) -> str:
        return str(self._corpus.get_signature())


class Comparison:
    """Collects the first, the chosen and the best candidate of each line, by one metric."""

    def __init__(self, metric: Metric) -> None:
        self.metric, self._lines, self._rows = metric, 0, array("i")

    def add(self, texts: Sequence[str], references: Sequence[str], chosen: int) -> None:
        statistics = self.metric.statistics(texts, references)
        self._rows.extend(statistics[[0, chosen, self.metric.best(statistics)]].astype(int).flat)
        self._lines += 1

    def result(self) -> dict[str, Any]:
        """The three scores, and the chosen's gain over the first, with a two-sided paired bootstrap."""
        tables = np.array(self._rows).reshape(self._lines, len(_CHOICES), -1).swapaxes(0, 1)
        scores = dict(zip(_CHOICES, map(self.metric.score, tables.sum(axis=1)), strict=True))
        first, chosen = (
            np.array(list(map(self.metric.score, sums))) for sums in resampled_sums(list(tables[:2]))
        )
        difference = gain(scores["chosen"] - scores["first"], chosen - first)
        return scores | difference | {"signature": self.metric.signature}
