"""The steps that run in worker processes, each on a chunk of lines. None needs torch."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from fairseq_qe.labels.post_edits import MAX_WORDS, check_words, count_edits, label_cells
from fairseq_qe.labels.ter import Edits
from fairseq_qe.pseudo.gross import spoil
from fairseq_qe.pseudo.imitation import imitate
from fairseq_qe.pseudo.text import Draft, Line
from fairseq_qe.text.segmenters import Segmenter

# The number of a line in the input, and its source, its post-edit and, if there is one, its translation.
InputRow = tuple[int, Sequence[str]]


@dataclass
class RowReader:
    """Cuts rows into words. ``segmenters`` are the source's and the target's."""

    names: Sequence[str]
    segmenters: Sequence[Segmenter]

    def line(self, row: InputRow, column: int) -> Line:
        number, text = row[0], row[1][column]
        words = self.segmenters[min(column, 1)](text)
        if column:
            check_words(words, self.names[column], number)
        return Line.parse(text, words)

    def check(self, row: InputRow) -> None:
        for column, text in enumerate(row[1]):
            if column and len(text) > MAX_WORDS:
                self.line(row, column)

    def draft(self, row: InputRow) -> Draft:
        src, pe, *mt = (self.line(row, column) for column in range(len(row[1])))
        return Draft(src, mt[0] if mt else pe, pe)

    def count_words(self, rows: Sequence[InputRow]) -> Counter[str]:
        lines = (self.line(row, column) for row in rows for column in range(1, len(row[1])))
        return Counter(word.text for line in lines for word in line.words)


class Chunk(NamedTuple):
    """``models`` has a real line to imitate for each row, by rising HTER; none in the paper's mode."""

    seed: str
    rows: Sequence[InputRow]
    models: Sequence[tuple[Edits, int]]


@dataclass
class Planner:
    reader: RowReader
    shares: Sequence[float]
    gross: float
    gross_kinds: Sequence[str]

    def __call__(self, chunk: Chunk) -> list[Draft]:
        random, clean = Random(chunk.seed), list(map(self.reader.draft, chunk.rows))
        drafts = [
            spoil(d, clean, self.gross_kinds, random) if random.random() < self.gross else d for d in clean
        ]
        places = [i for i, draft in enumerate(drafts) if draft.pe.words and not draft.gross]
        if chunk.models and places:
            step = len(chunk.models) / len(places)
            models = [chunk.models[int((rank + random.random()) * step)] for rank in range(len(places))]
            planned = imitate([drafts[i] for i in places], models, self.shares, random)
            for place, draft in zip(places, planned, strict=True):
                drafts[place] = draft
        return drafts


class PseudoLine(NamedTuple):
    """``cells`` has a line for each file of the data set."""

    cells: Sequence[str]
    edits: Edits
    words: int
    gross: bool


def label(drafts: Sequence[Draft]) -> list[PseudoLine]:
    results = []
    for draft in drafts:
        mt, pe = draft.mt.texts, draft.pe.texts
        edits = count_edits(mt, pe)
        labels = label_cells(mt, pe, edits.hter(len(pe)))
        results.append(PseudoLine([*map(str, draft[:3]), *labels], edits, len(pe), draft.gross))
    return results


def measure(pairs: Sequence[Sequence[list[str]]]) -> list[tuple[Edits, int, list[str]]]:
    """Each real line's edits, its post-edit's length, and its translation."""
    return [(count_edits(mt, pe), len(pe), mt) for mt, pe in pairs]
