"""Word segmenters. None of them loses or changes a character other than whitespace."""

import io
import os
import re
import sys
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise

import regex

from fairseq_qe.errors import InputError
from fairseq_qe.outputs import SIDES
from fairseq_qe.text.languages import CACHED_LANGUAGES, LanguagePair, base_language, stated_script
from fairseq_qe.text.normalisation import composed
from fairseq_qe.text.tibetan.syllables import split_syllables

CutLine = Callable[[str], list[str]]

SEGMENTER_NAMES = "moses, icu, jieba, pkuseg, pkuseg:MODEL, tibetan, tibetan:FILE, syllables or whitespace"
_PLAIN_NAMES = ("moses", "icu", "jieba", "pkuseg", "tibetan", "syllables", "whitespace")
_DEFAULTS = {"zh": "jieba", "bo": "tibetan", "dz": "syllables"}
_DEFAULTS |= dict.fromkeys(("ja", "th", "km", "lo", "my", "yue", "wuu", "lzh"), "icu")

# What belongs to the character before it; joiners, which hold on to both sides; and the halves of a flag.
_ATTACHED = regex.compile(
    r"[\p{M}\p{Emoji_Modifier}\U000e0020-\U000e007f]|(?P<joiner>[\u200c\u200d])|\p{Regional_Indicator}{2}"
)


@dataclass(frozen=True)
class Segmenter:
    """A function from a line to its words. It can be sent to another process.

    Canonically equal lines are cut at the same places, and each word is spelt as the line spells it.

    Attributes:
        model_text: The content of the file that ``tibetan:FILE`` names, if a model carries a copy.
    """

    name: str
    language: str
    model_text: str | None = None

    def __post_init__(self) -> None:
        _load(self)  # A wrong name or a missing file shows now.

    def __call__(self, line: str) -> list[str]:
        if self.name == "whitespace":
            return line.split()
        standard = composed(line)
        words = _load(self)(standard)
        return words if standard == line else _spelt_as_in(line, words)


def default_segmenter(language: str) -> str:
    """The name of a language's segmenter.

    For MLQE-PE's languages it is the one that the corpus was cut with.
    """
    if stated_script(language) == "Latn":
        return "moses"
    return _DEFAULTS.get(base_language(language), "moses")


def check_segmenter(name: str) -> str:
    if not isinstance(name, str) or not (name in _PLAIN_NAMES or name.startswith(("pkuseg:", "tibetan:"))):
        raise InputError(f"{name!r} is not a segmenter; choose {SEGMENTER_NAMES}")
    return name


def choose_segmenters(
    langs: LanguagePair,
    given: Sequence[str | None],
    tokenized: bool = False,
    stored: Sequence[str] | None = None,
    stored_models: Mapping[str, str] | None = None,
) -> list[Segmenter]:
    """The source's and the target's segmenter: the one that is given, or else stored, or else the language's.

    Args:
        tokenized: The text is cut already, so both are ``whitespace``.
        stored: The names that a model or a prepared folder has for the two sides.
        stored_models: The content of the files that those names refer to, by name.
    """
    if tokenized:
        return [Segmenter("whitespace", language) for language in langs]
    names = stored or (None, None)
    return [
        choose_segmenter(side, language, own, name, (stored_models or {}).get(name or ""))
        for side, language, own, name in zip(SIDES, langs, given, names, strict=True)
    ]


def choose_segmenter(
    side: str, language: str, given: str | None, stored: str | None = None, stored_model: str | None = None
) -> Segmenter:
    """One side of :func:`choose_segmenters`."""
    if given or not stored:
        return Segmenter(given or default_segmenter(language), language)
    _refuse_pickle(stored, side)
    return Segmenter(stored, language, stored_model)


def read_segmenter_model(name: str) -> str | None:
    """The content of the file that ``tibetan:FILE`` names, for a model to carry.

    Other names give ``None``.
    """
    kind, _, path = name.partition(":")
    if kind != "tibetan" or not path:
        return None
    from fairseq_qe.text.tibetan.crf import WordSegmenter, read_model_text

    text = read_model_text(path)
    WordSegmenter.from_text(text, path)
    return text


def word_offsets(line: str, words: Iterable[str]) -> list[tuple[int, int]]:
    """Each word's start and end in the line that it was cut from, in code points."""
    offsets, end = [], 0
    for word in words:
        start = line.index(word, end)
        end = start + len(word)
        offsets.append((start, end))
    return offsets


