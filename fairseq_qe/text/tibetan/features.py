"""What the CRF sees of each syllable: its neighbours, and the known words that it could be part of."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from fairseq_qe.text.tibetan.syllables import SIGN, Unit

# A syllable starts a word, continues it, ends it or is all of it. The last two have a clitic after the word.
BEGIN, MIDDLE, END, SINGLE, END_CLITIC, SINGLE_CLITIC = LABELS = range(6)
_LONGEST_WORD = 8


class Lexicon:
    """Words of several syllables, joined by tshegs, each with a grade for how often that string is a word."""

    def __init__(self, grades: Mapping[str, int]) -> None:
        self.grades = grades
        self._prefixes = {word[:end] for word in grades for end, sign in enumerate(word) if sign == "་"}

    @classmethod
    def learn(cls, lines: Sequence[tuple[Sequence[Unit], Sequence[int]]]) -> "Lexicon":
        words = Counter(word for units, labels in lines for word in _long_words(units, labels))
        ungraded = cls(dict.fromkeys(words, 0))
        seen = Counter(word for units, _ in lines for word, *_ in ungraded.matches(units))
        shares = {word: count / (seen[word] + 0.5) for word, count in words.items()}
        return cls(
            {word: sum(share > step for step in (0.15, 0.45, 0.7, 0.9)) for word, share in shares.items()}
        )

    def matches(self, units: Sequence[Unit]) -> Iterator[tuple[str, int, int, int]]:
        """Each word, its first and last syllable, and the label that it would give the last."""
        grades, prefixes, size = self.grades, self._prefixes, len(units)
        for first, unit in enumerate(units):
            prefix, last = unit.key, first + 1
            while last < size and prefix in prefixes:
                key, stem, clitic, _, _ = units[last]
                if clitic and (word := f"{prefix}་{stem}") in grades:
                    yield word, first, last, END_CLITIC
                if (prefix := f"{prefix}་{key}") in grades:
                    yield prefix, first, last, END
                last += 1

    def columns(self, units: Sequence[Unit]) -> list[list[int]]:
        """For each place in a word, the grade and length of the best word that has a syllable there."""
        best = {label: [0] * len(units) for label in (BEGIN, MIDDLE, END, END_CLITIC)}
        begin, middle = best[BEGIN], best[MIDDLE]
        for word, first, last, label in self.matches(units):
            value = 4 * self.grades[word] + min(last - first, 3)
            begin[first] = max(begin[first], value)
            best[label][last] = max(best[label][last], value)
            for place in range(first + 1, last):
                middle[place] = max(middle[place], value)
        return list(best.values())


def _long_words(units: Sequence[Unit], labels: Sequence[int]) -> Iterator[str]:
    first = 0
    for last, label in enumerate(labels):
        if label in (END, END_CLITIC) and last - first < _LONGEST_WORD:
            final = units[last].key if label == END else units[last].stem
            yield "་".join([*(unit.key for unit in units[first:last]), final])
        if label not in (BEGIN, MIDDLE):
            first = last + 1


def feature_columns(units: Sequence[Unit], lexicon: Lexicon) -> list[Iterable[object]]:
    """For each kind of feature, its value at each syllable. A stored model depends on their order."""
    own, stem, clitic, _, _ = zip(*units, strict=True)
    left, right, right_stem = (SIGN, *own[:-1]), (*own[1:], SIGN), (*stem[1:], SIGN)
    far_right = (*right[1:], SIGN)
    begin, middle, end, end_clitic = lexicon.columns(units)
    pairs = (left, own), (own, right), (right, far_right), (left, stem), (own, right_stem), (clitic, right)
    return [
        *(left, own, right, stem, right_stem, clitic, begin, middle, end, end_clitic, [*begin[1:], 0]),
        *(zip(*pair, strict=True) for pair in (*pairs, (end, end_clitic))),
    ]
