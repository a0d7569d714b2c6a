"""What a translation model's subwords and tokeniser leave in its output."""

import html
from collections.abc import Callable, Collection, Sequence

import regex

from fairseq_qe.errors import InputError

# Each marker, how it stands in a line of subwords, and fairseq's option that undoes it.
_MARKERS = {
    "@@": (regex.compile(r"[^\s@]@@(?!\S)"), "--post-process subword_nmt"),
    "▁": (regex.compile(r"▁[^\s▁]"), "--post-process sentencepiece"),
    "##": (regex.compile(r"(?<!\S)##\w"), "--bpe bert"),
    "Ġ": (regex.compile(r"(?<!\S)Ġ[^\s]"), "--bpe hf_byte_bpe"),
    "</w>": (regex.compile(r"\S</w>(?!\S)"), "--bpe"),
    "_EOW": (regex.compile(r"_EOW(?!\S)"), "--post-process _EOW"),
}
# Text can hold a marker by chance: Ġ is a Maltese letter, and ## starts a heading.
_SHARE_OF_SYMBOLS, _SHARE_OF_LINES = {"Ġ": 0.2}, {"Ġ": 0.9}
_MOSES_ESCAPE = regex.compile(r"&(?:amp|lt|gt|apos|quot|#124|#91|#93);")
_CHINESE = r"[\p{Han}、-〿！-･]"
# Inside Chinese; and in Tibetan, after a tsheg or before a clitic.
_ADDED_SPACE = regex.compile(
    rf"(?<={_CHINESE})\s++(?={_CHINESE})|(?<=་)\s++(?=\p{{Tibetan}})|(?<=[ཀ-ྼ])\s++(?=(?:འ[ིོངམ]|ས|ར)(?:་|\s|$))"
)


def check_symbols(
    symbols: Sequence[str], decode: Callable[[str], str], name: str, other_way: str = ""
) -> None:
    """Refuse a dictionary of subwords whose markers ``decode`` does not remove."""
    for marker, (pattern, option) in _MARKERS.items():
        marked = list(filter(pattern.search, symbols))
        is_used = len(marked) > _SHARE_OF_SYMBOLS.get(marker, 0.002) * len(symbols)
        if is_used and marker in decode(" ".join(["a", *marked[:3], "a"])):
            raise InputError(
                f"{name} has subwords such as {marked[0]!r}, but QE reads words: add {option}{other_way}"
            )


def check_lines(lines: Collection[str], name: str) -> None:
    """Refuse text that is still in subwords. One odd line is never an error."""
    for marker, (pattern, option) in _MARKERS.items():
        if sum(bool(pattern.search(line)) for line in lines) >= max(
            2, _SHARE_OF_LINES.get(marker, 0.01) * len(lines)
        ):
            raise InputError(
                f"{name}: has subwords marked by {marker}, but QE reads words; undo them as {option} does"
            )


def untokenized(line: str, segmenter: str) -> str:
    """A line without Moses' escapes, for a segmenter to cut. Chinese and Tibetan are joined up again."""
    if segmenter == "whitespace":
        return line
    line = _MOSES_ESCAPE.sub(lambda escape: html.unescape(escape[0]), line).replace(" @-@ ", "-")
    return line if segmenter == "moses" else _ADDED_SPACE.sub("", line)
