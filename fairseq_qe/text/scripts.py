"""Writing systems: which one a letter belongs to, and which ones a language is written in."""

from collections import Counter
from functools import cache, lru_cache

import regex

from fairseq_qe.text.languages import CACHED_LANGUAGES, base_language, stated_script, usual_script

# Character classes for a regular expression: scripts in which a character is about a syllable or a word, and
# alphabets that have no spaces between their words.
CJK_CHARACTERS = r"\p{Han}\p{Hiragana}\p{Katakana}"
UNSPACED_ALPHABETS = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

UNKNOWN_SCRIPT = "an unknown"
_NAMES = {
    "Latn": "Latin",
    "Hani": "Han",
    "Cyrl": "Cyrillic",
    "Arab": "Arabic",
    "Deva": "Devanagari",
    "Tibt": "Tibetan",
    "Armn": "Armenian",
    "Beng": "Bengali",
    "Ethi": "Ethiopic",
    "Geor": "Georgian",
    "Grek": "Greek",
    "Gujr": "Gujarati",
    "Guru": "Gurmukhi",
    "Hang": "Hangul",
    "Hebr": "Hebrew",
    "Khmr": "Khmer",
    "Knda": "Kannada",
    "Laoo": "Lao",
    "Mlym": "Malayalam",
    "Mong": "Mongolian",
    "Mymr": "Myanmar",
    "Orya": "Oriya",
    "Sinh": "Sinhala",
    "Taml": "Tamil",
    "Telu": "Telugu",
    "Thai": "Thai",
}
# ISO 15924's codes for a variant of a script or a mixture. Kana count as Han, since Japanese mixes them.
_VARIANTS = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hani", "Hira": "Hani", "Kana": "Hani", "Kore": "Hang"}
# Languages that are commonly written in several scripts, so that a bare code does not say which.
_OF_SEVERAL_SCRIPTS = {"az", "bs", "kk", "ks", "ku", "mn", "pa", "pi", "sa", "sd", "sr", "ug", "uz"}
_LETTERS = {name: rf"\p{{{name}}}" for name in _NAMES.values()} | {"Han": f"[{CJK_CHARACTERS}ー]"}
_LETTER = regex.compile("|".join(f"(?P<{name}>{letters})" for name, letters in _LETTERS.items()))


@lru_cache(maxsize=CACHED_LANGUAGES)
def script_of_language(code: str) -> str | None:
    """The name of the script that text with this language code must be in, or ``None`` if that is open."""
    script = stated_script(code)
    if not script and base_language(code) not in _OF_SEVERAL_SCRIPTS:
        script = usual_script(code)
    return _NAMES.get(_VARIANTS.get(script, script)) if script else None


@cache
def script_of_letter(character: str) -> str | None:
    """The name of a letter's script, or ``None`` if the character is no letter."""
    if not character.isalpha():
        return None
    match = _LETTER.match(character)
    return match.lastgroup if match else UNKNOWN_SCRIPT


def count_scripts(text: str) -> Counter[str]:
    """How many letters of each script the text has."""
    return Counter(filter(None, map(script_of_letter, text)))
