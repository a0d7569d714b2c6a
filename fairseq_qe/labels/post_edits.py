"""HTER and OK/BAD tags of a translation, from its post-edit, as WMT makes them."""

from collections.abc import Sequence
from typing import NamedTuple

from fairseq_qe.errors import InputError
from fairseq_qe.formats.estimate import format_number
from fairseq_qe.formats.wmt_layout import format_tags
from fairseq_qe.labels.ter import Edits, ter_edits, trace_back
from fairseq_qe.outputs import HTER, MT_WORDS
from fairseq_qe.text.normalisation import composed

# Aligning a line takes a table that is quadratic in its words.
MAX_WORDS = 500
LABEL_SUFFIXES = (HTER.label_suffixes[0], MT_WORDS.label_suffixes[0])
# The files of a whole data set that is made from post-edits.
DATA_SET_SUFFIXES = ("src", "mt", "pe", *LABEL_SUFFIXES)


class EditTags(NamedTuple):
    """True for BAD. N words have N + 1 gaps: one before each word, and one at the end."""

    words: list[bool]
    gaps: list[bool]


def count_edits(mt: Sequence[str], post_edit: Sequence[str]) -> Edits:
    """TER's edits of each kind, blind to case."""
    return ter_edits(comparable(mt), comparable(post_edit))


def hter(mt: Sequence[str], post_edit: Sequence[str]) -> float:
    """TER against the post-edit: blind to case, with shifts, and capped at 1."""
    return count_edits(mt, post_edit).hter(len(post_edit))


def align(mt: Sequence[str], post_edit: Sequence[str]) -> list[tuple[int | None, int | None]]:
    """A Levenshtein alignment of the lower-cased words: pairs of places, with ``None`` for no word."""
    ours, theirs = comparable(mt), comparable(post_edit)
    return trace_back(ours, theirs, _distances(ours, theirs))


def edit_tags(mt: Sequence[str], post_edit: Sequence[str]) -> EditTags:
    """A word is BAD if it is substituted, surplus or in the wrong case; a gap, if words are missing there."""
    tags = EditTags([], [False] * (len(mt) + 1))
    for i, j in align(mt, post_edit):
        if i is None:
            tags.gaps[len(tags.words)] = True
        else:
            tags.words.append(j is None or composed(mt[i]) != composed(post_edit[j]))
    return tags


def label_cells(mt: Sequence[str], post_edit: Sequence[str], error: float) -> list[str]:
    """A translation's lines in the files of ``LABEL_SUFFIXES``, given its HTER or another error rate."""
    return [format_number(error), format_tags(*edit_tags(mt, post_edit))]


def check_words(words: Sequence[str], name: str, number: int) -> None:
    if len(words) > MAX_WORDS:
        raise InputError(
            f"{name}, line {number}: {len(words):,} words, over the limit of {MAX_WORDS} words "
            "for TER; split the line into sentences"
        )


def comparable(words: Sequence[str]) -> list[str]:
    """The words as TER compares them."""
    return [composed(word).lower() for word in words]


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
