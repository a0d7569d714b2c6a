"""Translation edit rate (Snover et al., 2006): the edits and shifts that turn one line into another.

The search and its limits are those of tercom as sacreBLEU has them, so the totals are sacreBLEU's. This one
also tells the kinds of edit apart, and weighs all possible shifts at once, so that no line takes long.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_LONGEST_PHRASE, _FARTHEST_SHIFT = 10, 50
# The search ends once it has considered this many shifts in all.
_MOST_SHIFTS_TRIED = 1000
# An alignment stays within this many words of the table's diagonal.
_BAND = 25
_UNREACHABLE = 1 << 13

Costs = NDArray[np.int16]


class Edits(NamedTuple):
    """TER's edits, named as the translation's faults: an insertion is a word that the post-edit lacks."""

    insertions: int
    deletions: int
    substitutions: int
    shifts: int

    def hter(self, post_edit_words: int) -> float:
        return min(sum(self) / max(post_edit_words, 1), 1.0)


class _Alignment(NamedTuple):
    """The cheapest way to turn the translation into the reference without shifts.

    Attributes:
        mt_wrong: For each word of the translation, whether it is edited.
        reference_wrong: The same for the reference.
        mt_before: For each count of the reference's first words, how many of the translation's they cover.
    """

    edits: Edits
    mt_wrong: list[bool]
    reference_wrong: list[bool]
    mt_before: list[int]


class _Shift(NamedTuple):
    """Moves ``length`` words from ``start`` to just before the word at ``target``."""

    start: int
    length: int
    target: int

    def apply(self, words: list[int]) -> list[int]:
        end = self.start + self.length
        rest = words[: self.start] + words[end:]
        place = self.target - self.length if self.target > end else self.target
        return rest[:place] + words[self.start : end] + rest[place:]


def ter_edits(mt: Sequence[str], reference: Sequence[str]) -> Edits:
    """The edits of each kind. The shift that saves the most other edits is made, until none saves any."""
    if not mt or not reference:
        return Edits(len(mt), len(reference), 0, 0)
    numbers: dict[str, int] = {}
    words, wanted = ([numbers.setdefault(word, len(numbers)) for word in line] for line in (mt, reference))
    if words == wanted:
        return Edits(0, 0, 0, 0)
    table = _CostTables([words], wanted).table(0)
    shifts_made = shifts_tried = 0
    while True:
        alignment = _align(words, wanted, table)
        shifts = []
        for shifts_of_phrase in _possible_shifts(words, wanted, alignment):
            shifts += shifts_of_phrase
            if shifts_tried + len(shifts) >= _MOST_SHIFTS_TRIED:
                return alignment.edits._replace(shifts=shifts_made)
        shifts_tried += len(shifts)
        # Among equally good shifts, the longest wins, then the earliest, then that with the earliest target.
        shifts = sorted(set(shifts), key=lambda shift: (-shift.length, shift.start, shift.target))
        if not shifts:
            return alignment.edits._replace(shifts=shifts_made)
        tables = _CostTables([shift.apply(words) for shift in shifts], wanted)
        best = int(tables.distances.argmin())
        if tables.distances[best] >= sum(alignment.edits):
            return alignment.edits._replace(shifts=shifts_made)
        words, table, shifts_made = shifts[best].apply(words), tables.table(best), shifts_made + 1


def _possible_shifts(words: list[int], wanted: list[int], alignment: _Alignment) -> Iterator[list[_Shift]]:
    """For each phrase that both lines have and that is wrong in both, the shifts that bring it near its
    match.
    """
    places = defaultdict(list)
    for place, word in enumerate(wanted):
        places[word].append(place)
    for start, word in enumerate(words):
        for match in places[word]:
            if abs(match - start) > _FARTHEST_SHIFT:
                continue
            for length in range(1, min(_LONGEST_PHRASE, len(words) - start, len(wanted) - match) + 1):
                if words[start + length - 1] != wanted[match + length - 1]:
                    break
                is_wrong = any(alignment.mt_wrong[start : start + length])
                is_missing = any(alignment.reference_wrong[match : match + length])
                is_in_place = start < alignment.mt_before[match + 1] <= start + length
                if is_wrong and is_missing and not is_in_place:
                    targets = dict.fromkeys(alignment.mt_before[match : match + length + 1])
                    yield [_Shift(start, length, target) for target in targets]


class _CostTables:
    """The tables of edit distances between several equally long lines and one reference, filled together.

    Attributes:
        distances: Each line's distance from the reference.
    """

    def __init__(self, lines: list[list[int]], wanted: list[int]) -> None:
        words, reference = np.array(lines).T, np.array([-1, *wanted])[:, None]
        self._columns = columns = len(wanted) + 1
        slope = len(wanted) / len(words)
        band = math.ceil(slope / 2 + _BAND) if slope / 2 > _BAND else _BAND
        # A row holds each cost less its column's number. A missing word then adds nothing, and the cheapest
        # way to reach each column from its left is a running minimum. Column -1 makes room for a diagonal.
        row = np.zeros((columns + 1, len(lines)), np.int16)
        row[0] = _UNREACHABLE
        self._rows: list[tuple[int, Costs]] = [(0, row[1:].copy())]
        for count, word in enumerate(words, 1):
            diagonal = math.floor(count * slope)
            low = max(diagonal - band, 0)
            high = columns if count == len(words) else min(diagonal + band, columns)
            costs = np.minimum(row[low:high] - (reference[low:high] == word), row[low + 1 : high + 1] + 1)
            np.minimum.accumulate(costs, out=costs)
            if high < columns or low > 0:
                previous_low, previous = self._rows[-1]
                row[previous_low + 1 : previous_low + 1 + len(previous)] = _UNREACHABLE
            row[low + 1 : high + 1] = costs
            self._rows.append((low, costs))
        self.distances = row[-1] + len(wanted)

    def table(self, line: int) -> list[list[int]]:
        """One line's distance between each of its prefixes and each of the reference's."""
        table = np.full((len(self._rows), self._columns), _UNREACHABLE)
        for count, (low, costs) in enumerate(self._rows):
            table[count, low : low + len(costs)] = costs[:, line]
        rows: list[list[int]] = (table + np.arange(self._columns)).tolist()
        return rows


def _align(words: list[int], wanted: list[int], table: list[list[int]]) -> _Alignment:
    mt_wrong, reference_wrong = [True] * len(words), [True] * len(wanted)
    mt_before = [0] * (len(wanted) + 1)
    insertions = deletions = substitutions = 0
    for i, j in trace_back(words, wanted, table):
        if j is None:
            insertions += 1
            continue
        if i is None:
            deletions += 1
        else:
            mt_wrong[i] = reference_wrong[j] = words[i] != wanted[j]
            substitutions += mt_wrong[i]
        mt_before[j + 1] = j + 1 - deletions + insertions
    return _Alignment(Edits(insertions, deletions, substitutions, 0), mt_wrong, reference_wrong, mt_before)


def trace_back(
    mt: Sequence[object], reference: Sequence[object], table: Sequence[Sequence[int]]
) -> list[tuple[int | None, int | None]]:
    """A cheapest alignment in a table of edit distances: pairs of places, with ``None`` for no word.

    From the end backwards, it prefers a pair of words, then a surplus word, then a missing one.
    """
    pairs: list[tuple[int | None, int | None]] = []
    i, j = len(mt), len(reference)
    while i or j:
        if i and j and table[i][j] == table[i - 1][j - 1] + (mt[i - 1] != reference[j - 1]):
            i, j = i - 1, j - 1
            pairs.append((i, j))
        elif i and table[i][j] == table[i - 1][j] + 1:
            i -= 1
            pairs.append((i, None))
        else:
            j -= 1
            pairs.append((None, j))
    return pairs[::-1]
