"""Making a reranker's data set from candidate translations and their references."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from sacrebleu.metrics import CHRF

from fairseq_qe.formats.candidates import Candidates
from fairseq_qe.io.chunks import in_chunks
from fairseq_qe.io.workers import Workers
from fairseq_qe.labels.post_edits import MAX_WORDS, hter, label_cells
from fairseq_qe.text.detokenising import untokenized
from fairseq_qe.text.normalisation import composed
from fairseq_qe.text.segmenters import Segmenter

_SOURCES_AT_ONCE = 50
_CHRF = CHRF(char_order=4, beta=1)

# A row for each of one source's candidates, with a cell for each file of the data set.
LabelledCandidates = list[list[str]]


def chrf_error(words: Sequence[str], reference: Sequence[str]) -> float:
    """One minus the F1 of character n-grams, up to four. Unlike TER, it has no liking for short lines."""
    return 1 - _CHRF.sentence_score(" ".join(words), [" ".join(reference)]).score / 100


ERRORS: dict[str, Callable[[Sequence[str], Sequence[str]], float]] = {"ter": hter, "chrf": chrf_error}


@dataclass
class Labeller:
    """Labels each distinct candidate against the nearest reference, by one of ``ERRORS``."""

    segmenters: Sequence[Segmenter]
    error: str

    def label(
        self, groups: Iterable[Candidates], copies: float, workers: Workers
    ) -> Iterator[LabelledCandidates]:
        """Yield each source's rows.

        An evenly spaced share ``copies`` of them also get their source as one.
        """
        chunks = in_chunks(_with_copies(groups, copies), _SOURCES_AT_ONCE)
        return chain.from_iterable(workers.map(self._label_chunk, chunks))

    def _label_chunk(self, groups: Sequence[Candidates]) -> list[LabelledCandidates]:
        return list(map(self._label_group, groups))

    def _label_group(self, group: Candidates) -> LabelledCandidates:
        """There are no rows if the source or its references are empty, nor for text too long to align."""
        source = " ".join(self._words(0, group.source))
        references = [self._words(1, text) for text in group.references]
        references = [words for words in references if 0 < len(words) <= MAX_WORDS]
        if not source or not references:
            return []
        rows = []
        for words in dict.fromkeys(self._words(1, text) for text in group.texts):
            if len(words) <= MAX_WORDS:
                error, nearest = min((ERRORS[self.error](words, other), other) for other in references)
                rows.append([source, " ".join(words), " ".join(nearest), *label_cells(words, nearest, error)])
        return rows

    def _words(self, side: int, text: str) -> tuple[str, ...]:
        segmenter = self.segmenters[side]
        return tuple(segmenter(untokenized(composed(text), segmenter.name)))


def _with_copies(groups: Iterable[Candidates], share: float) -> Iterator[Candidates]:
    for index, group in enumerate(groups):
        is_due = int((index + 1) * share) > int(index * share)
        yield group._replace(texts=[*group.texts, group.source]) if is_due else group
