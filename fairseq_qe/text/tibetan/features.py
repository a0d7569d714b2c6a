"""What the CRF sees of each syllable: its neighbours, and the known words that it could be part of."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from fairseq_qe.text.tibetan.syllables import SIGN, Unit

# A syllable starts a word, continues it, ends it or is all of it. The last two have a clitic after the word.
LABELS = range(6)
BEGIN, MIDDLE, END, SINGLE, END_CLITIC, SINGLE_CLITIC = LABELS
_LONGEST_WORD = 8
# A string's grade is how many of these are exceeded by the share of its occurrences that are a word.
_GRADE_STEPS = (0.15, 0.45, 0.7, 0.9)


class Lexicon:
    """Words of several syllables, joined by tshegs, each with a grade for how often that string is a word."""

    def __init__(self, grades: Mapping[str, int]) -> None:
        self.grades = grades
        self._prefixes = {word[:end] for word in grades for end, sign in enumerate(word) if sign == "་"}

    @classmethod
    def learn(cls, lines: Sequence[tuple[Sequence[Unit], Sequence[int]]]) -> "Lexicon":
        """Collect and grade the words of labelled lines."""
        word_counts = Counter(word for units, labels in lines for word in _polysyllabic_words(units, labels))
        ungraded = cls(dict.fromkeys(word_counts, 0))
        string_counts = Counter(word for units, _ in lines for word, *_ in ungraded.matches(units))
        grades = {}
        for word, count in word_counts.items():
            share = count / (string_counts[word] + 0.5)
            grades[word] = bisect_left(_GRADE_STEPS, share)
        return cls(grades)

    def matches(self, units: Sequence[Unit]) -> Iterator[tuple[str, int, int, int]]:
        """Yield each known word in the line, its first and last index, and the label of its last syllable."""
        grades = self.grades
        prefixes = self._prefixes
        size = len(units)
        for first, unit in enumerate(units):
            prefix = unit.key
            last = first + 1
            while last < size and prefix in prefixes:
                key, stem, clitic, _, _ = units[last]
                if clitic:
                    without_clitic = f"{prefix}་{stem}"
                    if without_clitic in grades:
                        yield without_clitic, first, last, END_CLITIC
                prefix = f"{prefix}་{key}"
                if prefix in grades:
                    yield prefix, first, last, END
                last += 1

    def columns(self, units: Sequence[Unit]) -> list[list[int]]:
        """Return a feature column for each of the labels BEGIN, MIDDLE, END and END_CLITIC.

        A syllable's value encodes the grade and the length of the best word that would give it that label.
        """
        best = {label: [0] * len(units) for label in (BEGIN, MIDDLE, END, END_CLITIC)}
        begin, middle = best[BEGIN], best[MIDDLE]
        for word, first, last, label in self.matches(units):
            value = 4 * self.grades[word] + min(last - first, 3)
            begin[first] = max(begin[first], value)
            best[label][last] = max(best[label][last], value)
            for index in range(first + 1, last):
                middle[index] = max(middle[index], value)
        return list(best.values())


def _polysyllabic_words(units: Sequence[Unit], labels: Sequence[int]) -> Iterator[str]:
    """Yield a labelled line's words of several syllables, without their clitics."""
    first = 0
    for last, label in enumerate(labels):
        if label in (END, END_CLITIC) and last - first < _LONGEST_WORD:
            final = units[last].key if label == END else units[last].stem
            yield "་".join([*(unit.key for unit in units[first:last]), final])
        if label not in (BEGIN, MIDDLE):
            first = last + 1


def feature_columns(units: Sequence[Unit], lexicon: Lexicon) -> list[Iterable[object]]:
    """Return each kind of feature's value at each syllable. A stored model depends on their order."""
    own, stem, clitic, _, _ = zip(*units, strict=True)
    left = (SIGN, *own[:-1])
    right = (*own[1:], SIGN)
    right_stem = (*stem[1:], SIGN)
    far_right = (*right[1:], SIGN)
    begin, middle, end, end_clitic = lexicon.columns(units)
    right_begin = [*begin[1:], 0]
    return [
        left,
        own,
        right,
        stem,
        right_stem,
        clitic,
        begin,
        middle,
        end,
        end_clitic,
        right_begin,
        zip(left, own, strict=True),
        zip(own, right, strict=True),
        zip(right, far_right, strict=True),
        zip(left, stem, strict=True),
        zip(own, right_stem, strict=True),
        zip(clitic, right, strict=True),
        zip(end, end_clitic, strict=True),
    ]
