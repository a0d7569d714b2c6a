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
from fairseq_qe.text.normalisation import composed
from fairseq_qe.text.scripts import script_of_language

METRICS = {"bleu": "BLEU", "chrf": "chrF"}
_CHOICES = ("first", "chosen", "oracle")


class Metric:
    """BLEU or chrF, in a form that can be summed over any choice of lines.

    Args:
        tokenizer: BLEU's. By default it is one that suits the language's script.
    """

    def __init__(self, name: str, language: str, tokenizer: str | None = None) -> None:
        self.name = name
        self._metric: BLEU | CHRF = CHRF()
        if name == "bleu":
            try:
                self._metric = BLEU(tokenize=tokenizer or _bleu_tokenizer(language), effective_order=True)
            except (RuntimeError, ImportError) as error:
                cause = " ".join(str(error).split())
                raise InputError(f"sacreBLEU: {cause}; or choose another --bleu-tokenizer") from None

    def statistics(self, texts: Sequence[str], references: Sequence[str]) -> Array:
        """The counts of each translation of one source: (texts, counts)."""
        texts, references = list(map(composed, texts)), list(map(composed, references))
        if isinstance(self._metric, BLEU):
            found = [self._metric.sentence_score(text, references) for text in texts]
            return np.array([[x.sys_len, x.ref_len, *x.counts, *x.totals] for x in found], np.float64)
        # sacreBLEU has no public way to get chrF's counts, or a score from them.
        self._metric._ref_cache = self._metric._cache_references([[line] for line in references]) * len(texts)
        return np.array(self._metric._extract_corpus_statistics(texts, None), np.float64)

    def score(self, sums: Array, is_sentence: bool = False) -> float:
        """The score of a corpus from its summed counts, or of one sentence from its own."""
        if not isinstance(self._metric, BLEU):
            return float(self._metric._compute_score_from_stats(sums.tolist()).score)
        length, reference_length, *counts = map(int, sums)
        correct, total = counts[: len(counts) // 2], counts[len(counts) // 2 :]
        return BLEU.compute_bleu(
            correct, total, length, reference_length, "exp", effective_order=is_sentence
        ).score

    def best(self, statistics: Array) -> int:
        """The row with the best score as a sentence."""
        return int(np.argmax([self.score(row, is_sentence=True) for row in statistics]))

    @property
    def signature(self) -> str:
        """sacreBLEU's description of the corpus score."""
        signature = self._metric.get_signature()
        if isinstance(self._metric, BLEU):
            signature.update("eff", "no")
        return str(signature)


def _bleu_tokenizer(language: str) -> str:
    script = script_of_language(language)
    if script in ("Han", "Hangul"):
        return {"ja": "ja-mecab", "ko": "ko-mecab"}.get(base_language(language), "zh")
    # These have no spaces between words, and sacreBLEU has no tokeniser for them.
    return "char" if script in ("Tibetan", "Thai", "Lao", "Khmer", "Myanmar") else "13a"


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
