"""Guards against text that is still in a translation model's subwords."""

from collections.abc import Callable, Collection, Sequence

import regex

from fairseq_qe.errors import InputError

# Each marker, how it stands in a line of subwords, and fairseq's option that undoes it. A piece has its
# neighbour beside the marker, and no second marker, as the placeholders @@name@@ and ##ID## have.
_MARKERS = {
    "@@": (regex.compile(r"(?<!\S)(?:(?!@@)\S)++@@ \S"), "--post-process subword_nmt"),
    "▁": (regex.compile(r"▁[^\s▁]"), "--post-process sentencepiece"),
    "##": (regex.compile(r"\S ##\w(?:(?!##)\S)*+(?!\S)"), "--bpe bert"),
    "Ġ": (regex.compile(r"(?<!\S)Ġ[^\s]"), "--bpe hf_byte_bpe"),
    "</w>": (regex.compile(r"\S</w>(?!\S)"), "--bpe"),
    "_EOW": (regex.compile(r"_EOW(?!\S)"), "--post-process _EOW"),
}
# Text can hold a marker by chance, so it takes this share of the symbols or lines. Ġ is a Maltese letter.
_SHARE_OF_SYMBOLS, _SHARE_OF_LINES = 0.002, 0.01
_SHARE_OF_MALTESE_SYMBOLS, _SHARE_OF_MALTESE_LINES = 0.2, 0.9
_ENOUGH_LINES = 2


def check_symbols(
    symbols: Sequence[str], decode: Callable[[str], str], name: str, other_way: str = ""
) -> None:
    """Refuse a dictionary of subwords whose markers ``decode`` does not remove."""
    for marker, (pattern, option) in _MARKERS.items():
        marked = [symbol for symbol in symbols if marker in symbol and pattern.search(f"a {symbol} a")]
        share = _SHARE_OF_MALTESE_SYMBOLS if marker == "Ġ" else _SHARE_OF_SYMBOLS
        if len(marked) > share * len(symbols) and marker in decode(" ".join(["a", *marked[:3], "a"])):
            raise InputError(
                f"{name} has subwords such as {marked[0]!r}, but QE reads words: add {option}{other_way}"
            )


def check_lines(lines: Collection[str], name: str, override: str) -> None:
    """Refuse text that is still in subwords. One odd line is never an error."""
    for marker, (pattern, option) in _MARKERS.items():
        marked = sum(marker in line and bool(pattern.search(line)) for line in lines)
        share = _SHARE_OF_MALTESE_LINES if marker == "Ġ" else _SHARE_OF_LINES
        if marked >= max(_ENOUGH_LINES, share * len(lines)):
            raise InputError(
                f"{name}: has subwords marked by {marker}, but QE reads words; undo them as {option} does, "
                f"or use {override} if they are text"
            )
