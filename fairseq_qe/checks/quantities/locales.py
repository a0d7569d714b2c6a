"""A language's locale in CLDR, the Unicode Consortium's data on how languages write numbers and dates."""

import re
import unicodedata
from functools import lru_cache
from typing import TYPE_CHECKING

from fairseq_qe.text.languages import CACHED_LANGUAGES, base_language, names_a_language, standard_tag

if TYPE_CHECKING:
    from babel import Locale

_UNSPACED = {"zh", "yue", "wuu", "lzh", "ja", "th", "lo", "km", "my", "bo", "dz"}
_SIGNS = dict(zip("．：％／－−‑’\xa0\u202f\u2009İ＄￡￥º", ".:%/---'   i$£¥°", strict=True))
# Python's \w leaves out combining marks, without which most Indic words fall apart.
_MARKS = "".join(chr(code) for code in range(0x300, 0x1900) if unicodedata.category(chr(code))[0] == "M")
LETTER = rf"(?:[^\W\d_]|[{_MARKS}])"
WORD = re.compile(rf"[^\W\d_]+(?:[{_MARKS}]+[^\W\d_]*)*")
_ODD_CHARACTER = re.compile(rf"[^\D0-9]|[{re.escape(''.join(_SIGNS))}]")


@lru_cache(maxsize=CACHED_LANGUAGES)
def cldr_locale(language: str) -> "Locale | None":
    """The closest locale that CLDR has, if it knows the language."""
    from babel import Locale, UnknownLocaleError

    for tag in (standard_tag(language), base_language(language)) if names_a_language(language) else ():
        try:
            return Locale.parse(tag, sep="-")
        except (UnknownLocaleError, ValueError):
            continue
    return None


@lru_cache(maxsize=CACHED_LANGUAGES)
def separators(language: str) -> tuple[str, str]:
    """The decimal sign and the sign between groups of digits. Both are empty for an unknown language."""
    locale = cldr_locale(language)
    if not locale:
        return "", ""
    symbols = locale.number_symbols["latn"]
    return symbols["decimal"], plain(symbols["group"])


@lru_cache(maxsize=CACHED_LANGUAGES)
def writes_percent_first(language: str) -> bool:
    """Whether the language writes 50% as %50, as Turkish does."""
    locale = cldr_locale(language)
    return locale is not None and locale.percent_formats[None].pattern.startswith("%")


@lru_cache(maxsize=CACHED_LANGUAGES)
def is_unspaced(language: str) -> bool:
    """Whether the language is written without spaces between its words."""
    return base_language(language) in _UNSPACED


def plain(text: str) -> str:
    """The text in lower case, with ASCII digits and signs. Every character keeps its index."""
    if not text.isascii():
        text = _ODD_CHARACTER.sub(lambda found: _SIGNS.get(found[0]) or str(int(found[0])), text)
    return text.lower()


def stem(word: str) -> str:
    """The start of a word that its inflected forms are likely to share."""
    return word[: max(4, len(word) - 2)] if len(word) > 4 else word[:3]
