"""Choosing among a source's translations: for the hook, ``fairseq-qe rerank`` and Python alike."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from fairseq_qe.checks.subword_markers import untokenized
from fairseq_qe.errors import InputError
from fairseq_qe.formats.candidates import Candidates, checked_head
from fairseq_qe.scoring.ensemble import Ensemble
from fairseq_qe.scoring.pipeline import Reading, in_text_chunks
from fairseq_qe.scoring.rerank.features import Mix, best_first

# A candidate's QE score, and its spread in an ensemble.
Judgement = tuple[float, float | None]


@dataclass(frozen=True)
class Ranking:
    """All lists but ``order`` follow the candidates as they were given.

    Attributes:
        order: The candidates' indices, best first.
        by: The name of the QE score.
        spreads: The standard deviation of an ensemble's QE scores.
        scores: What the order is by: the tuned mix, or the QE score with its sign such that higher is better.
    """

    candidates: Candidates
    order: list[int]
    by: str
    qe_scores: list[float]
    spreads: list[float | None]
    scores: list[float]

    @property
    def best(self) -> str:
        return self.candidates.texts[self.order[0]]

    def to_json(self, line: int) -> str:
        """One line of ``--qe-out``."""
        columns = {
            "rank": range(1, len(self.order) + 1),
            "text": self.candidates.texts,
            self.by: self.qe_scores,
            "spread": self.spreads,
            "model_score": self.candidates.model_scores,
            "score": self.scores,
        }
        rows = [
            {name: column[i] for name, column in columns.items() if column and column[i] is not None}
            for i in self.order
        ]
        return json.dumps(
            {"id": line, "source": self.candidates.source, "candidates": rows}, ensure_ascii=False
        )


class Reranker:
    def __init__(self, ensemble: Ensemble, reading: Reading, by: str | None) -> None:
        self.ensemble, self.reading = ensemble, reading
        if by and ensemble.mix and by != ensemble.mix.by:
            raise InputError(f"{ensemble.files[0]}: was tuned to rerank by {ensemble.mix.by}, not {by}")
        by = ensemble.score_name(ensemble.mix.by if ensemble.mix else by)
        self.mix = ensemble.mix or Mix(by)

    def checked(self, groups: Iterable[Candidates], names: Sequence[str]) -> Iterator[Candidates]:
        """Check the first lines now, and return all of them. ``names`` are the two sides' in an error."""
        return checked_head(groups, names, lambda rows: self.reading.checked(rows, names))

    def rank(self, groups: Iterable[Candidates]) -> Iterator[Ranking]:
        for group, judged in self.judge(groups):
            if self.mix.model_score and not group.model_scores:
                raise InputError(
                    f"{self.ensemble.files[0]}: its mix needs the translation model's scores; "
                    "give a fairseq-generate log, or tune on candidates without them"
                )
            qe_scores, spreads = map(list, zip(*judged, strict=True))
            scores = self.mix.scores(group, qe_scores)
            yield Ranking(group, best_first(group, scores), self.mix.by, qe_scores, spreads, scores.tolist())

    def judge(self, groups: Iterable[Candidates]) -> Iterator[tuple[Candidates, list[Judgement]]]:
        for chunk in in_text_chunks(groups, lambda group: (group.source, *group.texts)):
            judged = iter(self._judge(chunk))
            yield from ((group, list(islice(judged, len(group.texts)))) for group in chunk)

    def _judge(self, groups: Sequence[Candidates]) -> list[Judgement]:
        reading, by, lines = self.reading, self.mix.by, []
        src_segmenter, mt_segmenter = reading.segmenter_names
        for group in groups:
            source = reading.src(untokenized(group.source, src_segmenter))
            lines += [(source, reading.mt(untokenized(text, mt_segmenter))) for text in group.texts]
        return [self.ensemble.combine(by, votes[by]) for votes in self.ensemble.votes(lines, [by])]
