"""WMT's layout of a QE data set: ``PREFIX.src``, ``PREFIX.mt`` and a file for each kind of label."""

import logging
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from fairseq_qe.errors import InputError
from fairseq_qe.formats.numbers import parse_number
from fairseq_qe.formats.soft_labels import SOFT, SoftLabels
from fairseq_qe.formats.span_labels import LabelledSpan, parse_spans, quality_of_penalty
from fairseq_qe.io.compression import without_compression
from fairseq_qe.io.encodings import ALL_UTF8, Encodings
from fairseq_qe.io.lines import MAX_LINE_CHARS, existing_forms, find_file, read_lines, zip_aligned
from fairseq_qe.outputs import (
    GAPS,
    MT_WORDS,
    OUTPUTS,
    QUALITY,
    SIDES,
    SOURCE_ERRORS,
    Level,
    Output,
    Scale,
    span_names,
)

logger = logging.getLogger(__name__)

_IS_BAD = {"OK": False, "BAD": True}
_END_OF_SENTENCE = "<EOS>"
# This file holds no labels. It names the group of lines that each line is compared with.
GROUPS = "groups"
# A line's 2N+1 tags can take eight times its characters.
_MAX_LABEL_CHARS = 9 * MAX_LINE_CHARS
# Uncapped HTER passes 1 now and then. A file where most non-zero values do holds percentages.
_PERCENT_SHARE, _PERCENT_VALUE = 0.5, 5.0
# Raw direct assessments run from 0 to 100.
_LARGEST_Z_SCORE = 20.0
_UNLABELLED = (*SIDES, GROUPS)


@dataclass
class LabelledLine:
    """One line of a data set.

    Attributes:
        src: The source's words, or ``None`` if the set has no such file.
        mt: The same for the translation.
        tags: For each output, true where the tag is BAD.
        had_eos: The sides that a final ``<EOS>`` and its tag were taken off.
        pair: The index of its language pair, where several are read together.
        texts: The source and the translation as the files have them.
        errors: Its error spans, if the set has them.
        group: Its line of ``PREFIX.groups``, if the set has that file.
        soft: Its soft labels. Their scores are in ``scores`` too, and any other file's labels go before them.
    """

    src: list[str] | None = None
    mt: list[str] | None = None
    scores: dict[str, float] = field(default_factory=dict)
    tags: dict[str, list[bool]] = field(default_factory=dict)
    had_eos: tuple[str, ...] = field(default=(), compare=False)
    pair: int = 0
    texts: tuple[str | None, str | None] = field(default=(None, None), compare=False)
    errors: list[LabelledSpan] | None = None
    group: str | None = None
    soft: SoftLabels | None = None

    @property
    def outputs(self) -> list[str]:
        """The names of the outputs that the line has labels for."""
        spans = span_names() if self.errors is not None else []
        return [*self.scores, *self.tags, *spans, *(self.soft.stretches if self.soft else [])]

    @property
    def is_tokenized(self) -> bool:
        """Tags and HTER are for tokenised text. Error spans and quality, without tags, are for raw text."""
        if self.soft and not self.tags:
            return self.soft.tokenized
        return bool(self.tags) or (self.errors is None and QUALITY.name not in self.scores)

    def words(self, side: str) -> list[str] | None:
        return self.src if side == "src" else self.mt


def _suffixes() -> dict[str, tuple[str, ...]]:
    """The suffixes that each kind of file may have, by its usual one."""
    labels = {output.label_suffixes[0]: output.label_suffixes for output in OUTPUTS.values()}
    return {kind: (kind,) for kind in _UNLABELLED} | labels | {SOFT: (SOFT,)}


def data_files(prefix: str) -> dict[str, str]:
    """The data set's files that exist, by their usual suffix."""
    found = {kind: find_file(*(f"{prefix}.{end}" for end in ends)) for kind, ends in _suffixes().items()}
    return {kind: path for kind, path in found.items() if path}


def all_data_files(prefix: str) -> list[str]:
    """Every file that could be read as a part of the data set, also one that another file hides."""
    return [
        path for ends in _suffixes().values() for end in ends for path in existing_forms(f"{prefix}.{end}")
    ]


