"""What a report shows, from the output of ``score``."""

from collections.abc import Iterator, Mapping
from itertools import pairwise, repeat
from typing import Any

from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.columns import Columns
from fairseq_qe.evaluation.gold import read_gold
from fairseq_qe.evaluation.predictions import read_records
from fairseq_qe.evaluation.results import evaluate
from fairseq_qe.formats.marked_text import pieces
from fairseq_qe.formats.wmt_layout import SCORES, LabelledLine
from fairseq_qe.io.lines import Path, display_name, read_lines, zip_aligned
from fairseq_qe.text.segmenters import word_offsets

MAX_LINES = 200_000
_SIDES = ("src", "mt")
# What a model without a sentence score is sorted by.
BAD_SHARE = "BAD share"


def report_content(
    path: Path, texts: Mapping[str, Path], gold_prefix: str | None, encoding: str, pred_encoding: str
) -> dict[str, Any]:
    """Plain data for the page. ``texts`` has the file of either side, if it was given."""
    name, lines = display_name(path), list[dict[str, Any]]()

    def read() -> Iterator[LabelledLine]:
        columns: list[Any] = [
            read_records(path, pred_encoding),
            *map(read_lines, texts.values(), repeat(encoding)),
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
    content = {"lines": lines, "scores": scores}
    if gold_prefix:
        gold = read_gold(gold_prefix, [predicted], encoding)
        content["metrics"] = evaluate([predicted], gold)[0]
        content["gold"] = {score: gold.scores[score] for score in SCORES if score in content["metrics"]}
        content["goldTags"] = {
            output: ["".join(map(str, line)) for line in gold.tags[output]]
            for output in gold.tags
            if output in predicted.tags
        }
    return content


def _shown(record: Mapping[str, Any], line: LabelledLine, texts: Mapping[str, str]) -> dict[str, Any]:
    """Each side's pieces: text alone, or [text, percent, 1 if BAD]."""
    shown = {}
    for side in _SIDES:
        if side in line.tags:
            text, words = _words(side, record[side], line.tags[side], texts.get(side))
            gaps = (
                _tags("gaps", record["gaps"], line.tags["gaps"])
                if side == "mt" and "gaps" in line.tags
                else None
            )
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
    """What stood before each word."""
    if not _is_list(offsets, count, (list,)) or not all(_is_list(pair, 2, (int, float)) for pair in offsets):
        return ["", *[" "] * count]
    return ["", *(" " * (before[1] != own[0]) for before, own in pairwise(offsets))]


def _is_list(value: Any, length: int, types: tuple[type, ...]) -> bool:
    return isinstance(value, list) and len(value) == length and all(type(item) in types for item in value)
