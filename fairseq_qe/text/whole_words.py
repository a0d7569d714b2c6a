"""Widening a stretch of a line to whole words, without a word segmenter."""

import regex

from fairseq_qe.text.scripts import CJK_CHARACTERS, UNSPACED_ALPHABETS

# A character of a word that ends at a space, at punctuation or at a Tibetan tsheg.
_IN_WORD = regex.compile(rf"(?![{CJK_CHARACTERS}{UNSPACED_ALPHABETS}ー])[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]")
_MARK = regex.compile(r"\p{M}")
# A stretch grows by at most this many characters at each end.
_REACH = 40


def whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    """Widen a stretch so that it cuts no word. Without spaces, a word is a letter with its marks."""
    lowest, highest = max(start - _REACH, 0), min(end + _REACH, len(text))
    while start > lowest and _cuts_word(text, start):
        start -= 1
    while end < highest and _cuts_word(text, end):
        end += 1
    return start, end


def _cuts_word(text: str, place: int) -> bool:
    if not 0 < place < len(text) or text[place - 1].isspace():
        return False
    return bool(_MARK.match(text, place) or (_IN_WORD.match(text, place - 1) and _IN_WORD.match(text, place)))
