"""Gross errors. Post-edited data has almost none, so a model trained on it alone does not know them."""

from collections.abc import Callable, Sequence
from random import Random

from fairseq_qe.labels.post_edits import MAX_WORDS
from fairseq_qe.pseudo.text import Draft, Word

Words = Sequence[Word]


def _copy(draft: Draft, others: Sequence[Draft], random: Random) -> Words:
    return draft.src.words


def _unrelated(draft: Draft, others: Sequence[Draft], random: Random) -> Words:
    other = random.choice(others)
    return other.pe.words if other.src.texts != draft.src.texts else draft.pe.words


def _cut(draft: Draft, others: Sequence[Draft], random: Random) -> Words:
    return draft.mt.words[: max(round(random.uniform(0.2, 0.7) * len(draft.mt.words)), 1)]


def _loop(draft: Draft, others: Sequence[Draft], random: Random) -> Words:
    """A few words repeat: at the end, or in the middle, where the rest of the line may never come."""
    words = list(draft.mt.words)
    end = random.choice([len(words), random.randint(min(len(words), 1), len(words))])
    repeated = words[max(end - random.randint(1, 5), 0) : end] * random.randint(2, 8)
    return words[:end] + repeated + random.choice([words[end:], []])


GROSS_ERRORS: dict[str, Callable[[Draft, Sequence[Draft], Random], Words]] = {
    "copy": _copy,
    "unrelated": _unrelated,
    "cut": _cut,
    "loop": _loop,
}


def spoil(draft: Draft, others: Sequence[Draft], kinds: Sequence[str], random: Random) -> Draft:
    """The draft with one of these errors, or as it is if none of them would change it."""
    for kind in random.sample(kinds, len(kinds)):
        mt = draft.mt._replace(words=GROSS_ERRORS[kind](draft, others, random)[:MAX_WORDS])
        if mt.words and mt.texts not in (draft.mt.texts, draft.pe.texts):
            return draft._replace(mt=mt, gross=True)
    return draft
