"""The guard against raw text, in a script without spaces, where text that is cut into words is needed."""

from collections.abc import Collection

import regex

from fairseq_qe.text.scripts import UNSPACED_ALPHABETS, count_scripts
from fairseq_qe.text.segmenters import icu_words

# Segmenters all but never leave this many Chinese characters or Tibetan syllables in a word, or a full stop.
_UNCUT_RUN = regex.compile(
    r"\p{Han}{7}|[\p{Han}\p{Hiragana}\p{Katakana}][，。！？；：、]|(?:\p{Tibetan}{1,20}?་){6}"
)
# In the other scripts, ICU's dictionaries tell how many words a run of letters has.
_RUN_OF_LETTERS = regex.compile(rf"[{UNSPACED_ALPHABETS}]{{8,}}|[\p{{Han}}\p{{Hiragana}}]{{6,}}")
_WORDS_IN_AN_UNCUT_RUN = 4
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_LANGUAGE_OF_SCRIPT = {"Han": "Chinese", "Myanmar": "Burmese"}
_SCRIPTS = ("Han", "Tibetan", "Thai", "Lao", "Khmer", "Myanmar")


def uncut_language(lines: Collection[str], enough: int) -> str | None:
    """The name of the lines' language, if half of them and at least ``enough`` are not cut into words."""
    lines = [line for line in lines if any(map(str.isalpha, line))]
    uncut = list(filter(_is_uncut, lines))
    if len(uncut) < max(enough, len(lines) / 2):
        return None
    text = "".join(uncut)
    script = max(_SCRIPTS, key=count_scripts(text).__getitem__)
    if script == "Han" and len(_KANA.findall(text)) > len(uncut):
        return "Japanese"
    return _LANGUAGE_OF_SCRIPT.get(script, script)


def _is_uncut(line: str) -> bool:
    if _UNCUT_RUN.search(line):
        return True
    return any(len(icu_words(run)) >= _WORDS_IN_AN_UNCUT_RUN for run in _RUN_OF_LETTERS.findall(line))
