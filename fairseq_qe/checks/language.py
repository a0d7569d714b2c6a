"""The rule that a line is clearly in another language than it should be.

A false alarm is a fault too. So only running text is judged: names, code, placeholders and whatever else the
line shares with its source are left out, and a short label is never judged.
"""

import math
import tempfile
from contextlib import suppress
from functools import cache, lru_cache
from threading import Lock, Thread
from typing import TYPE_CHECKING, NamedTuple

import regex

from fairseq_qe.errors import naming_errors
from fairseq_qe.text.languages import CACHED_LANGUAGES, base_language, names_a_language
from fairseq_qe.text.normalisation import composed
from fairseq_qe.text.scripts import count_scripts, script_of_language, script_of_letter

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

# The start of a line is enough to tell its language.
_JUDGED_CHARACTERS = 1000
_NOT_PROSE = regex.compile(
    r"""
    <[^<>]*> | \{[^{}]*\} | `[^`]*` | &\#?\w+; | %(?:\(\w+\))?[-#\d.$]*[a-zA-Z]  # markup and placeholders
    | (?<![!-~]) [!-~]*? (?: [_=@\\|] | :// | \w\(\) | [a-z][./][a-z] | (?<!\S)--?[a-z] ) [!-~]*  # code
    | (?<!\p{L}) (?=\p{L}*\p{Latin}) (?=\p{L}*[\p{Cyrillic}\p{Greek}]) \p{L}+  # typed with look-alike letters
    """,
    regex.VERBOSE,
)
_WORD = regex.compile(r"\p{Latin}[\p{Latin}\p{M}'’·-]*|[^\W\d_\p{Latin}]+")
_CASELESS_LETTER = regex.compile(r"\p{Lo}")
_LETTERS_IN_A_WORD = 4

# Running text has at least this many common words: those that are not capitalised.
_ENOUGH_WORDS = 2
# A copy of the source may be a command or a title, so it needs more.
_ENOUGH_COPIED_WORDS = 6
# A line is in a script other than Latin if it has this many letters of it, and they are this share of all.
_ENOUGH_LETTERS, _MOST_LETTERS = 5, 0.8
# Another language must be likelier than the expected one by this many nats, for each square root of the
# line's bytes, which is the scale of the identifier's confidence. The fewer the words, the more it takes.
_CLEAR_LEAD, _LEAD_FOR_FEW_WORDS = 1.0, 4.0

# Languages that the identifier cannot tell apart reliably, so that each passes for the others.
_ALIKE = (
    {"bs", "hr", "sr"},
    {"mk", "sr"},
    {"id", "ms"},
    {"da", "nb", "nn", "no"},
    {"lzh", "wuu", "yue", "zh"},
    {"ar", "ary", "arz"},
    {"bo", "dz"},
)
# Right lines of their larger neighbours are often taken for these, so none is named as the other language.
_NEVER_NAMED = {"an", "la", "oc", "sa", "vo", "wa"}
_LOADING = Lock()


class OtherLanguage(NamedTuple):
    """What a line is in: a language, by its code, or else a script, by its name."""

    name: str
    is_script: bool = False

    def __str__(self) -> str:
        return f"{self.name} script" if self.is_script else f"the language {self.name}"


def other_language(
    text: str, language: str, source: str = "", enough_letters: int = _ENOUGH_LETTERS
) -> OtherLanguage | None:
    """What the text is in, if that is clearly not ``language``.

    Args:
        source: The text that it translates.
        enough_letters: So many letters show a script other than Latin. Many lines together need fewer each.
    """
    words = own_words(text, source)
    expected, letters = script_of_language(language), count_scripts("".join(words))
    if not letters:
        return None
    script, count = letters.most_common(1)[0]
    if expected and script != expected:
        if script == "Latin":  # Latin names and terms turn up in every language.
            is_clear = not letters[expected] and is_running_text(words)
        else:
            is_clear = count >= max(enough_letters, _MOST_LETTERS * letters.total())
        if is_clear:
            return OtherLanguage(script, is_script=True)
    if expected:
        words = [word for word in words if script_of_letter(word[0]) == expected]
    return _identify(words, language) if is_running_text(words) else None


def left_in_source_language(text: str, language: str, source: str, source_language: str) -> bool:
    """Whether the text is a sentence of the source's own words, clearly in the source's language."""
    if own_words(text, source) or _common_words(own_words(text)) < _ENOUGH_COPIED_WORDS:
        return False
    found = _identify(own_words(text), language)
    return found is not None and base_language(found.name) in _alike(base_language(source_language))


def own_words(text: str, source: str = "") -> list[str]:
    """The words of the text that are prose, and that its source does not have too."""
    copied = _word_set(source)
    prose = _NOT_PROSE.sub(" ", composed(text)[:_JUDGED_CHARACTERS])
    return [word for word in _WORD.findall(prose) if word.casefold() not in copied]


@lru_cache(maxsize=16)  # A source's candidates follow each other.
def _word_set(text: str) -> set[str]:
    return {word.casefold() for word in _WORD.findall(composed(text)[: 3 * _JUDGED_CHARACTERS])}


def is_running_text(words: list[str]) -> bool:
    """False for names, sizes and short labels."""
    return _common_words(words) >= _ENOUGH_WORDS


def _common_words(words: list[str]) -> float:
    """About how many of the words are not names. Scripts without capitals are counted by their letters."""
    caseless = len(_CASELESS_LETTER.findall("".join(words)))
    return sum(word[0].islower() for word in words) + caseless / _LETTERS_IN_A_WORD


def start_loading_identifier() -> None:
    """Load the language identifier on another core, while the caller loads its model."""

    def load() -> None:
        with suppress(OSError):  # The first use will try again, and report it.
            _identifier()

    Thread(target=load, daemon=True).start()


def _identifier() -> "LanguageIdentifier":
    with _LOADING:
        return _load_identifier()


@cache
def _load_identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    with naming_errors(tempfile.gettempdir()):  # It unpacks its model there.
        return LanguageIdentifier.from_model_file(MODEL_FILE)


def _identify(words: list[str], language: str) -> OtherLanguage | None:
    """The language that is clearly likelier than ``language``, if there is one."""
    if not names_a_language(language) or not (expected := _identifiers_labels(language)):
        return None
    text = f" {' '.join(words)} "
    ranked = _identifier().rank(text)
    own_score = next(score for label, score in ranked if label in expected)
    label, score = next(item for item in ranked if len(item[0]) == 2 and item[0] not in _NEVER_NAMED)
    lead = (score - own_score) / math.sqrt(len(text.encode()))
    return OtherLanguage(label) if lead > _CLEAR_LEAD + _LEAD_FOR_FEW_WORDS / _common_words(words) else None


@lru_cache(maxsize=CACHED_LANGUAGES)
def _identifiers_labels(language: str) -> set[str]:
    """The identifier's labels that pass for this language. There are none if it does not know it."""
    base = base_language(language)
    if script_of_language(language) not in (None, script_of_language(base)) and base != "sr":
        return set()  # It knows Hindi, but not Hindi in Latin letters.
    return {label for label in _identifier().labels if base_language(label) in _alike(base)}


def _alike(language: str) -> set[str]:
    return {language}.union(*(group for group in _ALIKE if language in group))
