"""Catches whole files that are the wrong kind of text. One odd line is never an error."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from typing import TypeVar

import regex

from fairseq_qe.errors import InputError
from fairseq_qe.text.languages import LanguagePair

Row = TypeVar("Row", bound=Sequence[str])

# The head of the input is judged, so that the verdict comes before any output, also from a pipe.
SAMPLE_LINES = 1000
_SAMPLE_CHARS = 300
# A file is wrong when this share of its lines is, and at least this many distinct ones.
_MOST, _ENOUGH_LINES = 0.9, 2
# Segmenters all but never leave this many Chinese characters or Tibetan syllables in a word.
_UNSEGMENTED = regex.compile(r"\p{Han}{7}|\p{Han}[，。！？；：、]|(?:\p{Tibetan}+?་){6}")

_LANGUAGES = {
    "Latin": "ca cs da de en es et fi fr ha hr hu id is it lt lv ms nb nl no pl pt ro sk sl sv sw tr vi",
    "Han": "ja zh",
    "Cyrillic": "be bg mk ru uk",
    "Arabic": "ar fa ps ur",
    "Devanagari": "hi mr ne",
    "Tibetan": "bo dz",
    "Bengali": "bn",
    "Greek": "el",
    "Gujarati": "gu",
    "Hangul": "ko",
    "Hebrew": "he",
    "Khmer": "km",
    "Sinhala": "si",
    "Tamil": "ta",
    "Thai": "th",
}
_SCRIPT_OF = {code: script for script, codes in _LANGUAGES.items() for code in codes.split()}
# Kana count with Han, as Japanese mixes them.
_SCRIPT = regex.compile(
    "|".join(rf"(?P<{s}>\p{{{s}}}{'|[ぁ-ヿ]' * (s == 'Han')})" for s in _LANGUAGES) + r"|(?P<other>\p{L})"
)


def script_of(language: str) -> str | None:
    return _SCRIPT_OF.get(language)


@cache
def _script(character: str) -> str | None:
    match = _SCRIPT.match(character) if character.isalpha() else None
    return match.lastgroup if match else None


def _scripts(line: str) -> Counter[str]:
    return Counter(script for script in map(_script, line) if script)


def _mostly(flags: Sequence[bool], enough: int = _ENOUGH_LINES) -> bool:
    return sum(flags) >= max(enough, _MOST * len(flags))


def _is_raw(lines: Collection[str]) -> bool:
    return sum(bool(_UNSEGMENTED.search(line)) for line in lines) >= max(_ENOUGH_LINES, len(lines) / 2)


def checked_words(rows: Iterable[Row], names: Sequence[str], remedy: str) -> Iterator[Row]:
    """Check now that the first rows, of whatever language, are cut into words, and return all of them."""
    rows = iter(rows)
    head = list(islice(rows, SAMPLE_LINES))
    for side, name in enumerate(names):
        lines = [line for line in {row[side][:_SAMPLE_CHARS] for row in head} if any(map(_script, line))]
        if _is_raw(lines):
            scripts = _scripts("".join(lines))
            language = "Tibetan" if scripts["Tibetan"] > scripts["Han"] else "Chinese"
            raise InputError(f"{name}: is raw {language} text, not segmented into words; {remedy}")
    return chain(head, rows)


@dataclass
class ScriptCheck:
    """Checks (source, translation) rows against their languages.

    Attributes:
        names: What to call the two sides in an error.
        tokenized: The text is said to be cut into words already.
        vocabularies: For each side, whether a model knows a character, if there is a model.
        remedy: How to mend text that should be tokenised and is not.
    """

    langs: LanguagePair
    names: Sequence[str]
    tokenized: bool = False
    vocabularies: Sequence[Callable[[str], bool]] = ()
    remedy: str = "leave out --tokenized"

    def checked(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Check the first rows now, and return all of them."""
        rows = iter(rows)
        head = list(islice(rows, SAMPLE_LINES))
        pairs = {(row[0][:_SAMPLE_CHARS], row[1][:_SAMPLE_CHARS]) for row in head}
        self._check_swap(pairs)
        for side in (0, 1):
            # A translation that copies its source is a fault to be scored, not a wrong file.
            lines = {pair[side] for pair in pairs if side == 0 or pair[0].split() != pair[1].split()}
            self._check_side(side, [line for line in lines if _scripts(line)])
        return chain(head, rows)

    def _check_swap(self, pairs: Iterable[tuple[str, str]]) -> None:
        source, target = (_SCRIPT_OF.get(code) for code in self.langs.base())
        if not source or not target or source == target:
            return
        scripts = [(_scripts(src), _scripts(mt)) for src, mt in pairs]
        # Latin letters turn up in every language, so only the other script tells the sides apart.
        swapped = [
            (target in src and target not in mt and source in mt)
            if source == "Latin"
            else (source in mt and source not in src and target in src)
            for src, mt in scripts
            if src and mt
        ]
        if _mostly(swapped, enough=1):
            raise InputError(
                f"{self.names[0]} is in {target} script and {self.names[1]} in {source} script, "
                f"but the pair is {self.langs}: the sides are swapped"
            )

    def _check_side(self, side: int, lines: Sequence[str]) -> None:
        name, language = self.names[side], self.langs.base()[side]
        scripts = [_scripts(line) for line in lines]
        main = max(total := sum(scripts, Counter()), key=total.__getitem__, default="")
        found = "an unknown" if main == "other" else main
        expected = _SCRIPT_OF.get(language)
        # Latin alone may be names, code or URLs, which are left untranslated; it takes more to be sure.
        enough = 10 if found == "Latin" else _ENOUGH_LINES
        if expected and _mostly([expected not in counts for counts in scripts], enough):
            raise InputError(f"{name}: is in {found} script, but {language} is written in {expected} script")
        if self.vocabularies:
            knows = self.vocabularies[side]
            # Of the main script alone: a few Latin names do not make the rest readable.
            letters = [[c for c in line if _script(c) == main] for line in lines]
            if _mostly([sum(map(knows, line)) < 0.1 * len(line) for line in letters], enough):
                raise InputError(f"{name}: is in {found} script, which the model's vocabulary cannot read")
        if self.tokenized and expected in ("Han", "Tibetan") and _is_raw(lines):
            raise InputError(f"{name}: is raw {language} text, not cut into words; {self.remedy}")
