"""The steps that run in worker processes, each on a chunk of lines. None needs torch."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from fairseq_qe.labels.post_edits import MAX_WORDS, check_words, count_edits, label_cells
from fairseq_qe.labels.ter import Edits
from fairseq_qe.pseudo.imitation import imitate
from fairseq_qe.pseudo.severe import add_severe_error
from fairseq_qe.pseudo.text import Draft, SpacedLine
from fairseq_qe.text.segmenters import Segmenter

# The number of a line in the input, and its source, its post-edit and, if there is one, its translation.
InputRow = tuple[int, Sequence[str]]


@dataclass
class RowReader:
    """Segments the input's rows into words.

    Attributes:
        names: What an error calls the file of each column.
        segmenters: The source's and the target's word segmenter.
    """

    names: Sequence[str]
    segmenters: Sequence[Segmenter]

    def line(self, row: InputRow, column: int) -> SpacedLine:
        """Return one column of a row as words. Column 0 is the source."""
        number, texts = row
        text = texts[column]
        if column == 0:
            words = self.segmenters[0](text)
        else:
            words = self.segmenters[1](text)
            check_words(words, self.names[column], number)
        return SpacedLine.parse(text, words)

    def check_lengths(self, row: InputRow) -> None:
        """Refuse a row whose post-edit or translation has too many words. Short texts need no segmenting."""
        _, texts = row
        for column in range(1, len(texts)):
            if len(texts[column]) > MAX_WORDS:
                self.line(row, column)

    def draft(self, row: InputRow) -> Draft:
        """Return a row as a draft. Without a translation of its own, it starts from the post-edit."""
        _, texts = row
        src = self.line(row, 0)
        pe = self.line(row, 1)
        mt = self.line(row, 2) if len(texts) > 2 else pe
        return Draft(src, mt, pe)

    def count_words(self, rows: Sequence[InputRow]) -> Counter[str]:
        """Count the words of the rows' post-edits and translations."""
        counts: Counter[str] = Counter()
        for row in rows:
            _, texts = row
            for column in range(1, len(texts)):
                counts.update(self.line(row, column).texts)
        return counts


class Chunk(NamedTuple):
    """The rows that a worker plans together.

    Attributes:
        real_lines: A real line to imitate for each row, by rising HTER. The paper's mode has none.
    """

    seed: str
    rows: Sequence[InputRow]
    real_lines: Sequence[tuple[Edits, int]]


@dataclass
class Planner:
    """Turns a chunk into drafts: some get a severe error, and the others imitate real lines.

    Attributes:
        edit_shares: The share of each kind of edit in the real set.
    """

    reader: RowReader
    edit_shares: Sequence[float]
    severe_share: float
    severe_kinds: Sequence[str]

    def __call__(self, chunk: Chunk) -> list[Draft]:
        random = Random(chunk.seed)
        originals = [self.reader.draft(row) for row in chunk.rows]
        drafts = list(originals)
        for index, draft in enumerate(originals):
            if random.random() < self.severe_share:
                drafts[index] = add_severe_error(draft, originals, self.severe_kinds, random)
        indices = [index for index, draft in enumerate(drafts) if draft.pe.words and not draft.is_severe]
        if chunk.real_lines and indices:
            step = len(chunk.real_lines) / len(indices)
            real_lines = [
                chunk.real_lines[int((rank + random.random()) * step)] for rank in range(len(indices))
            ]
            planned = imitate([drafts[index] for index in indices], real_lines, self.edit_shares, random)
            for index, draft in zip(indices, planned, strict=True):
                drafts[index] = draft
        return drafts


class PseudoLine(NamedTuple):
    """A finished line with its labels. ``cells`` has the text to write to each file of the data set."""

    cells: Sequence[str]
    edits: Edits
    pe_length: int
    is_severe: bool


def label_drafts(drafts: Sequence[Draft]) -> list[PseudoLine]:
    """Label each finished draft by comparing its translation with its post-edit."""
    results = []
    for draft in drafts:
        mt, pe = draft.mt.texts, draft.pe.texts
        edits = count_edits(mt, pe)
        cells = [str(draft.src), str(draft.mt), str(draft.pe), *label_cells(mt, pe, edits.hter(len(pe)))]
        results.append(PseudoLine(cells, edits, len(pe), draft.is_severe))
    return results


def measure_real_lines(pairs: Sequence[Sequence[list[str]]]) -> list[tuple[Edits, int, list[str]]]:
    """Return each real line's edits, its post-edit's length, and its translation."""
    return [(count_edits(mt, pe), len(pe), mt) for mt, pe in pairs]
