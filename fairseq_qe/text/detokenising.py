"""Undoing what a translation model's subwords and tokeniser leave in its output."""

import html

import regex

_MOSES_ESCAPE = regex.compile(r"&(?:amp|lt|gt|apos|quot|#124|#91|#93);")
_CHINESE = r"[\p{Han}、-〿！-･]"
# Inside Chinese; and in Tibetan, after a tsheg or before a clitic.
_ADDED_SPACE = regex.compile(
    rf"(?<={_CHINESE})\s++(?={_CHINESE})|(?<=་)\s++(?=\p{{Tibetan}})|(?<=[ཀ-ྼ])\s++(?=(?:འ[ིོངམ]|ས|ར)(?:་|\s|$))"
)


def without_subwords(line: str, scheme: str) -> str:
    """Join the pieces of ``subword_nmt`` or ``sentencepiece``. Text that is not in pieces stays as it is."""
    if scheme == "sentencepiece":
        return line.replace(" ", "").replace("▁", " ").strip() if "▁" in line else line
    return "".join(piece[:-2] if _goes_on(piece) else piece + " " for piece in line.split(" ")).rstrip()


def _goes_on(piece: str) -> bool:
    """Whether subword-nmt has marked the piece. ``@@name@@`` is a placeholder, and no piece."""
    is_placeholder = len(piece) > 4 and "@@" in piece[:-3]
    return piece.endswith("@@") and not is_placeholder


def untokenized(line: str, segmenter: str) -> str:
    """A line without Moses' escapes, for a segmenter to cut. Chinese and Tibetan are joined up again."""
    if segmenter == "whitespace":
        return line
    line = _MOSES_ESCAPE.sub(lambda escape: html.unescape(escape[0]), line).replace(" @-@ ", "-")
    return line if segmenter == "moses" else _ADDED_SPACE.sub("", line)
