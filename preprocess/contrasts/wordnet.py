"""Antonyms, synonyms and sister terms, from the database files of WordNet 3 (Princeton University)."""

from pathlib import Path
from typing import NamedTuple

from fairseq_qe.errors import InputError

# WordNet's name for each of spaCy's parts of speech.
_FILES = {"NOUN": "noun", "VERB": "verb", "ADJ": "adj", "ADV": "adv"}
_ANTONYM, _SIMILAR, _HYPERNYM, _HYPONYM = "!", "&", "@", "~"
# A word's senses are listed by frequency. The rare ones would give antonyms of another meaning.
_COMMON_SENSES = 3


class _Pointer(NamedTuple):
    """A relation to another synset. Words count from 1, and 0 is the whole synset."""

    symbol: str
    synset: str
    word: int
    other_word: int


class _Synset(NamedTuple):
    words: list[str]
    pointers: list[_Pointer]


class WordNet:
    """Each method takes a lemma in lower case, and spaCy's name of its part of speech."""

    def __init__(self, folder: Path) -> None:
        self._synsets: dict[tuple[str, str], _Synset] = {}
        self._senses: dict[tuple[str, str], list[str]] = {}
        for part, name in _FILES.items():
            for fields in _read_rows(folder / f"data.{name}"):
                self._synsets[fields[0], part] = _parse_synset(fields)
            for fields in _read_rows(folder / f"index.{name}"):
                self._senses[fields[0], part] = fields[-int(fields[2]) :]

    def antonyms(self, lemma: str, part: str) -> list[str]:
        """Those of the commonest sense that has any. An adjective may have those of a similar one."""
        senses = self._synsets_of(lemma, part)[:_COMMON_SENSES]
        for synset in senses:
            own = [p for p in synset.pointers if p.symbol == _ANTONYM and synset.words[p.word - 1] == lemma]
            if own:
                return [self._synsets[p.synset, part].words[p.other_word - 1] for p in own]
        similar = self._related(senses[:1], _SIMILAR, part)
        return [synset.words[0] for synset in self._related(similar[:1], _ANTONYM, part)]

    def sisters(self, lemma: str, part: str) -> list[str]:
        """Other kinds of the same thing, as ``cousin`` is for ``sibling``. None is a synonym."""
        senses = self._synsets_of(lemma, part)
        same = {word for synset in senses for word in synset.words}
        sisters = self._related(self._related(senses[:1], _HYPERNYM, part), _HYPONYM, part)
        return [word for synset in sisters for word in self._usual_words(synset, part) if word not in same]

    def synonyms(self, lemma: str, part: str) -> list[str]:
        """Words whose commonest sense is the lemma's commonest."""
        senses = self._synsets_of(lemma, part)[:1]
        return [word for synset in senses for word in self._usual_words(synset, part) if word != lemma]

    def _synsets_of(self, lemma: str, part: str) -> list[_Synset]:
        return [self._synsets[number, part] for number in self._senses.get((lemma, part), [])]

    def _usual_words(self, synset: _Synset, part: str) -> list[str]:
        return [word for word in synset.words if self._synsets_of(word, part)[:1] == [synset]]

    def _related(self, synsets: list[_Synset], symbol: str, part: str) -> list[_Synset]:
        pointers = [pointer for synset in synsets for pointer in synset.pointers if pointer.symbol == symbol]
        return [self._synsets[pointer.synset, part] for pointer in pointers]


def _read_rows(path: Path) -> list[list[str]]:
    if not path.is_file():
        raise InputError(f"{path}: no such file; name the folder of WordNet's database, such as its dict/")
    lines = path.read_text("utf-8").splitlines()
    # The licence at the top is indented, and a gloss follows a bar.
    return [line.partition("|")[0].split() for line in lines if not line.startswith(" ")]


def _parse_synset(fields: list[str]) -> _Synset:
    words_end = 4 + 2 * int(fields[3], 16)
    words = [word.partition("(")[0].lower() for word in fields[4:words_end:2]]
    pointers = []
    for start in range(words_end + 1, words_end + 1 + 4 * int(fields[words_end]), 4):
        symbol, synset, _, ends = fields[start : start + 4]
        pointers.append(_Pointer(symbol, synset, int(ends[:2], 16), int(ends[2:], 16)))
    return _Synset(words, pointers)
