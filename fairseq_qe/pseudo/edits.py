"""Putting given numbers of edits into a line, at random positions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from random import Random

from fairseq_qe.labels.post_edits import align, comparable
from fairseq_qe.labels.ter import Edits
from fairseq_qe.pseudo.text import SpacedLine, SpacedWord

# Real errors come in runs. This is the chance that one goes on to the next word.
_RUN_CONTINUES = 0.55
_LONGEST_MOVE = 8
# A deletion that is more than this many right words away does not affect where an insertion goes.
_FAR_FROM_DELETION = 8


@dataclass
class Stretch:
    """Consecutive words of a translation, and the words that its post-edit has instead of them."""

    mt: list[SpacedWord]
    pe: list[SpacedWord]
    is_right: bool = False

    @property
    def edits(self) -> Edits:
        surplus = len(self.mt) - len(self.pe)
        substitutions = 0 if self.is_right else min(len(self.mt), len(self.pe))
        return Edits(
            insertions=max(surplus, 0), deletions=max(-surplus, 0), substitutions=substitutions, shifts=0
        )


def split_into_stretches(mt: SpacedLine, pe: SpacedLine) -> list[Stretch]:
    """Split a translation and its post-edit into stretches that are right and wrong in turn."""
    if mt is pe:
        return [Stretch(list(pe.words), list(pe.words), is_right=True)]
    mt_keys = comparable(mt.texts)
    pe_keys = comparable(pe.texts)

    def is_match(link: tuple[int | None, int | None]) -> bool:
        mt_index, pe_index = link
        return mt_index is not None and pe_index is not None and mt_keys[mt_index] == pe_keys[pe_index]

    stretches = []
    for is_right, run in groupby(align(mt.texts, pe.texts), is_match):
        links = list(run)
        mt_words = [mt.words[index] for index, _ in links if index is not None]
        pe_words = [pe.words[index] for _, index in links if index is not None]
        stretches.append(Stretch(mt_words, pe_words, is_right))
    return stretches


def keep_errors(line: Sequence[Stretch], allowance: Edits, random: Random) -> list[Stretch]:
    """Keep wrong stretches, at random, while their edits stay within ``allowance``. Post-edit the others."""
    kept = list(line)
    remaining = list(allowance)
    for index in random.sample(range(len(line)), len(line)):
        stretch = line[index]
        remaining_if_kept = [left - used for left, used in zip(remaining, stretch.edits, strict=True)]
        if min(remaining_if_kept) >= 0:
            remaining = remaining_if_kept
        else:
            kept[index] = Stretch(stretch.pe, stretch.pe, is_right=True)
    return kept


def add_edits(line: Sequence[Stretch], edits: Edits, random: Random) -> list[SpacedWord]:
    """Return the translation with these edits made to its right words. TER may count them otherwise."""
    slots = _make_slots(line)
    for slot in _take_runs(slots, edits.substitutions, random):
        slot.words = [word._replace(change="replace") for word in slot.words]
    for slot in _take_runs(slots, edits.deletions, random):
        slot.words = []
        slot.surplus = -1
    pe_texts = [word.text for stretch in line for word in stretch.pe]
    if pe_texts:
        for _ in range(edits.insertions):
            _insert_word(slots, pe_texts, random)
    for _ in range(edits.shifts):
        _move_word(slots, random)
    return [word for slot in slots for word in slot.words]


@dataclass
class _Slot:
    """The words of the translation that stand for one right word, or for one wrong stretch.

    Attributes:
        is_free: Whether it is a right word that has not been edited yet.
        surplus: How many more words it has than the post-edit has there. Below 0, it holds a deletion.
    """

    words: list[SpacedWord]
    is_free: bool = False
    surplus: int = 0


def _make_slots(line: Sequence[Stretch]) -> list[_Slot]:
    slots = []
    for stretch in line:
        if stretch.is_right:
            slots += [_Slot([word], is_free=True) for word in stretch.mt]
        else:
            slots.append(_Slot(list(stretch.mt), surplus=len(stretch.mt) - len(stretch.pe)))
    return slots


def _free_indices(slots: Sequence[_Slot]) -> list[int]:
    return [index for index, slot in enumerate(slots) if slot.is_free]


def _take_runs(slots: list[_Slot], count: int, random: Random) -> list[_Slot]:
    """Choose up to ``count`` free slots, in runs of neighbours, and mark them as no longer free."""
    taken: list[_Slot] = []
    while len(taken) < count:
        free = _free_indices(slots)
        if not free:
            break
        index = random.choice(free)
        while index < len(slots) and slots[index].is_free and len(taken) < count:
            slots[index].is_free = False
            taken.append(slots[index])
            if random.random() >= _RUN_CONTINUES:
                break
            index += 1
    return taken


def _insert_word(slots: list[_Slot], pe_texts: Sequence[str], random: Random) -> None:
    """Insert a word for the generator to choose. It takes the length of a random word of the post-edit."""
    (slot,) = random.choices(slots, _insertion_weights(slots))
    position = random.randint(0, len(slot.words))
    slot.words.insert(position, SpacedWord(random.choice(pe_texts), change="insert"))
    slot.surplus += 1


def _insertion_weights(slots: Sequence[_Slot]) -> list[float]:
    """Return how likely each slot is to get an insertion.

    TER reads an insertion near a deletion as a substitution, so the weight grows with the number of right
    words between the slot and the nearest deletion.
    """
    distances = [_FAR_FROM_DELETION] * len(slots)
    for order in (range(len(slots)), reversed(range(len(slots)))):
        distance = _FAR_FROM_DELETION
        for index in order:
            if slots[index].surplus < 0:
                distance = 0
            elif slots[index].is_free:
                distance += 1
            distances[index] = min(distances[index], distance)
    return [
        (0.01 + distance**2) * (1 if slot.is_free else 3)
        for slot, distance in zip(slots, distances, strict=True)
    ]


def _move_word(slots: list[_Slot], random: Random) -> None:
    """Move a right word past others."""
    free = _free_indices(slots)
    if len(slots) < 2 or not free:
        return
    origin = random.choice(free)
    nearby = range(max(origin - _LONGEST_MOVE, 0), min(origin + _LONGEST_MOVE + 1, len(slots)))
    destination = random.choice([index for index in nearby if index != origin])
    slot = slots.pop(origin)
    slot.is_free = False
    slots.insert(destination, slot)
