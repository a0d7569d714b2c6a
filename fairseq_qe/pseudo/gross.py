"""Gross errors. Post-edited data has almost none, so a model trained on it alone does not know them."""

from collections.abc import Callable, Sequence
from random import Random

import regex
import rjieba

from fairseq_qe.labels.post_edits import MAX_WORDS
from fairseq_qe.pseudo.text import Draft, Word

_NAME_LINES = 32
_HAN, _NAME_TAGS = regex.compile(r"\p{Han}{2,}"), ("nr", "nrt", "ns")


def _copy(draft: Draft, others: Sequence[Draft], random: Random) -> Sequence[Word]:
    return draft.src.words


def _unrelated(draft: Draft, others: Sequence[Draft], random: Random) -> Sequence[Word]:
    other = random.choice(others)
    return other.pe.words if other.src.texts != draft.src.texts else draft.pe.words


def _cut(draft: Draft, others: Sequence[Draft], random: Random) -> Sequence[Word]:
    return draft.mt.words[: max(round(random.uniform(0.2, 0.7) * len(draft.mt.words)), 1)]


def _loop(draft: Draft, others: Sequence[Draft], random: Random) -> Sequence[Word]:
    """A few words repeat: at the end, or in the middle, where the rest of the line may never come."""
    words = list(draft.mt.words)
    end = random.choice([len(words), random.randint(min(len(words), 1), len(words))])
    repeated = words[max(end - random.randint(1, 5), 0) : end] * random.randint(2, 8)
    return words[:end] + repeated + random.choice([words[end:], []])


def _number(draft: Draft, others: Sequence[Draft], random: Random) -> Sequence[Word]:
    """One digit of a number becomes another, of the same script."""
    words = list(draft.mt.words)
    digits = [(i, j) for i, word in enumerate(words) for j, c in enumerate(word.text) if c.isdecimal()]
    if digits:
        i, j = random.choice(digits)
        text, value = words[i].text, int(words[i].text[j])
        new = random.choice([n for n in range(j == 0, 10) if n != value])
        words[i] = words[i]._replace(text=text[:j] + chr(ord(text[j]) - value + new) + text[j + 1 :])
    return words


def _name(draft: Draft, others: Sequence[Draft], random: Random) -> Sequence[Word]:
    """A name becomes one from another line."""
    words, own = list(draft.mt.words), {*draft.mt.texts, *draft.pe.texts}
    nearby = random.sample(others, min(len(others), _NAME_LINES))
    names = [other.mt.words[i].text for other in nearby for i in _name_places(other)]
    if (places := _name_places(draft)) and (names := [name for name in names if name not in own]):
        place = random.choice(places)
        words[place] = words[place]._replace(text=random.choice(names))
    return words


def _name_places(draft: Draft) -> list[int]:
    """Capitalised words inside the line, and what jieba takes for a Chinese name.

    German capitalises every noun, so where the source is in Latin script a name must be in it too.
    """
    source = set(draft.src.texts)
    latin = sum(map(str.isascii, source)) > len(source) / 2
    return [
        place
        for place, word in enumerate(draft.mt.texts)
        if (place and word.istitle() and len(word) > 2 and (word in source or not latin))
        or (_HAN.fullmatch(word) and rjieba.tag(word)[0][1] in _NAME_TAGS)
    ]


GROSS_ERRORS: dict[str, Callable[[Draft, Sequence[Draft], Random], Sequence[Word]]] = {
    "copy": _copy,
    "unrelated": _unrelated,
    "cut": _cut,
    "loop": _loop,
    "number": _number,
    "name": _name,
}


def spoil(draft: Draft, others: Sequence[Draft], kinds: Sequence[str], random: Random) -> Draft:
    """The draft with one of these errors, or as it is if none of them would change it."""
    for kind in random.sample(kinds, len(kinds)):
        mt = draft.mt._replace(words=GROSS_ERRORS[kind](draft, others, random)[:MAX_WORDS])
        if mt.words and mt.texts not in (draft.mt.texts, draft.pe.texts):
            return draft._replace(mt=mt, gross=True)
    return draft
