"""Severe errors, which ``--gross`` adds.

Post-edited data has almost none, so a model trained on it alone does not know them. Each function here takes
a draft and the other drafts of its chunk, and returns the words of the new translation.
"""

from collections.abc import Callable, Sequence
from random import Random

import regex
import rjieba

from fairseq_qe.labels.post_edits import MAX_WORDS
from fairseq_qe.pseudo.text import Draft, SpacedWord

# A wrong name is taken from a sample of this many other lines.
_NAME_LINES = 32
_HAN_WORD = regex.compile(r"\p{Han}{2,}")
# jieba's tags for the names of people and places.
_NAME_TAGS = ("nr", "nrt", "ns")


def _copy_source(draft: Draft, others: Sequence[Draft], random: Random) -> Sequence[SpacedWord]:
    return draft.src.words


def _take_unrelated_line(draft: Draft, others: Sequence[Draft], random: Random) -> Sequence[SpacedWord]:
    other = random.choice(others)
    return other.pe.words if other.src.texts != draft.src.texts else draft.pe.words


def _truncate(draft: Draft, others: Sequence[Draft], random: Random) -> Sequence[SpacedWord]:
    kept = round(random.uniform(0.2, 0.7) * len(draft.mt.words))
    return draft.mt.words[: max(kept, 1)]


def _repeat_words(draft: Draft, others: Sequence[Draft], random: Random) -> Sequence[SpacedWord]:
    """Repeat a few words: at the end, or in the middle, where the rest of the line may never come."""
    words = list(draft.mt.words)
    middle = random.randint(min(len(words), 1), len(words))
    end = random.choice([len(words), middle])
    start = max(end - random.randint(1, 5), 0)
    repeated = words[start:end] * random.randint(2, 8)
    rest = random.choice([words[end:], []])
    return words[:end] + repeated + rest


def _change_digit(draft: Draft, others: Sequence[Draft], random: Random) -> Sequence[SpacedWord]:
    """Change one digit of a number into another of the same script."""
    words = list(draft.mt.words)
    digits = [
        (index, offset)
        for index, word in enumerate(words)
        for offset, character in enumerate(word.text)
        if character.isdecimal()
    ]
    if not digits:
        return words
    index, offset = random.choice(digits)
    text = words[index].text
    old_value = int(text[offset])
    lowest = 1 if offset == 0 else 0  # A number gets no leading zero.
    new_value = random.choice([value for value in range(lowest, 10) if value != old_value])
    new_digit = chr(ord(text[offset]) - old_value + new_value)
    words[index] = words[index]._replace(text=text[:offset] + new_digit + text[offset + 1 :])
    return words


def _change_name(draft: Draft, others: Sequence[Draft], random: Random) -> Sequence[SpacedWord]:
    """Replace a name with one from another line."""
    words = list(draft.mt.words)
    own_words = {*draft.mt.texts, *draft.pe.texts}
    sampled = random.sample(others, min(len(others), _NAME_LINES))
    names = [other.mt.words[index].text for other in sampled for index in _name_indices(other)]
    new_names = [name for name in names if name not in own_words]
    indices = _name_indices(draft)
    if indices and new_names:
        index = random.choice(indices)
        words[index] = words[index]._replace(text=random.choice(new_names))
    return words


def _name_indices(draft: Draft) -> list[int]:
    """Return where the translation has a capitalised word inside the line, or what jieba takes for a name.

    German capitalises every noun, so where the source is in Latin script a name must be in the source too.
    """
    source_words = set(draft.src.texts)
    is_latin_source = sum(map(str.isascii, source_words)) > len(source_words) / 2
    indices = []
    for index, word in enumerate(draft.mt.texts):
        is_capitalised = index > 0 and word.istitle() and len(word) > 2
        is_cased_name = is_capitalised and (word in source_words or not is_latin_source)
        if is_cased_name or _is_chinese_name(word):
            indices.append(index)
    return indices


def _is_chinese_name(word: str) -> bool:
    if not _HAN_WORD.fullmatch(word):
        return False
    _, tag = rjieba.tag(word)[0]
    return tag in _NAME_TAGS


# The function that makes each of the --gross-kinds.
SEVERE_ERRORS: dict[str, Callable[[Draft, Sequence[Draft], Random], Sequence[SpacedWord]]] = {
    "copy": _copy_source,
    "unrelated": _take_unrelated_line,
    "cut": _truncate,
    "loop": _repeat_words,
    "number": _change_digit,
    "name": _change_name,
}


def add_severe_error(draft: Draft, others: Sequence[Draft], kinds: Sequence[str], random: Random) -> Draft:
    """Return the draft with an error of one of these kinds, or unchanged if none of them would change it."""
    for kind in random.sample(kinds, len(kinds)):
        words = SEVERE_ERRORS[kind](draft, others, random)
        mt = draft.mt._replace(words=words[:MAX_WORDS])
        if mt.words and mt.texts not in (draft.mt.texts, draft.pe.texts):
            return draft._replace(mt=mt, is_severe=True)
    return draft