def labelled_files(prefix: str) -> dict[str, str]:
    """Like :func:`data_files`, but a set without any labels is an error."""
    files = data_files(prefix)
    if not files.keys() - _UNLABELLED:
        *others, last = (f".{suffix}" for suffix in _suffixes() if suffix not in _UNLABELLED)
        raise InputError(f"{prefix}: found none of {prefix}{', '.join(others)} and {last}")
    return files


def text_files(prefix: str) -> tuple[str, str]:
    """The data set's sources and translations, which must both exist."""
    files = data_files(prefix)
    for side in SIDES:
        if side not in files:
            raise InputError(f"{prefix}.{side}: no such file")
    return files["src"], files["mt"]


def read_labelled(
    prefix: str, encodings: Encodings = ALL_UTF8, word_counts: Sequence[int | None] = ()
) -> Iterator[LabelledLine]:
    """Yield a data set's lines, with whichever labels it has.

    Args:
        word_counts: Each line's number of MT words, to tell the layout of tags where there is no ``.mt``.
    """
    yield from read_files(labelled_files(prefix), encodings, word_counts)


def read_files(
    files: Mapping[str, str], encodings: Encodings = ALL_UTF8, word_counts: Sequence[int | None] = ()
) -> Iterator[LabelledLine]:
    """Like :func:`read_labelled`, for any choice of the files that :func:`data_files` finds."""
    columns = [
        read_lines(path, encodings.of(kind), MAX_LINE_CHARS if kind in SIDES else _MAX_LABEL_CHARS)
        for kind, path in files.items()
    ]
    readers = [
        _LabelReader(output, files[output.label_suffixes[0]])
        for output in OUTPUTS.values()
        if output.label_suffixes[0] in files and output not in (GAPS, SOURCE_ERRORS)
    ]
    for number, row in enumerate(zip_aligned(list(files.values()), columns), 1):
        cells = dict(zip(files, row, strict=True))
        line = LabelledLine(*(cells[side].split() if side in cells else None for side in SIDES))  # type: ignore[arg-type]
        line.texts, line.group = (cells.get("src"), cells.get("mt")), cells.get(GROUPS)
        word_count = word_counts[number - 1] if number <= len(word_counts) else None
        if SOFT in cells:
            try:
                line.soft = SoftLabels.parse(cells[SOFT], line.texts)
            except ValueError as error:
                raise InputError(f"{files[SOFT]}, line {number}: {error}") from None
            line.scores |= line.soft.scores
        for reader in readers:
            try:
                reader.read(cells[reader.output.label_suffixes[0]], number, line, word_count)
            except ValueError as error:
                raise InputError(f"{reader.path}, line {number}: {error}") from None
        yield line
    for reader in readers:
        reader.finish()


def parse_tags(text: str) -> list[bool]:
    try:
        return [_IS_BAD[tag] for tag in text.upper().split()]
    except KeyError as error:
        tag = error.args[0]
        why = ": tools disagree on whether 0 or 1 is BAD" if tag in ("0", "1") else ""
        raise ValueError(f"expected tags OK or BAD, found {tag[:40]!r}{why}") from None


def format_tags(words: Iterable[bool], gaps: Sequence[bool] | None = None) -> str:
    """A line of a tags file: with gaps, it runs gap, word, gap, ..., gap."""
    tags = list(words)
    if gaps is not None:
        tags = [gaps[0], *(tag for pair in zip(words, gaps[1:], strict=True) for tag in pair)]
    return " ".join("BAD" if tag else "OK" for tag in tags)


