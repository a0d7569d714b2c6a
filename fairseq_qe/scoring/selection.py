"""Which lines of a corpus to keep."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairseq_qe.checks.rules import BLANK, LANGUAGE
from fairseq_qe.formats.estimate import Estimate
from fairseq_qe.formats.segment import Segment
from fairseq_qe.io.chunks import in_text_chunks
from fairseq_qe.outputs import OUTPUTS
from fairseq_qe.scoring.cascade import is_near_threshold, near_cut
from fairseq_qe.text.languages import LanguagePair

_WORST = -1e30

# A cascade's main model: from some segments to their merits.
SecondOpinion = Callable[[Sequence[Segment]], list[float]]


class JudgedLine(NamedTuple):
    """It is plain data, and comes back from a progress file as a list.

    Attributes:
        content: What to write of the line.
        texts_and_pair: In a cascade, its source, its translation and the name of any languages of its own.
    """

    merit: float
    is_other_language: bool
    content: Any
    texts_and_pair: tuple[str, str, str | None] | None

    def segment(self) -> Segment:
        assert self.texts_and_pair
        source, translation, pair = self.texts_and_pair
        return Segment(source, translation, langs=LanguagePair.from_name(pair) if pair else None)


Decisions = Iterator[list[tuple[JudgedLine, bool]]]


def merit(estimate: Estimate, by: str, blank_is_worst: bool) -> float:
    """How much a line deserves to be kept: its score, signed so that higher is better.

    A line in another language has minus infinity.
    """
    if estimate.has_finding(LANGUAGE):
        return -math.inf
    if blank_is_worst and estimate.has_finding(BLANK):
        return _WORST
    return OUTPUTS[by].goodness(estimate.scores[by])


def reaches(line_merit: float, by: str, threshold: float) -> bool:
    """Whether a line is as good as the threshold, when its score is rounded as ``score`` prints it."""
    return round(line_merit, 6) >= OUTPUTS[by].goodness(threshold)


def best_share(merits: Iterable[float], share: float) -> NDArray[np.bool_]:
    """For each line, whether it is among that share with the most merit. Of equal lines, the earlier are.

    A line in another language never is, so fewer may be kept.
    """
    values = np.fromiter(merits, np.float32)
    keep = np.zeros(len(values), bool)
    keep[np.argsort(-values, kind="stable")[: int(share * len(values) + 0.5)]] = True
    return keep & np.isfinite(values)


def decide_by_threshold(
    chunks: Iterable[Iterable[JudgedLine]], by: str, threshold: float, second: SecondOpinion | None
) -> Decisions:
    """Yield each chunk's lines, and whether to keep them."""
    for chunk in chunks:
        lines = list(map(JudgedLine._make, chunk))
        merits = dict(enumerate(line.merit for line in lines))
        if second:
            close = [index for index in merits if is_near_threshold(merits[index], by, threshold)]
            merits |= zip(close, second([lines[index].segment() for index in close]), strict=True)
        yield [(line, reaches(merits[index], by, threshold)) for index, line in enumerate(lines)]


def decide_by_share(
    chunks: Iterable[Iterable[JudgedLine]], share: float, second: SecondOpinion | None
) -> Decisions:
    """Yield each chunk's lines, and whether to keep them. The chunks are read several times."""

    def lines() -> Iterator[JudgedLine]:
        return map(JudgedLine._make, chain.from_iterable(chunks))

    merits = np.fromiter((line.merit for line in lines()), np.float32)
    is_kept = best_share(merits, share)
    if second and 0 < is_kept.sum() < len(merits):
        is_close = near_cut(merits, is_kept)
        close = (line.segment() for line in compress(lines(), is_close))
        better = chain.from_iterable(map(second, in_text_chunks(close, lambda segment: segment.texts)))
        is_kept[is_close] = best_share(better, is_kept[is_close].mean())
    decisions = iter(is_kept.tolist())
    for chunk in chunks:
        yield [(JudgedLine._make(line), next(decisions)) for line in chunk]
