"""Word segmenters. None of them loses or changes a character other than whitespace."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from itertools import accumulate

import regex

from fairseq_qe.errors import InputError
from fairseq_qe.text.languages import base_language
from fairseq_qe.text.tibetan.syllables import split_syllables

Segmenter = Callable[[str], list[str]]

SEGMENTER_NAMES = "moses, jieba, pkuseg, pkuseg:MODEL, tibetan, tibetan:FILE, syllables or whitespace"
_PLAIN_NAMES = ("moses", "jieba", "pkuseg", "tibetan", "syllables", "whitespace")
_DEFAULTS = {"zh": "jieba", "bo": "tibetan", "dz": "syllables"}

# What belongs to the character before it; joiners, which hold on to both sides; and the halves of a flag.
_ATTACHED = regex.compile(
    r"[\p{M}\p{Emoji_Modifier}\U000e0020-\U000e007f]|(?P<joiner>[\u200c\u200d])|\p{Regional_Indicator}{2}"
)


def default_segmenter(language: str) -> str:
    """For MLQE-PE's languages, the segmenter that it was cut with."""
    return _DEFAULTS.get(base_language(language), "moses")


def check_segmenter(name: str) -> str:
    if name not in _PLAIN_NAMES and not name.startswith(("pkuseg:", "tibetan:")):
        raise InputError(f"{name!r} is not a segmenter; choose {SEGMENTER_NAMES}")
    return name


def stored_segmenter(name: str, side: str) -> str:
    """A segmenter that a checkpoint names. pkuseg unpickles a folder, so only the user may name one."""
    if name.startswith("pkuseg:"):
        import spacy_pkuseg

        if name.removeprefix("pkuseg:") not in spacy_pkuseg.config.available_models:
            raise InputError(
                f"the model's text was cut by {name!r}, and a pkuseg folder can run code; "
                f"name yours with --{side}-segmenter pkuseg:FOLDER"
            )
    return name


@cache
def load_segmenter(name: str, language: str) -> Segmenter:
    """A function from a line to its words. ``pkuseg:MODEL`` takes a model's name or folder."""
    kind, _, model = check_segmenter(name).partition(":")
    if kind == "whitespace":
        return str.split
    if kind == "syllables":
        return split_syllables
    if kind == "tibetan":
        from fairseq_qe.text.tibetan.crf import SHIPPED_MODEL, WordSegmenter

        return WordSegmenter.read(model or SHIPPED_MODEL)
    if kind == "moses":
        cut = _moses(base_language(language))
    elif kind == "jieba":
        import rjieba

        cut = rjieba.cut
    else:
        cut = _pkuseg(model or "mixed")
    return lambda line: _cut_like(line, cut(" ".join(line.split())))


def word_offsets(line: str, words: Iterable[str]) -> list[tuple[int, int]]:
    """Each word's start and end in the line that it was cut from, in code points."""
    offsets, end = [], 0
    for word in words:
        start = line.index(word, end)
        end = start + len(word)
        offsets.append((start, end))
    return offsets


def _cut_like(line: str, tokens: list[str]) -> list[str]:
    """Cut the line's own characters at whitespace and where the tokens end, but inside no letter or emoji."""
    words, chunks = " ".join(tokens).split(), line.split()
    text = "".join(chunks)
    ends = set(accumulate(map(len, words)))
    for match in _ATTACHED.finditer(text):
        ends -= {match.end() - 1, match.end()} if match["joiner"] else {match.end() - 1}
    ends.update(accumulate(map(len, chunks)))
    cuts = sorted(end for end in ends if end <= len(text))
    return [text[start:end] for start, end in zip([0, *cuts], cuts, strict=False)]


def _moses(language: str) -> Segmenter:
    from sacremoses import MosesTokenizer

    tokenizer = MosesTokenizer(language)
    # Moses deletes control characters, rewrites its own placeholder for "...", and is quadratic in a run
    # of dots. Stand-ins of the same length keep the tokens' ends where they belong.
    control, dots = re.compile("[\0-\x1f]"), re.compile(r"\.{10,}")

    def cut(line: str) -> list[str]:
        line = control.sub("*", line).replace("DOTMULTI", "DOTMULTX")
        line = dots.sub(lambda run: f" {'x' * len(run[0])} ", line)
        return list(tokenizer.tokenize(line, escape=False))

    return cut


def _pkuseg(model: str) -> Segmenter:
    import spacy_pkuseg

    named = model in spacy_pkuseg.config.available_models
    if not named and not os.path.isdir(model):
        raise InputError(f"pkuseg:{model}: neither a folder nor the name of a pkuseg model")
    # A named model reports its download; a folder only draws a warning for each file format that is tried.
    messages = sys.stderr if named else io.StringIO()
    try:
        with redirect_stdout(messages), redirect_stderr(messages):
            cut: Segmenter = spacy_pkuseg.pkuseg(model).cut
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(
            f"pkuseg cannot load its model {model!r} ({error}); give a model's folder as pkuseg:FOLDER"
        ) from None
    return cut