class _LabelReader:
    """Reads one file of labels line by line, and checks what only the whole file can show."""

    def __init__(self, output: Output, path: str) -> None:
        self.output, self.path = output, path
        self._has_gaps: bool | None = None
        self._signs: set[float] = set()
        self._above_zero = self._above_one = 0
        self._largest, self._line_of_largest = 0.0, 0

    def read(self, text: str, number: int, line: LabelledLine, word_count: int | None) -> None:
        """Add the labels in ``text`` to the line."""
        if self.output.level is Level.SPAN:
            line.errors = parse_spans(text, line.texts)
        elif self.output is QUALITY:
            line.scores[QUALITY.name] = self._quality(parse_number(text))
        elif self.output.level is Level.LINE:
            line.scores[self.output.name] = self._score(parse_number(text), number)
        elif self.output is MT_WORDS:
            self._read_words_and_gaps(parse_tags(text), line, word_count)
        else:
            self._read_tags(parse_tags(text), line)

    def finish(self) -> None:
        title = self.output.title
        if self._above_one > _PERCENT_SHARE * self._above_zero and self._largest >= _PERCENT_VALUE:
            raise InputError(
                f"{self.path}, line {self._line_of_largest}: {title} {self._largest:g}; "
                "the file is on a 0-100 scale: divide it by 100"
            )
        if self._above_one:
            lines = "line" if self._above_one == 1 else "lines"
            logger.warning(f"{self.path}: capped {title} at 1 on {self._above_one} {lines}")

    def _quality(self, value: float) -> float:
        """Read a quality, or MQM's penalty points, which some corpora write as negative numbers."""
        if without_compression(self.path).endswith(".mqm"):
            self._signs.add(math.copysign(1, value) if value else 0)
            if self._signs >= {-1, 1}:
                raise ValueError("MQM scores are penalty points, and cannot be both above and below 0")
            return quality_of_penalty(abs(value))
        if not 0 <= value <= QUALITY.top:
            raise ValueError(f"quality runs from 0 to 100, found {value:g}")
        return value

    def _score(self, value: float, number: int) -> float:
        if self.output.scale is Scale.Z_SCORE:
            if abs(value) > _LARGEST_Z_SCORE:
                raise ValueError(f"{value:g} is not a z-score; standardise raw assessments first")
            return value
        if value < 0:
            raise ValueError(f"{self.output.title} cannot be negative, found {value:g}")
        self._above_zero += value > 0
        self._above_one += value > 1
        if value > self._largest:
            self._largest, self._line_of_largest = value, number
        return min(value, 1.0)

    def _read_tags(self, tags: list[bool], line: LabelledLine) -> None:
        side = self.output.side
        if (words := line.words(side)) is not None:
            if words[-1:] == [_END_OF_SENTENCE]:
                _drop_end_of_sentence(line, side)
            if side in line.had_eos and len(tags) == self.output.count(len(words), len(words)) + 1:
                del tags[-1]
            if len(tags) != (expected := self.output.count(len(words), len(words))):
                which = "source words" if side == "src" else "words"
                raise ValueError(f"{len(tags)} tags for {len(words)} {which}; expected {expected}")
        line.tags[self.output.name] = tags

    def _read_words_and_gaps(self, tags: list[bool], line: LabelledLine, count: int | None) -> None:
        """Read N word tags, 2N+1 with gaps, or N+1 where the last is for a final ``<EOS>``.

        That last tag is dropped, since its layout folds an omission into the next word.
        """
        if line.mt is not None:
            if line.mt[-1:] == [_END_OF_SENTENCE] and len(tags) == len(line.mt):
                _drop_end_of_sentence(line, "mt")
                del tags[-1]
            count = len(line.mt)
        if count is None:
            raise ValueError("cannot tell words from gaps without the .mt file beside it")
        layouts = {False: count, True: 2 * count + 1}
        if self._has_gaps is not None:
            layouts = {self._has_gaps: layouts[self._has_gaps]}
        if len(tags) not in layouts.values():
            expected = " or ".join(
                f"{n} ({'with' if gaps else 'without'} gaps)" for gaps, n in layouts.items()
            )
            like = "" if self._has_gaps is None else " as on earlier lines"
            hint = "; was the MT scored with --tokenized?" if line.mt is None else ""
            raise ValueError(f"{len(tags)} tags for {count} words; expected {expected}{like}{hint}")
        self._has_gaps = len(tags) != count
        if self._has_gaps:
            line.tags |= {MT_WORDS.name: tags[1::2], GAPS.name: tags[::2]}
        else:
            line.tags[MT_WORDS.name] = tags


def _drop_end_of_sentence(line: LabelledLine, side: str) -> None:
    (line.words(side) or []).pop()
    line.had_eos += (side,)
