"""Putting given numbers of edits into a line, at random places."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from random import Random

from fairseq_qe.labels.post_edits import align, comparable
from fairseq_qe.labels.ter import Edits
from fairseq_qe.pseudo.text import Line, Word

# Real errors come in runs. This is the chance that one goes on to the next word.
_RUN_ON = 0.55
_LONGEST_MOVE = 8


@dataclass
class Stretch:
    """Words of a translation, and those that its post-edit has in their place."""

    mt: list[Word]
    pe: list[Word]
    right: bool = False

    @property
    def edits(self) -> Edits:
        surplus = len(self.mt) - len(self.pe)
        wrong = 0 if self.right else min(len(self.mt), len(self.pe))
        return Edits(max(surplus, 0), max(-surplus, 0), wrong, 0)


def stretches(mt: Line, pe: Line) -> list[Stretch]:
    """A translation as stretches that are right and wrong in turn."""
    if mt is pe:
        return [Stretch(list(pe.words), list(pe.words), right=True)]
    ours, theirs = comparable(mt.texts), comparable(pe.texts)

    def is_right(pair: tuple[int | None, int | None]) -> bool:
        return pair[0] is not None and pair[1] is not None and ours[pair[0]] == theirs[pair[1]]

    found = []
    for right, run in groupby(align(mt.texts, pe.texts), is_right):
        sides = zip((mt, pe), zip(*run, strict=True), strict=True)
        mt_words, pe_words = ([line.words[i] for i in places if i is not None] for line, places in sides)
        found.append(Stretch(mt_words, pe_words, right))
    return found


def keep_errors(line: Sequence[Stretch], most: Edits, random: Random) -> list[Stretch]:
    """Keep wrong stretches, at random, while their edits stay within ``most``. Post-edit the others."""
    kept, left = list(line), list(most)
    for place in random.sample(range(len(line)), len(line)):
        after = [have - used for have, used in zip(left, line[place].edits, strict=True)]
        if min(after) >= 0:
            left = after
        else:
            kept[place] = Stretch(line[place].pe, line[place].pe, right=True)
    return kept


def add_edits(line: Sequence[Stretch], edits: Edits, random: Random) -> list[Word]:
    """The translation with more edits, made to its right words. TER may count them otherwise."""
    cells = [
        cell
        for stretch in line
        for cell in (
            [_Cell([word], free=True) for word in stretch.mt]
            if stretch.right
            else [_Cell(list(stretch.mt), surplus=len(stretch.mt) - len(stretch.pe))]
        )
    ]
    for cell in _runs(cells, edits.substitutions, random):
        cell.words = [word._replace(change="replace") for word in cell.words]
    for cell in _runs(cells, edits.deletions, random):
        cell.words, cell.surplus = [], -1
    known = [word.text for stretch in line for word in stretch.pe]
    for _ in range(edits.insertions if known else 0):
        cell = random.choices(cells, _insertion_weights(cells))[0]
        cell.words.insert(random.randint(0, len(cell.words)), Word(random.choice(known), change="insert"))
        cell.surplus += 1
    for _ in range(edits.shifts):
        _move(cells, random)
    return [word for cell in cells for word in cell.words]


@dataclass
class _Cell:
    """What stands for a stretch of the post-edit. It is ``free`` if it is one right word, not yet edited."""

    words: list[Word]
    free: bool = False
    surplus: int = 0


def _runs(cells: list[_Cell], count: int, random: Random) -> list[_Cell]:
    """Take ``count`` free cells, in runs."""
    taken: list[_Cell] = []
    while len(taken) < count and (free := [i for i, cell in enumerate(cells) if cell.free]):
        place = random.choice(free)
        while place < len(cells) and cells[place].free and len(taken) < count:
            cells[place].free = False
            taken.append(cells[place])
            place = place + 1 if random.random() < _RUN_ON else len(cells)
    return taken


def _insertion_weights(cells: Sequence[_Cell]) -> list[float]:
    """TER reads an insertion near a deletion as a substitution, so count the right words between them."""
    distances = [8] * len(cells)
    for order in (range(len(cells)), range(len(cells) - 1, -1, -1)):
        distance = 8
        for place in order:
            distance = 0 if cells[place].surplus < 0 else distance + cells[place].free
            distances[place] = min(distances[place], distance)
    return [
        (0.01 + distance**2) * (1 if cell.free else 3)
        for cell, distance in zip(cells, distances, strict=True)
    ]


def _move(cells: list[_Cell], random: Random) -> None:
    """Move a right word past others."""
    free = [place for place, cell in enumerate(cells) if cell.free]
    if len(cells) > 1 and free:
        start = random.choice(free)
        ends = range(max(start - _LONGEST_MOVE, 0), min(start + _LONGEST_MOVE + 1, len(cells)))
        cells[start].free = False
        cells.insert(random.choice([end for end in ends if end != start]), cells.pop(start))
