"""Short interface strings, each beside the translation of another string."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from random import Random

import regex

from contrasts.lines import Edit, MadeLine, RightPair, with_edited_translation
from contrasts.word_sets import OPPOSITES
from contrasts.wordnet import WordNet
from fairseq_qe.formats.span_labels import OMISSION
from fairseq_qe.text.whole_words import whole_words

_WORD = regex.compile(r"[a-z]+")
_PARTS_OF_SPEECH = ("NOUN", "VERB", "ADJ", "ADV")
# Words whose change need not change a translation.
_EMPTY_WORDS = frozenset(["a", "an", "the", "s", "d", "of", "to", "this", "for", "is"])
_SAME_STEM = 4


class LabelGroups:
    """Makes groups for one language, from its translation of each short English string."""

    def __init__(
        self, language: str, translations: Mapping[str, str], wordnet: WordNet, random: Random
    ) -> None:
        self._language, self._translations = language, translations
        self._wordnet, self._random = wordnet, random
        self._strings = list(translations)
        # The strings that have the same words but for one, by those same words.
        self._alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for string in translations:
            for key in _with_one_word_blanked(string):
                self._alike[key].append(string)

    def group(self, string: str, into_english: bool) -> tuple[RightPair, list[MadeLine]]:
        pair = RightPair("en", self._language, string, self._translations[string])
        other = next(self._wrong_strings(string), None)
        wrong = self._translations[other] if other else None
        if into_english:
            pair, wrong = pair.reversed(), other
        lines = [MadeLine(pair.src, pair.mt)]
        if len(pair.src.split()) > 1 and pair.src != pair.mt and self._random.random() < 0.08:
            edit = Edit(0, len(pair.mt), pair.src, "untranslated", "major")
            lines.append(with_edited_translation(pair, edit, (0, len(pair.src)), "label copied"))
        elif wrong and wrong.casefold() != pair.mt.casefold():
            edit = _difference(pair.mt, wrong)
            in_source = (0, len(pair.src)) if edit.end - edit.start == len(pair.mt) else None
            lines.append(with_edited_translation(pair, edit, in_source, "other label"))
        return pair, lines

    def _wrong_strings(self, string: str) -> Iterator[str]:
        """Yield strings of another meaning: mostly an opposite or a like string first, and then any."""
        alike = [other for key in _with_one_word_blanked(string) for other in self._alike[key]]
        alike = [other for other in alike if other != string]
        words = _words(string)
        antonyms = {
            word for own in words for word in [*OPPOSITES.get(own, []), *self._related(own, "antonyms")]
        }
        opposites = [other for other in alike if antonyms.intersection(_words(other)) - set(words)]
        drawn = self._random.sample(self._strings, min(len(self._strings), 8))
        as_long = sorted(drawn, key=lambda other: abs(len(other) - len(string)))[:2]
        for choices, chance in ((opposites, 0.9), (alike, 0.7), (as_long, 1.0), (drawn, 1.0)):
            if choices and self._random.random() < chance:
                other = self._random.choice(choices)
                if choices is opposites or self._differs_in_meaning(words, _words(other)):
                    yield other

    def _differs_in_meaning(self, words: list[str], others: list[str]) -> bool:
        own, new = set(words) - {*others, *_EMPTY_WORDS}, set(others) - {*words, *_EMPTY_WORDS}
        synonyms = {synonym for word in own for synonym in self._related(word, "synonyms")}
        stems = {word[:_SAME_STEM].rstrip("s") for word in own}
        return bool(own and new - synonyms) and not any(
            word[:_SAME_STEM].rstrip("s") in stems for word in new
        )

    def _related(self, word: str, relation: str) -> list[str]:
        find = self._wordnet.antonyms if relation == "antonyms" else self._wordnet.synonyms
        return [other for part in _PARTS_OF_SPEECH for other in find(word, part)]


def _words(string: str) -> list[str]:
    return _WORD.findall(string.lower())


def _with_one_word_blanked(string: str) -> list[tuple[str, ...]]:
    words = _words(string)
    return [(*words[:index], "", *words[index + 1 :]) for index in range(len(words))]


def _difference(right: str, wrong: str) -> Edit:
    """The one edit of whole words that turns the right string into the wrong one."""
    changes = [code for code in SequenceMatcher(None, right, wrong).get_opcodes() if code[0] != "equal"]
    start, tail = changes[0][1], len(right) - changes[-1][2]
    widened = [whole_words(text, start, len(text) - tail) for text in (right, wrong)]
    start = min(first for first, _ in widened)
    tail = min(len(text) - end for text, (_, end) in zip((right, wrong), widened, strict=True))
    new = wrong[start : len(wrong) - tail]
    return Edit(
        start,
        len(right) - tail,
        new if new.strip() else "",
        "meaning" if new.strip() else OMISSION,
        "critical",
    )
