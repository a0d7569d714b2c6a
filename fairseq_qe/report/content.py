"""What a report shows, from the output of ``score``."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.columns import Columns
from fairseq_qe.evaluation.gold import read_gold
from fairseq_qe.evaluation.predictions import read_records
from fairseq_qe.evaluation.results import WORDS_AND_GAPS, evaluate
from fairseq_qe.formats.findings import VERDICTS, Finding
from fairseq_qe.formats.marked_text import pieces
from fairseq_qe.formats.segment import Segment
from fairseq_qe.formats.span_labels import spans_from_json
from fairseq_qe.formats.tables.cell_text import as_text
from fairseq_qe.formats.wmt_layout import LabelledLine
from fairseq_qe.io.encodings import Encodings
from fairseq_qe.io.lines import MAX_LINE_CHARS, FilePath, display_name, read_lines, zip_aligned
from fairseq_qe.outputs import ERRORS, GAPS, OUTPUTS, SIDES, VERDICT, Scale
from fairseq_qe.report.reviews import review_of
from fairseq_qe.text.segmenters import word_offsets

MAX_LINES = 200_000
# What a model without a sentence score is sorted by.
BAD_SHARE = "BAD share"


def report_content(
    path: FilePath, texts: Mapping[str, FilePath], gold_prefix: str | None, encodings: Encodings
) -> dict[str, Any]:
    """Return the plain data that the page shows. ``texts`` has the file of either side, if it was given."""
    name = display_name(path)
    lines: list[dict[str, Any]] = []
    reviews: list[dict[str, Any]] = []

    def read_and_lay_out() -> Iterator[LabelledLine]:
        """Yield each line's predictions, and add what the page shows of it to ``lines``."""
        columns: list[Any] = [read_records(path, encodings.of("pred"))]
        columns += [read_lines(file, encodings.of(side)) for side, file in texts.items()]
        column_names = [name, *map(display_name, texts.values())]
        for (record, line), *given_texts in zip_aligned(column_names, columns):
            if len(lines) == MAX_LINES:
                raise InputError(f"{name}: has over {MAX_LINES:,} lines, the limit of a report; split it")
            try:
                sides = _page_line(record, line, dict(zip(texts, given_texts, strict=True)))
                if line.errors is not None:
                    reviews.append(_review(record, sides, len(lines) + 1))
                lines.append(sides)
            except ValueError as error:
                raise InputError(f"{name}, line {len(lines) + 1}: {error}") from None
            yield line

    predicted = Columns.collect(name, read_and_lay_out())
    if not lines:
        raise InputError(f"{name}: is empty")
    scores = predicted.scores
    first_tags = next(iter(predicted.tags.values()), None)
    if not scores and first_tags and not reviews:
        scores = {BAD_SHARE: [sum(tags) / max(len(tags), 1) for tags in first_tags]}
    if not scores and not reviews:
        raise InputError(f"{name}: has no scores or tags, so it is not the output of score")
    content: dict[str, Any] = {"lines": lines, "scores": scores, "outputs": described_outputs()}
    if reviews:
        content["reviews"] = reviews
    if gold_prefix:
        content |= _gold_content(predicted, read_gold(gold_prefix, [predicted], encodings))
    return content


def _gold_content(predicted: Columns, gold: Columns) -> dict[str, Any]:
    """Return the metrics, and the gold labels of the predicted outputs. A line's tags are 0s and 1s."""
    (metrics,) = evaluate([predicted], gold)
    gold_scores = {output: scores for output, scores in gold.scores.items() if output in metrics}
    gold_tags = {}
    for output, lines in gold.tags.items():
        if output in predicted.tags:
            gold_tags[output] = ["".join(map(str, tags)) for tags in lines]
    return {"metrics": metrics, "gold": gold_scores, "goldTags": gold_tags}


def described_outputs() -> dict[str, dict[str, object]]:
    """Return what the page needs to know of each output."""
    described: dict[str, dict[str, object]] = {
        name: {
            "title": output.title,
            "higherIsBetter": output.higher_is_better,
            "isShare": output.scale is Scale.SHARE,
            "top": output.top,
        }
        for name, output in OUTPUTS.items()
    }
    return described | {
        WORDS_AND_GAPS: {"title": "Words and gaps"},
        BAD_SHARE: {"title": BAD_SHARE, "isShare": True, "top": 1},
    }


def _page_line(record: Mapping[str, Any], line: LabelledLine, texts: Mapping[str, str]) -> dict[str, Any]:
    """Return the pieces that the page shows for each side of a line."""
    sides: dict[str, Any] = {}
    for side in SIDES:
        if side in line.tags:
            sides[side] = _tagged_pieces(side, record, line, texts.get(side))
        elif side in texts:
            sides[side] = [texts[side]]
    if not sides:
        raise ValueError("has no words; give the text with --src and --mt")
    return sides


