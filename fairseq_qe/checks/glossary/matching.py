"""Finding terms in a line, whatever their case and inflection."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import TypeVar

import regex

from fairseq_qe.text.languages import base_language
from fairseq_qe.text.normalisation import composed
from fairseq_qe.text.scripts import CJK_CHARACTERS, UNSPACED_ALPHABETS

Meaning = TypeVar("Meaning")

# In a script without spaces, and in Korean with its particles, each character counts as a word.
_UNSPACED = rf"{CJK_CHARACTERS}{UNSPACED_ALPHABETS}\p{{Hangul}}ー"
_WORD = regex.compile(rf"[{_UNSPACED}]\p{{M}}*|[^\W_{_UNSPACED}]+[+#]{{0,2}}")
# Accents, and the optional vowel signs of Hebrew and Arabic.
_ACCENT = regex.compile(r"[\u0300-\u036f\u05b0-\u05c7\u064b-\u0652]")
_HIRAGANA = regex.compile(r"\p{Hiragana}")
# German and Dutch part these from their verbs: "anmelden" becomes "melden Sie sich an".
_SEPARABLE_PREFIX = regex.compile(
    r"^(?:aan|ab|af|an|auf|aus|ein|herunter|hinzu|hoch|op|uit|vor|zurück|zu)(?=\p{Ll}{3,}e[lr]?n$)"
)
_ARABIC_ARTICLE = "ال"
_VOWELS = "aeiouyаеиоуыэюяйьіαεηιουω"
_SHORTEST_INFLECTED, _LONGEST_ENDING = 4, 3


@lru_cache(maxsize=65536)
def _folded(word: str) -> str:
    if word.isascii():
        return word.lower()
    return _ACCENT.sub("", unicodedata.normalize("NFD", word[:100].casefold())).replace("ı", "i")


class FoldedText:
    """A text's words, without case and accents."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.matches = list(_WORD.finditer(text))
        self.words = [_folded(found[0]) for found in self.matches]

    @cached_property
    def _joined(self) -> str:
        return "".join(self.words)

    def may_have(self, term: str) -> bool:
        """Whether the term may be here: inflected, within a compound, or with its words in another order."""
        return all(
            part in self._joined if len(part) > 2 or not part.isascii() else part in self.words
            for part in _loose_stems(term)
        )

    def has_unchanged(self, term: str) -> bool:
        """Whether the term is here as it is written, or in capitals. An ending may follow it."""
        text, term = ("".join(composed(one).split()) for one in (self.text, term))
        return term in text or term.upper() in text or (term.islower() and term in text.lower())


@lru_cache(maxsize=4096)
def _loose_stems(term: str) -> list[str]:
    stems = []
    for written in _SEPARABLE_PREFIX.sub("", term).replace("-", " ").split():
        words = FoldedText(written).words
        if len(words) > 1:
            is_inflected = _HIRAGANA.match(written[-1]) or written.endswith("다")
            ending = 2 if written.endswith(("する", "하다")) else 1 if is_inflected else 0
            stems.append("".join(words[: len(words) - ending] or words))
        elif words:
            word = words[0].removeprefix(_ARABIC_ARTICLE) or words[0]
            ending = 2 if len(word) > 5 else 1 if len(word) > 4 or word[-1] in _VOWELS else 0
            stems.append(word[: max(3, len(word) - ending)])
    return stems


class TermIndex[Meaning]:
    """Finds any of many terms of one language. A word may have a short ending, but no other change."""

    def __init__(self, terms: Iterable[tuple[str, Meaning]], language: str) -> None:
        self._is_english = base_language(language) == "en"
        self._by_start: dict[tuple[str, ...], list[tuple[list[str], str, Meaning]]] = defaultdict(list)
        for text, meaning in terms:
            if words := FoldedText(text).words:
                self._by_start[tuple(map(self._root, words[:2]))].append((words, text, meaning))
        self._first_roots = {start[0] for start in self._by_start}

    def find(self, text: FoldedText) -> list[tuple[tuple[int, int], Meaning]]:
        """The span and the meaning of each term, in order. Of those that start together, the longest."""
        found, index = [], 0
        while index < len(text.words):
            length = 1
            if hits := self._terms_at(text, index):
                words, _, meaning = max(hits, key=lambda hit: (len(hit[0]), sum(map(len, hit[0]))))
                length = len(words)
                found.append(((text.matches[index].start(), text.matches[index + length - 1].end()), meaning))
            index += length
        return found

    def _terms_at(self, text: FoldedText, index: int) -> list[tuple[list[str], str, Meaning]]:
        firsts = self._first_roots.intersection(_starts(text.words[index]))
        if not firsts:
            return []
        seconds = [(root,) for word in text.words[index + 1 : index + 2] for root in _starts(word)]
        return [
            (words, written, meaning)
            for first in sorted(firsts)
            for second in ((), *seconds)
            for words, written, meaning in self._by_start.get((first, *second), ())
            if len(words) <= len(text.words) - index
            and all(map(self._is_form, words, text.words[index : index + len(words)]))
            and (not _is_acronym(written) or text.matches[index][0].startswith(written))
        ]

    def _root(self, word: str) -> str:
        """The word without a last vowel that its other forms may change."""
        return (
            word[:-1] if len(word) > _SHORTEST_INFLECTED - self._is_english and word[-1] in _VOWELS else word
        )

    def _is_form(self, word: str, form: str) -> bool:
        if self._is_english:
            return form in (word, word + "s", word + "es") or (word[-1] == "y" and form == word[:-1] + "ies")
        root = self._root(word)
        is_inflected = form.startswith(root) and len(form) - len(root) <= _LONGEST_ENDING
        return form == word or (len(word) >= _SHORTEST_INFLECTED and is_inflected)


def _starts(word: str) -> list[str]:
    """The roots of which this word may be a form."""
    return [word[: len(word) - ending] for ending in range(min(len(word), _LONGEST_ENDING + 1))]


def _is_acronym(term: str) -> bool:
    """Its case counts, so that "IT" is not found in "it"."""
    return len(term) <= 5 and term.isalpha() and term.isupper()
