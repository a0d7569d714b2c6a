"""Several translations of each source."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

# fairseq can give a hypothesis the score minus infinity, which no weight of zero would cancel.
_LOWEST_SCORE = -1e4


class Candidates(NamedTuple):
    """A source and its candidate translations.

    Attributes:
        model_scores: The translation model's score of each text, where they are known.
        log_probs: What predictors have said of each text, by the name of the reranking feature.
    """

    source: str
    texts: list[str]
    model_scores: list[float] | None = None
    references: Sequence[str] = ()
    log_probs: Mapping[str, list[float]] | None = None


def finite_score(score: float) -> float:
    return score if score > _LOWEST_SCORE else _LOWEST_SCORE
