"""Edits to a translation that need no knowledge of its language."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise, takewhile
from random import Random

import regex

from contrasts.alignment import Alignment
from contrasts.lines import Edit, RightPair
from fairseq_qe.formats.findings import Severity
from fairseq_qe.formats.span_labels import OMISSION
from fairseq_qe.text.scripts import CJK_CHARACTERS, UNSPACED_ALPHABETS

# Where words have no spaces between them, a few characters stand for one.
_WORD = regex.compile(
    rf"[{CJK_CHARACTERS}]{{1,2}}|(?:(?=[{UNSPACED_ALPHABETS}])\X){{1,5}}"
    rf"|(?:(?![{CJK_CHARACTERS}{UNSPACED_ALPHABETS}])[\p{{L}}\p{{M}}])+"
)
_NUMBER = regex.compile(r"(?<![\d%{$\p{Latin}])\d+(?:[.,]\d+)*")
_CLAUSE_END = regex.compile(r"[,;:.!?]\s+|[，；：。！？、།༎।،]+\s*")
_PLACEHOLDER = regex.compile(r"%(?:\(\w+\))?[sd]|%\d|\{\w*\}|</?\w+[^<>]*>")
_LONG_WORD = 5

Change = Callable[[RightPair, Alignment], Iterator[Edit]]


class AnyLanguage:
    """Makes edits from the words and the lines of all the translations that it was given."""

    def __init__(self, pairs: Iterable[RightPair], random: Random) -> None:
        self._random = random
        self._lines: dict[str, list[str]] = defaultdict(list)
        for pair in pairs:
            self._lines[pair.src_language].append(pair.src)
            self._lines[pair.mt_language].append(pair.mt)
        self._words = {
            language: sorted({word for line in lines for word in _WORD.findall(line)})
            for language, lines in self._lines.items()
        }
        # Each change by its name, with how often to choose it where it is possible.
        self.changes: dict[str, tuple[Change, float]] = {
            "digits": (self._digits, 4.0),
            "placeholder": (self._placeholders, 1.5),
            "untranslated word": (self._untranslated_words, 0.7),
            "foreign word": (self._foreign_words, 0.5),
            "clause dropped": (self._dropped_clauses, 0.6),
            "word form": (self._word_forms, 0.9),
            "word order": (self._disorder, 0.45),
            "repeat": (self._repeats, 0.3),
            "typo": (self._typos, 0.25),
            "line added": (self._added_lines, 0.25),
            "cut": (self._cuts, 0.3),
            "copy": (lambda pair, _: self._whole(pair, pair.src, "untranslated"), 0.15),
            "other line": (self._other_lines, 0.25),
        }

    def with_other_numbers(self, pair: RightPair) -> RightPair:
        """Change one number alike on both sides, so that a strange number is no sign of an error."""
        for number in _NUMBER.findall(pair.src):
            if pair.src.count(number) == pair.mt.count(number) == 1 and len(number) > 1 and number[-1] != "1":
                new = self._other_number(number)
                return pair._replace(src=pair.src.replace(number, new), mt=pair.mt.replace(number, new))
        return pair

    def _digits(self, pair: RightPair, _: Alignment) -> Iterator[Edit]:
        for found in _NUMBER.finditer(pair.mt):
            yield _replace(found, self._other_number(found[0]), "number", "critical")

    def _other_number(self, number: str) -> str:
        """Change a digit, add zeros, or drop the last digit. The number keeps its script."""
        zero = ord(number[0]) - int(number[0])
        place = self._random.choice([place for place, digit in enumerate(number) if digit.isdecimal()])
        values = [value for value in range(place == 0, 10) if value != int(number[place])]
        choices = 3 * [number[:place] + chr(zero + self._random.choice(values)) + number[place + 1 :]]
        if number.isdecimal() and int(number):
            choices.append(number + chr(zero) * self._random.randint(1, 2))
            choices.append(number[:-1] or choices[0])
        return self._random.choice(choices)

    def _placeholders(self, pair: RightPair, _: Alignment) -> Iterator[Edit]:
        for found in _PLACEHOLDER.finditer(pair.mt):
            yield _replace(found, f"{found[0][0]} {found[0][1:]}", "meaning", "major")
            yield _replace(found, "", OMISSION, "major")

    def _untranslated_words(self, pair: RightPair, alignment: Alignment) -> Iterator[Edit]:
        for word in self._some_long_words(pair.mt):
            if (found := alignment.in_source(word.span())) and word[0] == word[0].lower():
                original = pair.src[found[0] : found[1]]
                if original[:4].lower() != word[0][:4] and not original.istitle():
                    yield _replace(word, original, "untranslated", "major")

    def _foreign_words(self, pair: RightPair, _: Alignment) -> Iterator[Edit]:
        """Put in a word of another line."""
        others = self._some_long_words(self._random.choice(self._lines[pair.mt_language]))
        for word, other in zip(self._some_long_words(pair.mt), others, strict=False):
            if word[0].istitle() == other[0].istitle() and other[0] not in pair.mt:
                yield _replace(word, other[0], "meaning", "major")

    def _dropped_clauses(self, pair: RightPair, _: Alignment) -> Iterator[Edit]:
        bounds = sorted({0, len(pair.mt), *(found.end() for found in _CLAUSE_END.finditer(pair.mt))})
        for start, end in pairwise(bounds):
            if 0.12 < (end - start) / len(pair.mt) < 0.7:
                yield Edit(
                    start, end, "", OMISSION, "critical" if end - start > len(pair.mt) / 3 else "major"
                )

    def _word_forms(self, pair: RightPair, _: Alignment) -> Iterator[Edit]:
        """Put in a word that differs in its ending alone. That is mostly another form of the same word."""
        words = self._words[pair.mt_language]
        for word in _WORD.finditer(pair.mt):
            place = bisect_left(words, word[0])
            for other in words[max(place - 2, 0) : place + 3]:
                shared = len(list(takewhile(bool, map(str.__eq__, word[0], other))))
                if other != word[0] and shared >= max(4, len(word[0]) - 2, len(other) - 3):
                    yield _replace(word, other, "grammar", "minor")

    def _disorder(self, pair: RightPair, _: Alignment) -> Iterator[Edit]:
        words = list(_WORD.finditer(pair.mt))
        if len(words) < 5:
            return
        count = self._random.choice([2, 4, len(words)])
        first = self._random.randrange(len(words) - count + 1)
        chosen = words[first : first + count]
        moved = [word[0] for word in reversed(chosen)]
        if count > 2:
            self._random.shuffle(moved)
        start, end = chosen[0].start(), chosen[-1].end()
        new = _WORD.sub(lambda _: moved.pop(0), pair.mt[start:end])
        yield Edit(
            start, end, new, "grammar", "minor" if count == 2 else "major" if count == 4 else "critical"
        )

    def _repeats(self, pair: RightPair, _: Alignment) -> Iterator[Edit]:
        words = list(_WORD.finditer(pair.mt))
        if words:
            last = self._random.choice([len(words) - 1, self._random.randrange(len(words))])
            start, end = words[max(last - self._random.randint(0, 3), 0)].start(), words[last].end()
            times = self._random.choice([1, 1, 2, 3, 6])
            new = (_space_of(pair.mt) + pair.mt[start:end]) * times
            yield Edit(end, end, new, "addition", "major" if times == 1 else "critical")

    def _typos(self, pair: RightPair, _: Alignment) -> Iterator[Edit]:
        for word in self._some_long_words(pair.mt):
            if len(word[0]) >= _LONG_WORD:
                place = self._random.randrange(1, len(word[0]) - 1)
                yield _replace(word, word[0][:place] + word[0][place + 1 :], "grammar", "minor")

    def _added_lines(self, pair: RightPair, _: Alignment) -> Iterator[Edit]:
        other = pair.neighbour[1] if pair.neighbour else self._random.choice(self._lines[pair.mt_language])
        clause_end = _CLAUSE_END.search(other, 8)
        new = other[: clause_end.end()].rstrip() if clause_end else other
        yield Edit(len(pair.mt), len(pair.mt), _space_of(pair.mt) + new, "addition", "critical")

    def _cuts(self, pair: RightPair, _: Alignment) -> Iterator[Edit]:
        for word in _WORD.finditer(pair.mt):
            if 0.25 < word.start() / len(pair.mt) < 0.7:
                yield Edit(word.start(), len(pair.mt), "", OMISSION, "critical")

    def _other_lines(self, pair: RightPair, _: Alignment) -> Iterator[Edit]:
        other = pair.neighbour[1] if pair.neighbour else self._random.choice(self._lines[pair.mt_language])
        return self._whole(pair, other, "meaning")

    def _whole(self, pair: RightPair, new: str, kind: str) -> Iterator[Edit]:
        yield Edit(0, len(pair.mt), new, kind, "critical")

    def _some_long_words(self, text: str) -> list["regex.Match[str]"]:
        """A few words that are likely to carry meaning."""
        shortest = _LONG_WORD if _space_of(text) else 2
        words = [word for word in _WORD.finditer(text) if len(word[0]) >= shortest]
        return self._random.sample(words, min(len(words), 4))


def _replace(found: "regex.Match[str]", new: str, kind: str, severity: Severity) -> Edit:
    return Edit(found.start(), found.end(), new, kind, severity)


def _space_of(text: str) -> str:
    """What the text has between its words."""
    return " " if text.count(" ") > len(text) / 20 or text.isascii() else ""
