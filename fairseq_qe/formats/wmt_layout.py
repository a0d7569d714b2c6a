"""WMT's layout of a QE data set: ``PREFIX.src``, ``PREFIX.mt`` and a file for each kind of label."""

import logging
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import MAX_LINE_CHARS, find_file, read_lines, zip_aligned

logger = logging.getLogger(__name__)

# What a model can be trained for: scores of a line, and tags of its MT words, gaps and source words.
SCORES = ("hter", "da")
TAGS = ("mt", "gaps", "src")
OUTPUTS = SCORES + TAGS
# The direction in which each score gets worse.
WORSE = {"hter": 1, "da": -1}

_SUFFIXES = {
    "src": ("src",),
    "mt": ("mt",),
    "hter": ("hter",),
    "da": ("da",),
    "tags": ("tags",),
    "source_tags": ("source_tags", "src_tags"),
}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_IS_BAD = {"OK": False, "BAD": True}
# Uncapped HTER passes 1 now and then. A file where most non-zero values do holds percentages.
_PERCENT_SHARE, _PERCENT_VALUE = 0.5, 5.0
# Direct assessments are z-scores; raw ones run from 0 to 100.
_LARGEST_Z_SCORE = 20.0


@dataclass
class LabelledLine:
    """One line of a data set. ``tags`` are true for BAD. A side without a file is ``None``.

    ``had_eos`` names the sides that a final ``<EOS>`` and its tag were taken off. ``pair`` is the index of
    its language pair, where several are read together.
    """

    src: list[str] | None = None
    mt: list[str] | None = None
    scores: dict[str, float] = field(default_factory=dict)
    tags: dict[str, list[bool]] = field(default_factory=dict)
    had_eos: tuple[str, ...] = field(default=(), compare=False)
    pair: int = 0


def data_files(prefix: str) -> dict[str, str]:
    """The data set's files that exist, by kind."""
    found = {kind: find_file(*(f"{prefix}.{end}" for end in ends)) for kind, ends in _SUFFIXES.items()}
    return {kind: path for kind, path in found.items() if path}


def labelled_files(prefix: str) -> dict[str, str]:
    """:func:`data_files`, of which at least one must hold labels."""
    files = data_files(prefix)
    if not files.keys() - {"src", "mt"}:
        raise InputError(f"{prefix}: found none of {prefix}.hter, .da, .tags and .source_tags")
    return files


def text_files(prefix: str) -> tuple[str, str]:
    files = data_files(prefix)
    for side in ("src", "mt"):
        if side not in files:
            raise InputError(f"{prefix}.{side}: no such file")
    return files["src"], files["mt"]


def read_labelled(
    prefix: str, encoding: str = "utf-8", word_counts: Sequence[int | None] = ()
) -> Iterator[LabelledLine]:
    """Yield a data set's lines, with whichever labels it has.

    Args:
        word_counts: Each line's number of MT words, to tell the layout of tags where there is no ``.mt``.
    """
    yield from read_files(labelled_files(prefix), encoding, word_counts)


def read_files(
    files: Mapping[str, str], encoding: str = "utf-8", word_counts: Sequence[int | None] = ()
) -> Iterator[LabelledLine]:
    """:func:`read_labelled` for any choice of :func:`data_files`."""
    # A line's 2N+1 tags can take eight times its characters.
    limits = [MAX_LINE_CHARS * (9 if kind.endswith("tags") else 1) for kind in files]
    columns = [read_lines(path, encoding, limit) for path, limit in zip(files.values(), limits, strict=True)]
    hter, has_gaps = _HterScale(files.get("hter", "")), None
    for number, row in enumerate(zip_aligned(list(files.values()), columns), 1):
        cells = dict(zip(files, row, strict=True))
        words = {side: cells[side].split() for side in ("src", "mt") if side in cells}
        lengths = {side: len(words[side]) for side in words}
        line = LabelledLine(words.get("src"), words.get("mt"))
        kind = ""
        try:
            if (kind := "hter") in cells:
                line.scores[kind] = hter.cap(parse_number(cells[kind]), number)
            if (kind := "da") in cells:
                line.scores[kind] = _z_score(parse_number(cells[kind]))
            if (kind := "source_tags") in cells:
                line.tags["src"] = _source_tags(parse_tags(cells[kind]), line.src)
            if (kind := "tags") in cells:
                count = word_counts[number - 1] if number <= len(word_counts) else None
                line.tags |= _target_tags(parse_tags(cells[kind]), line.mt, count, has_gaps)
                has_gaps = "gaps" in line.tags
        except ValueError as error:
            raise InputError(f"{files[kind]}, line {number}: {error}") from None
        line.had_eos = tuple(side for side in words if len(words[side]) < lengths[side])
        yield line
    hter.finish()