def _refuse_pickle(name: str, side: str) -> None:
    """pkuseg unpickles a folder, which can run code. So only the user may name one, and no stored file."""
    if name.startswith("pkuseg:"):
        import spacy_pkuseg

        if name.removeprefix("pkuseg:") not in spacy_pkuseg.config.available_models:
            raise InputError(
                f"the model's text was cut by {name!r}, and a pkuseg folder can run code; "
                f"name yours with --{side}-segmenter pkuseg:FOLDER"
            )


@lru_cache(maxsize=CACHED_LANGUAGES)
def _load(segmenter: Segmenter) -> CutLine:
    """Only Moses depends on the language, so all languages share one copy of any other segmenter."""
    if check_segmenter(segmenter.name) == "moses":
        return _load_by_name("moses", None, base_language(segmenter.language))
    return _load_by_name(segmenter.name, segmenter.model_text)


@lru_cache(maxsize=CACHED_LANGUAGES)
def _load_by_name(name: str, model_text: str | None, language: str = "") -> CutLine:
    kind, _, model = name.partition(":")
    if kind == "whitespace":
        return str.split
    if kind == "syllables":
        return split_syllables
    if kind == "tibetan":
        from fairseq_qe.text.tibetan.crf import SHIPPED_MODEL, WordSegmenter, read_model_text

        path = model or SHIPPED_MODEL
        return WordSegmenter.from_text(model_text or read_model_text(path), path)
    if kind == "moses":
        cut = _moses(language)
    elif kind == "icu":
        cut = icu_words
    elif kind == "jieba":
        import rjieba

        cut = rjieba.cut
    else:
        cut = _pkuseg(model or "mixed")
    return lambda line: _cut_like(line, cut(" ".join(line.split())))


def _cut_like(line: str, tokens: list[str]) -> list[str]:
    """Cut the line's own characters at whitespace and where the tokens end, but inside no letter or emoji."""
    words, chunks = " ".join(tokens).split(), line.split()
    text = "".join(chunks)
    ends = set(accumulate(map(len, words)))
    for match in _ATTACHED.finditer(text):
        ends -= {match.end() - 1, match.end()} if match["joiner"] else {match.end() - 1}
    ends.update(accumulate(map(len, chunks)))
    cuts = sorted(end for end in ends if end <= len(text))
    return [text[start:end] for start, end in pairwise([0, *cuts])]


def _spelt_as_in(line: str, words: list[str]) -> list[str]:
    """Cut the line where its composed form was cut into ``words``.

    Fully decomposed, both are equally long.
    """
    text = "".join(line.split())
    character_ends = list(accumulate(map(_decomposed_length, text)))
    word_ends = accumulate(sum(map(_decomposed_length, word)) for word in words)
    cuts = sorted({bisect_left(character_ends, end) + 1 for end in word_ends})
    return [text[start:end] for start, end in pairwise([0, *cuts])]


def _decomposed_length(character: str) -> int:
    return len(unicodedata.normalize("NFD", character))


def icu_words(line: str) -> list[str]:
    """The line as ICU cuts it, with its spaces. ICU has dictionaries for the scripts that have no spaces."""
    from icu4py.breakers import WordBreaker

    return list(WordBreaker(line, "und"))


def _moses(language: str) -> CutLine:
    from sacremoses import MosesTokenizer

    tokenizer = MosesTokenizer(language)
    control, accent, dots = re.compile("[\0-\x1f]"), re.compile("[\u0300-\u036f]"), re.compile(r"\.{10,}")

    def cut(line: str) -> list[str]:
        # Only the ends of the tokens are used, so what Moses gets wrong is replaced by as many characters.
        line = control.sub("*", line)  # It deletes them.
        line = line.replace("DOTMULTI", "DOTMULTX")  # It turns that into dots.
        line = line.replace("’", "'")  # It knows only the ASCII apostrophe.
        line = accent.sub("x", line)  # It ends a word at an accent that has no composed form.
        line = dots.sub(lambda run: f" {'x' * len(run[0])} ", line)  # It is quadratic in a run of dots.
        return list(tokenizer.tokenize(line, escape=False))

    return cut


def _pkuseg(model: str) -> CutLine:
    import spacy_pkuseg

    named = model in spacy_pkuseg.config.available_models
    if not named and not os.path.isdir(model):
        raise InputError(f"pkuseg:{model}: neither a folder nor the name of a pkuseg model")
    # A named model reports its download; a folder only draws a warning for each file format that is tried.
    messages = sys.stderr if named else io.StringIO()
    try:
        with redirect_stdout(messages), redirect_stderr(messages):
            cut: CutLine = spacy_pkuseg.pkuseg(model).cut
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(
            f"pkuseg cannot load its model {model!r} ({error}); give a model's folder as pkuseg:FOLDER"
        ) from None
    return cut
