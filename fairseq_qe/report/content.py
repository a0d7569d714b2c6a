"""What a report shows, from the output of ``score``."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.columns import Columns
from fairseq_qe.evaluation.gold import read_gold
from fairseq_qe.evaluation.predictions import read_records
from fairseq_qe.evaluation.results import WORDS_AND_GAPS, evaluate
from fairseq_qe.formats.marked_text import pieces
from fairseq_qe.formats.wmt_layout import LabelledLine
from fairseq_qe.io.encodings import Encodings
from fairseq_qe.io.lines import FilePath, display_name, read_lines, zip_aligned
from fairseq_qe.outputs import GAPS, OUTPUTS, SIDES, Scale
from fairseq_qe.text.segmenters import word_offsets

MAX_LINES = 200_000
# What a model without a sentence score is sorted by.
BAD_SHARE = "BAD share"


def report_content(
    path: FilePath, texts: Mapping[str, FilePath], gold_prefix: str | None, encodings: Encodings
) -> dict[str, Any]:
    """Plain data for the page. ``texts`` has the file of either side, if it was given."""
    name, lines = display_name(path), list[dict[str, Any]]()

    def read() -> Iterator[LabelledLine]:
        columns: list[Any] = [
            read_records(path, encodings.of("pred")),
            *(read_lines(file, encodings.of(side)) for side, file in texts.items()),
        ]
        for (record, line), *given in zip_aligned([name, *map(display_name, texts.values())], columns):
            if len(lines) == MAX_LINES:
                raise InputError(f"{name}: has over {MAX_LINES:,} lines, the limit of a report; split it")
            try:
                lines.append(_shown(record, line, dict(zip(texts, given, strict=True))))
            except ValueError as error:
                raise InputError(f"{name}, line {len(lines) + 1}: {error}") from None
            yield line

    predicted = Columns.collect(name, read())
    if not lines:
        raise InputError(f"{name}: is empty")
    scores = predicted.scores
    if not scores and (tags := next(iter(predicted.tags.values()), None)):
        scores = {BAD_SHARE: [sum(line) / max(len(line), 1) for line in tags]}
    if not scores:
        raise InputError(f"{name}: has no scores or tags, so it is not the output of score")
    content: dict[str, Any] = {"lines": lines, "scores": scores, "outputs": _described_outputs()}
    if gold_prefix:
        gold = read_gold(gold_prefix, [predicted], encodings)
        content["metrics"] = evaluate([predicted], gold)[0]
        content["gold"] = {score: gold.scores[score] for score in gold.scores if score in content["metrics"]}
        content["goldTags"] = {
            output: ["".join(map(str, line)) for line in gold.tags[output]]
            for output in gold.tags
            if output in predicted.tags
        }
    return content


def _described_outputs() -> dict[str, dict[str, object]]:
    """What the page needs to know of each output."""
    described: dict[str, dict[str, object]] = {
        name: {
            "title": output.title,
            "higherIsBetter": output.higher_is_better,
            "isShare": output.scale is Scale.SHARE,
        }
        for name, output in OUTPUTS.items()
    }
    return described | {
        WORDS_AND_GAPS: {"title": "Words and gaps"},
        BAD_SHARE: {"title": BAD_SHARE, "isShare": True},
    }


def _shown(record: Mapping[str, Any], line: LabelledLine, texts: Mapping[str, str]) -> dict[str, Any]:
    """Each side's pieces: text alone, or [text, percent, 1 if BAD]."""
    shown: dict[str, Any] = {}
    for side in SIDES:
        if side in line.tags:
            text, words = _words(side, record[side], line.tags[side], texts.get(side))
            gaps = None
            if side == GAPS.side and GAPS.name in line.tags:
                gaps = _tags(GAPS.name, record[GAPS.name], line.tags[GAPS.name])
            if gaps and len(gaps["tags"]) != len(words["tags"]) + 1:
                raise ValueError("expected one gap more than there are words")
            found = pieces(text, words, gaps)
            shown[side] = [text if p is None else [text, round(100 * p), int(bad)] for text, p, bad in found]
        elif side in texts:
            shown[side] = [texts[side]]
    if not shown:
        raise ValueError("has no words; give the text with --src and --mt")
    return shown


def _tags(name: str, part: Mapping[str, Any], bad: list[bool]) -> dict[str, Any]:
    p_bad = part.get("p_bad", list(map(float, bad)))
    if not _is_list(p_bad, len(bad), (int, float)) or not all(0 <= p <= 1 for p in p_bad):
        raise ValueError(f'"{name}" needs a probability in "p_bad" for each tag')
    return {"tags": ["BAD" if flag else "OK" for flag in bad], "p_bad": p_bad}


def _words(
    side: str, part: Mapping[str, Any], bad: list[bool], text: str | None
) -> tuple[str, dict[str, Any]]:
    words = part.get("words", (text or "").split())
    if not _is_list(words, len(bad), (str,)) or not all(words):
        raise ValueError(f'"{side}" needs one of its "words" for each tag, or tokenised text as --{side}')
    if text is None:
        text = "".join(map(str.__add__, _spaces(part.get("offsets"), len(words)), words))
    if "".join(text.split()) != "".join("".join(words).split()):
        raise ValueError(f'its "{side}" words are not those of the text, {text[:40]!r}')
    return text, _tags(side, part, bad) | {"offsets": word_offsets(text, words)}


def _spaces(offsets: Any, count: int) -> list[str]:
    """The space that stood before each word, or nothing, as far as the offsets tell."""
    if not _is_list(offsets, count, (list,)) or not all(_is_list(pair, 2, (int, float)) for pair in offsets):
        return ["", *[" "] * count]
    return ["", *("" if before[1] == own[0] else " " for before, own in pairwise(offsets))]


def _is_list(value: Any, length: int, types: tuple[type, ...]) -> bool:
    return isinstance(value, list) and len(value) == length and all(type(item) in types for item in value)
