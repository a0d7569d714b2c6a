"""Candidate translations and their references to a data set for a reranker."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from sacrebleu.metrics import CHRF

from fairseq_qe.checks.subword_markers import untokenized
from fairseq_qe.formats.candidates import Candidates
from fairseq_qe.formats.wmt_layout import format_tags
from fairseq_qe.io.workers import Workers, in_chunks
from fairseq_qe.labels.post_edits import MAX_WORDS, edit_tags, hter
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.segmenters import load_segmenter

SUFFIXES = ("src", "mt", "pe", "hter", "tags")
_SOURCES_AT_ONCE = 50
_CHRF = CHRF(char_order=4, beta=1)

# One source's lines, each with a cell for each of SUFFIXES.
Lines = list[tuple[str, ...]]


def chrf_error(words: Sequence[str], reference: Sequence[str]) -> float:
    """One minus the F1 of character n-grams, up to four. Unlike TER, it has no liking for short lines."""
    return 1 - _CHRF.sentence_score(" ".join(words), [" ".join(reference)]).score / 100


ERRORS: dict[str, Callable[[Sequence[str], Sequence[str]], float]] = {"ter": hter, "chrf": chrf_error}


@dataclass
class Labeller:
    """Labels each distinct candidate against the nearest reference, by one of ``ERRORS``."""

    langs: LanguagePair
    segmenters: Sequence[str]
    error: str

    def label(self, groups: Iterable[Candidates], copies: float, workers: Workers) -> Iterator[Lines]:
        """An evenly spaced share ``copies`` of the sources also get themselves as a candidate."""
        with_copies = (
            group._replace(texts=[*group.texts, group.source])
            if int((i + 1) * copies) > int(i * copies)
            else group
            for i, group in enumerate(groups)
        )
        return chain.from_iterable(workers.map(self._label_chunk, in_chunks(with_copies, _SOURCES_AT_ONCE)))

    def _label_chunk(self, groups: Sequence[Candidates]) -> list[Lines]:
        return [list(self._lines(group)) for group in groups]

    def _lines(self, group: Candidates) -> Iterator[tuple[str, ...]]:
        """None if the source or its references are empty. Text that is too long to align is left out."""
        source = " ".join(self._cut(0, group.source))
        references = [words for text in group.references if 0 < len(words := self._cut(1, text)) <= MAX_WORDS]
        for words in (
            dict.fromkeys(self._cut(1, text) for text in group.texts) if source and references else ()
        ):
            if len(words) <= MAX_WORDS:
                error, nearest = min(
                    (ERRORS[self.error](words, reference), reference) for reference in references
                )
                yield (
                    source,
                    " ".join(words),
                    " ".join(nearest),
                    f"{error:.6f}",
                    format_tags(*edit_tags(words, nearest)),
                )

    def _cut(self, side: int, text: str) -> tuple[str, ...]:
        name = self.segmenters[side]
        return tuple(load_segmenter(name, self.langs[side])(untokenized(text, name)))
