"""Choosing each line's edits so that a chunk of lines has the error profile of a real set.

TER seldom counts edits as they were made: it merges neighbours and finds cheaper paths. So each plan is
measured, the best of a few is kept, and what it misses is owed by the lines that follow.
"""

from collections.abc import Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray

from fairseq_qe.labels.post_edits import count_edits
from fairseq_qe.labels.ter import Edits
from fairseq_qe.pseudo.edits import add_edits, keep_errors, stretches
from fairseq_qe.pseudo.text import Draft, Word

# TER is slow on long lines, so a line gets fewer attempts where they would pass this many words.
_ATTEMPTS, _ATTEMPTED_WORDS = 4, 120
# Of a line's edits, at most this share are the translation's own.
_OWN_SHARE = 0.8
# No line repays more HTER than this, which would change the distribution's shape.
_MOST_REPAID = 0.1
_PATIENCE = 6

Counts = NDArray[np.float64]


def imitate(
    drafts: Sequence[Draft], models: Sequence[tuple[Edits, int]], shares: Sequence[float], random: Random
) -> list[Draft]:
    """Plan the drafts' edits, and leave the new words for the generator to choose.

    Args:
        models: A real line for each draft, by rising HTER. The worst translation gets the worst.
        shares: Of each kind of edit in the real set.
    """
    own = [count_edits(d.mt.texts, d.pe.texts) if d.mt is not d.pe else Edits(0, 0, 0, 0) for d in drafts]
    order = random.sample(range(len(drafts)), len(drafts))
    ranked = sorted(order, key=lambda i: own[i].hter(len(drafts[i].pe.words)))
    model_of = dict(zip(ranked, models, strict=True))
    planned, made, owed_hter = list(drafts), np.zeros(4), 0.0
    for i in order:
        draft, (model, model_words) = drafts[i], model_of[i]
        length, hter = len(draft.pe.words), model.hter(model_words)
        repaid = max(min(owed_hter, _MOST_REPAID), -_MOST_REPAID) if hter else 0
        total = _round(length * (hter + repaid), random)
        mix = np.array(own[i] if any(own[i]) else model, float)
        goal = _apportion(total, mix, np.array(shares) * made.sum() - made, random)
        words, edits = _best_plan(draft, goal, random)
        planned[i] = draft._replace(mt=draft.mt._replace(words=words))
        made += edits
        owed_hter += hter - edits.hter(length)
    return planned


def _round(value: float, random: Random) -> int:
    return max(int(value + random.random()), 0)


def _apportion(total: int, mix: Counts, owed: Counts, random: Random) -> Counts:
    """``total`` edits in the proportions of ``mix``, moved towards the kinds that are owed."""
    wanted = total * mix / max(mix.sum(), 1)
    # Insertions and deletions cancel, so a line gains only one: its own, unless the other is long owed.
    gained = int(wanted[1] + owed[1] / _PATIENCE > wanted[0] + owed[0] / _PATIENCE)
    wanted[gained], wanted[1 - gained] = wanted[:2].max(), wanted[:2].min()
    owed = (owed / 4).clip(-total / 2, total / 2)
    owed[1 - gained] = min(owed[1 - gained], 0)
    wanted = (wanted + owed).clip(min=0) + 1e-9
    ends = np.floor(wanted.cumsum() * total / wanted.sum() + random.random())
    return np.diff(ends, prepend=0)


def _best_plan(draft: Draft, goal: Counts, random: Random) -> tuple[list[Word], Edits]:
    """TER sees a word that is yet to be chosen as unlike any other, which the generator will see to."""
    line, reference = stretches(draft.mt, draft.pe), draft.pe.texts
    most = goal + goal[3] * np.array([1, 1, 0, 0])  # Without shifts, a moved word is one of each.
    line = keep_errors(line, Edits(*(_round(_OWN_SHARE * count, random) for count in most)), random)
    kept = [word.text for stretch in line for word in stretch.mt]
    asked = goal - (0 if all(stretch.right for stretch in line) else np.array(count_edits(kept, reference)))
    plans = []
    for _ in range(max(min(_ATTEMPTS, _ATTEMPTED_WORDS // (len(reference) + 1)), 1)):
        words = add_edits(line, Edits(*(int(count) for count in _within(asked))), random)
        words = words or [word._replace(change="replace") for word in draft.pe.words[:1]]
        edits = count_edits(["" if word.change else word.text for word in words], reference)
        missed = goal - edits
        plans.append((np.abs(missed).sum() + abs(missed.sum()), words, edits))
        if not missed.any():
            break
    return min(plans, key=lambda plan: plan[0])[1:]


def _within(asked: Counts) -> Counts:
    """A kind of edit that the line has too many of already is made up for with fewer substitutions."""
    excess = asked.clip(max=0).sum()
    return (asked.clip(min=0) + np.array([0, 0, excess, 0])).clip(min=0)
