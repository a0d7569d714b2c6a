"""HTER and OK/BAD tags of a translation, from its post-edit, as WMT makes them."""

from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import normalize

from sacrebleu.metrics import lib_ter

from fairseq_qe.errors import InputError

# TER aligns a line about a thousand times at worst, each in a table that is quadratic in its words.
MAX_WORDS = 500


class Tags(NamedTuple):
    """True for BAD. N words have N + 1 gaps: one before each word, and one at the end."""

    words: list[bool]
    gaps: list[bool]


class Edits(NamedTuple):
    """TER's edits, named as the translation's faults: an insertion is a word that the post-edit lacks."""

    insertions: int
    deletions: int
    substitutions: int
    shifts: int

    def hter(self, post_edit_words: int) -> float:
        return min(sum(self) / max(post_edit_words, 1), 1.0)


def count_edits(mt: Sequence[str], post_edit: Sequence[str]) -> Edits:
    """Runs sacreBLEU's search for shifts a step at a time, since its TER gives only the total."""
    ours, theirs = comparable(mt), comparable(post_edit)
    if not theirs:
        return Edits(len(ours), 0, 0, 0)
    distance, tried, shifts = lib_ter.BeamEditDistance(theirs), 0, 0
    while True:
        gain, shifted, tried = lib_ter._shift(ours, theirs, distance, tried)
        if gain <= 0 or tried >= lib_ter._MAX_SHIFT_CANDIDATES:
            steps = distance(ours)[1]  # They lead from the translation to the post-edit.
            return Edits(steps.count("d"), steps.count("i"), steps.count("s"), shifts)
        ours, shifts = shifted, shifts + 1


def hter(mt: Sequence[str], post_edit: Sequence[str]) -> float:
    """TER against the post-edit: blind to case, with shifts, and capped at 1."""
    return count_edits(mt, post_edit).hter(len(post_edit))


def align(mt: Sequence[str], post_edit: Sequence[str]) -> list[tuple[int | None, int | None]]:
    """A Levenshtein alignment of the lower-cased words: pairs of places, with ``None`` for no word."""
    ours, theirs = comparable(mt), comparable(post_edit)
    distance = _distances(ours, theirs)
    pairs: list[tuple[int | None, int | None]] = []
    i, j = len(mt), len(post_edit)
    # Among equally short alignments, WMT's has a pair of words first, then a surplus, then a missing word.
    while i or j:
        if i and j and distance[i][j] == distance[i - 1][j - 1] + (ours[i - 1] != theirs[j - 1]):
            pairs.append((i := i - 1, j := j - 1))
        elif i and distance[i][j] == distance[i - 1][j] + 1:
            pairs.append((i := i - 1, None))
        else:
            pairs.append((None, j := j - 1))
    return pairs[::-1]


def edit_tags(mt: Sequence[str], post_edit: Sequence[str]) -> Tags:
    """A word is BAD if it is substituted, surplus or in the wrong case; a gap, if words are missing there."""
    tags = Tags([], [False] * (len(mt) + 1))
    for i, j in align(mt, post_edit):
        if i is None:
            tags.gaps[len(tags.words)] = True
        else:
            tags.words.append(j is None or _composed(mt[i]) != _composed(post_edit[j]))
    return tags


def check_words(words: Sequence[str], name: str, number: int) -> None:
    if len(words) > MAX_WORDS:
        raise InputError(
            f"{name}, line {number}: {len(words):,} words, over the limit of {MAX_WORDS} words "
            "for TER; split the line into sentences"
        )


def _composed(word: str) -> str:
    """An editor that saves é as e and an accent has not edited the word."""
    return normalize("NFC", word)


def comparable(words: Sequence[str]) -> list[str]:
    """The words as TER compares them."""
    return [_composed(word).lower() for word in words]


def _distances(ours: Sequence[str], theirs: Sequence[str]) -> list[list[int]]:
    """The edit distance between every prefix of one and every prefix of the other."""
    table = [list(range(len(theirs) + 1))]
    for word in ours:
        above = table[-1]
        row = [above[0] + 1]
        for j, other in enumerate(theirs):
            row.append(min(above[j] + (word != other), above[j + 1] + 1, row[j] + 1))
        table.append(row)
    return table