def parse_number(text: str) -> float:
    """A finite number, with a decimal point or a decimal comma."""
    plain = text.strip().replace(",", ".").replace("−", "-")
    if not _NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
        raise ValueError(f"expected a number, found {text.strip()[:40]!r}")
    return float(plain)


def parse_weights(text: str) -> list[float]:
    """Numbers parted by spaces or colons. Commas part them too, unless they could be decimal commas."""
    parts = text.replace(":", " ").split()
    try:
        return [parse_number(part) for part in (parts if len(parts) > 1 else text.split(","))]
    except ValueError as error:
        raise InputError(f"weights {text!r}: {error}") from None


def parse_tags(text: str) -> list[bool]:
    try:
        return [_IS_BAD[tag] for tag in text.upper().split()]
    except KeyError as error:
        tag = error.args[0]
        why = ": tools disagree on whether 0 or 1 is BAD" if tag in ("0", "1") else ""
        raise ValueError(f"expected tags OK or BAD, found {tag[:40]!r}{why}") from None


def format_tags(words: Sequence[bool], gaps: Sequence[bool] | None = None) -> str:
    """A line of a tags file: with gaps, it runs gap, word, gap, ..., gap."""
    tags = list(words)
    if gaps is not None:
        tags = [gaps[0], *(tag for pair in zip(words, gaps[1:], strict=True) for tag in pair)]
    return " ".join("BAD" if tag else "OK" for tag in tags)


def _z_score(value: float) -> float:
    if abs(value) > _LARGEST_Z_SCORE:
        raise ValueError(f"{value:g} is not a z-score; standardise raw direct assessments first")
    return value


def _source_tags(tags: list[bool], words: list[str] | None) -> list[bool]:
    if words is not None and len(tags) != len(words):
        raise ValueError(f"{len(tags)} tags for {len(words)} source words; expected {len(words)}")
    if words and words[-1] == "<EOS>":
        del words[-1], tags[-1]
    return tags


def _target_tags(
    tags: list[bool], words: list[str] | None, count: int | None, has_gaps: bool | None
) -> dict[str, list[bool]]:
    """Read N word tags, 2N+1 with gaps, or N+1 where the last is for a final ``<EOS>``.

    ``<EOS>`` is taken off ``words``. Its tag is dropped: that layout folds omissions into the next word.
    """
    if words is not None:
        count = len(words)
        if words[-1:] == ["<EOS>"] and len(tags) == count:
            del words[-1], tags[-1]
            count -= 1
    if count is None:
        raise ValueError("cannot tell words from gaps without the .mt file beside it")
    layouts = {False: count, True: 2 * count + 1}
    if has_gaps is not None:
        layouts = {has_gaps: layouts[has_gaps]}
    if len(tags) not in layouts.values():
        expected = " or ".join(f"{n} ({'with' if gaps else 'without'} gaps)" for gaps, n in layouts.items())
        like = "" if has_gaps is None else " as on earlier lines"
        hint = "; was the MT scored with --tokenized?" if words is None else ""
        raise ValueError(f"{len(tags)} tags for {count} words; expected {expected}{like}{hint}")
    return {"mt": tags} if len(tags) == count else {"mt": tags[1::2], "gaps": tags[::2]}


@dataclass
class _HterScale:
    """Caps HTER at 1, and tells at the end of the file whether that was the right reading."""

    path: str
    positive: int = 0
    capped: int = 0
    largest: tuple[float, int] = (0.0, 0)

    def cap(self, value: float, number: int) -> float:
        if value < 0:
            raise ValueError(f"HTER cannot be negative, found {value:g}")
        self.positive += value > 0
        self.capped += value > 1
        if value > self.largest[0]:
            self.largest = (value, number)
        return min(value, 1.0)

    def finish(self) -> None:
        value, number = self.largest
        if self.capped > _PERCENT_SHARE * self.positive and value >= _PERCENT_VALUE:
            raise InputError(
                f"{self.path}, line {number}: HTER {value:g}; the file is on a 0-100 scale: divide it by 100"
            )
        if self.capped:
            logger.warning(f"{self.path}: capped HTER at 1 on {self.capped} line{'s' * (self.capped > 1)}")
