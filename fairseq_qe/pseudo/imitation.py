"""Choosing each line's edits so that a chunk of lines has the error profile of a real set.

TER seldom counts edits as they were made: it merges neighbours and finds cheaper paths. So each plan is
measured, the best of a few is kept, and the lines that follow make up for what it misses.
"""

from collections.abc import Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray

from fairseq_qe.labels.post_edits import count_edits
from fairseq_qe.labels.ter import Edits
from fairseq_qe.pseudo.edits import add_edits, keep_errors, split_into_stretches
from fairseq_qe.pseudo.text import Draft, SpacedWord

# TER is slow on long lines, so a line gets fewer attempts where together they would have too many words.
_MAX_ATTEMPTS = 4
_MAX_ATTEMPTED_WORDS = 120
# Of a line's edits, at most this share are the translation's own.
_OWN_SHARE = 0.8
# No line makes up for more HTER than this, which would change the distribution's shape.
_MAX_HTER_CORRECTION = 0.1
# In choosing between insertions and deletions, this many missing edits count as much as one wanted edit.
_PATIENCE = 6

# A number for each kind of edit, in the order of ``Edits``.
EditCounts = NDArray[np.float64]
_INSERTIONS, _DELETIONS, _SUBSTITUTIONS, _SHIFTS = range(4)


def imitate(
    drafts: Sequence[Draft], real_lines: Sequence[tuple[Edits, int]], shares: Sequence[float], random: Random
) -> list[Draft]:
    """Plan the drafts' edits, and leave the new words for the generator to choose.

    Args:
        real_lines: The edits and the length of a real line for each draft, by rising HTER. The worst
            translation imitates the worst line.
        shares: The share of each kind of edit in the real set.
    """
    own_edits = [_existing_edits(draft) for draft in drafts]
    order = random.sample(range(len(drafts)), len(drafts))
    by_hter = sorted(order, key=lambda index: own_edits[index].hter(len(drafts[index].pe.words)))
    real_line_of = dict(zip(by_hter, real_lines, strict=True))
    planned = list(drafts)
    edits_made = np.zeros(4)
    missing_hter = 0.0
    for index in order:
        draft = drafts[index]
        length = len(draft.pe.words)
        real_edits, real_length = real_line_of[index]
        hter = real_edits.hter(real_length)
        correction = max(min(missing_hter, _MAX_HTER_CORRECTION), -_MAX_HTER_CORRECTION) if hter else 0
        total = _round_randomly(length * (hter + correction), random)
        proportions = np.array(own_edits[index] if any(own_edits[index]) else real_edits, float)
        missing_edits = np.array(shares) * edits_made.sum() - edits_made
        goal = _divide_among_kinds(total, proportions, missing_edits, random)
        words, edits = _best_plan(draft, goal, random)
        planned[index] = draft.with_mt_words(words)
        edits_made += edits
        missing_hter += hter - edits.hter(length)
    return planned


def _existing_edits(draft: Draft) -> Edits:
    if draft.mt is draft.pe:
        return Edits(0, 0, 0, 0)
    return count_edits(draft.mt.texts, draft.pe.texts)


def _round_randomly(value: float, random: Random) -> int:
    """Round up or down at random, so that the mean is ``value``. The result is never below 0."""
    return max(int(value + random.random()), 0)


def _divide_among_kinds(
    total: int, proportions: EditCounts, missing: EditCounts, random: Random
) -> EditCounts:
    """Divide ``total`` edits in these proportions, moved towards the kinds that earlier lines missed."""
    wanted = total * proportions / max(proportions.sum(), 1)
    # Insertions and deletions cancel, so a line gains only one of the two kinds: the one that it has more
    # of, unless far more of the other are missing.
    need = wanted + missing / _PATIENCE
    if need[_DELETIONS] > need[_INSERTIONS]:
        favoured, other = _DELETIONS, _INSERTIONS
    else:
        favoured, other = _INSERTIONS, _DELETIONS
    wanted[other], wanted[favoured] = sorted([wanted[_INSERTIONS], wanted[_DELETIONS]])
    correction = (missing / 4).clip(-total / 2, total / 2)
    correction[other] = min(correction[other], 0)
    wanted = (wanted + correction).clip(min=0) + 1e-9
    # Rounding the running totals, with one random offset, gives whole numbers that add up to ``total``.
    running_totals = np.floor(wanted.cumsum() * total / wanted.sum() + random.random())
    return np.diff(running_totals, prepend=0)


def _best_plan(draft: Draft, goal: EditCounts, random: Random) -> tuple[list[SpacedWord], Edits]:
    """Try a few random plans. Return the words and the measured edits of the one nearest to ``goal``."""
    reference = draft.pe.texts
    # Without shifts, a moved word is one insertion and one deletion.
    goal_without_shifts = goal + goal[_SHIFTS] * np.array([1, 1, 0, 0])
    allowance = Edits(*(_round_randomly(_OWN_SHARE * count, random) for count in goal_without_shifts))
    line = keep_errors(split_into_stretches(draft.mt, draft.pe), allowance, random)
    still_needed = goal
    if not all(stretch.is_right for stretch in line):
        kept_texts = [word.text for stretch in line for word in stretch.mt]
        still_needed = goal - np.array(count_edits(kept_texts, reference))
    edits_to_add = _without_negatives(still_needed)

    attempts = max(min(_MAX_ATTEMPTS, _MAX_ATTEMPTED_WORDS // (len(reference) + 1)), 1)
    plans = []
    for _ in range(attempts):
        words = add_edits(line, edits_to_add, random)
        if not words:
            words = [word._replace(change="replace") for word in draft.pe.words[:1]]
        # TER sees a word that is yet to be chosen as unlike any other, which the generator will see to.
        edits = count_edits(["" if word.change else word.text for word in words], reference)
        missed = goal - edits
        distance = np.abs(missed).sum() + abs(missed.sum())
        plans.append((distance, words, edits))
        if not missed.any():
            break
    _, words, edits = min(plans, key=lambda plan: plan[0])
    return words, edits


def _without_negatives(needed: EditCounts) -> Edits:
    """Return the edits to add. Where the line already has too many of a kind, it gets fewer substitutions."""
    counts = needed.clip(min=0)
    excess = -needed.clip(max=0).sum()
    counts[_SUBSTITUTIONS] = max(counts[_SUBSTITUTIONS] - excess, 0)
    return Edits(*(int(count) for count in counts))