def _review(record: Mapping[str, Any], sides: Mapping[str, list[Any]], number: int) -> dict[str, Any]:
    """Return the review of a line that has errors, from its record and the pieces of its sides."""
    texts = [
        "".join(part if isinstance(part, str) else part[0] for part in sides.get(side, ())) for side in SIDES
    ]
    errors = []
    for item in record[ERRORS]:
        if item["side"] not in sides:
            raise ValueError(f"has an error in a side without words; give the text with --{item['side']}")
        (span,) = spans_from_json([item], texts)
        kind, message = (as_text(item.get(key)) for key in ("kind", "message"))
        by: Any = item.get("by")
        errors.append(Finding(span.side, span.start, span.end, span.severity, kind, by, message))
    if record.get(VERDICT) not in (None, *VERDICTS):
        raise ValueError(f'"{VERDICT}" must be one of {", ".join(VERDICTS)}')
    facts = {name: as_text(record.get(name)) for name in ("id", "file", "langs", VERDICT)}
    return review_of(Segment(texts[0], texts[1]), errors, facts | {"id": facts["id"] or str(number)})


def _tagged_pieces(
    side: str, record: Mapping[str, Any], line: LabelledLine, given_text: str | None
) -> list[Any]:
    """Return a tagged side's pieces. Each is plain text, or [text, percent, 1 if BAD else 0]."""
    text, words = _text_and_words(side, record[side], line.tags[side], given_text, line.errors is not None)
    gaps = None
    if side == GAPS.side and GAPS.name in line.tags:
        gaps = _checked_tags(GAPS.name, record[GAPS.name], line.tags[GAPS.name])
        if len(gaps["tags"]) != len(words["tags"]) + 1:
            raise ValueError("expected one gap more than there are words")
    shown: list[Any] = []
    for piece, p_bad, is_bad in pieces(text, words, gaps):
        shown.append(piece if p_bad is None else [piece, round(100 * p_bad), int(is_bad)])
    return shown


def _checked_tags(name: str, part: Mapping[str, Any], is_bad: list[bool]) -> dict[str, Any]:
    """Return an output's ``tags`` and ``p_bad``. Where the record has no probabilities, they are 0 and 1."""
    p_bad = part.get("p_bad", [float(flag) for flag in is_bad])
    if not _is_list_of(p_bad, len(is_bad), (int, float)) or not all(0 <= p <= 1 for p in p_bad):
        raise ValueError(f'"{name}" needs a probability in "p_bad" for each tag')
    return {"tags": ["BAD" if flag else "OK" for flag in is_bad], "p_bad": p_bad}


def _text_and_words(
    side: str, part: Mapping[str, Any], is_bad: list[bool], text: str | None, keep_offsets: bool
) -> tuple[str, dict[str, Any]]:
    """Return a side's text, and its words' tags and offsets. Missing text is rebuilt from the words."""
    words = part.get("words", (text or "").split())
    if not _is_list_of(words, len(is_bad), (str,)) or not all(words):
        raise ValueError(f'"{side}" needs one of its "words" for each tag, or tokenised text as --{side}')
    if text is None:
        spaces = _spaces_before(part.get("offsets"), len(words), keep_offsets)
        text = "".join(space + word for space, word in zip(spaces, words, strict=False))
    if _without_whitespace(text) != _without_whitespace("".join(words)):
        raise ValueError(f'its "{side}" words are not those of the text, {text[:40]!r}')
    return text, _checked_tags(side, part, is_bad) | {"offsets": word_offsets(text, words)}


def _without_whitespace(text: str) -> str:
    return "".join(text.split())


def _spaces_before(offsets: Any, count: int, keep_offsets: bool) -> list[str]:
    """Return the space that stood before each word, or nothing, as far as the offsets tell.

    Args:
        keep_offsets: Give as many spaces as there were, since errors are placed by the same offsets.
    """
    has_offsets = _is_list_of(offsets, count, (list,)) and all(
        _is_list_of(span, 2, (int, float)) for span in offsets
    )
    if not has_offsets:
        return [""] + [" "] * count
    if keep_offsets and all(0 <= edge <= MAX_LINE_CHARS for span in offsets for edge in span):
        return [
            " " * int(start - previous_end) for (_, previous_end), (start, _) in pairwise([[0, 0], *offsets])
        ]
    spaces = [""]
    for (_, previous_end), (start, _) in pairwise(offsets):
        spaces.append("" if start == previous_end else " ")
    return spaces


def _is_list_of(value: object, length: int, types: tuple[type, ...]) -> bool:
    """Return whether the value is a list of this length, with items of exactly these types."""
    return isinstance(value, list) and len(value) == length and all(type(item) in types for item in value)
