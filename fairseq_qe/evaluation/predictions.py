"""Reading the JSON lines that ``score`` writes. Only the scores and the tags must be there."""

import json
from collections.abc import Iterator
from typing import Any

from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.columns import Columns
from fairseq_qe.formats.span_labels import spans_from_json
from fairseq_qe.formats.wmt_layout import LabelledLine, parse_tags
from fairseq_qe.io.encodings import UTF8, Encoding
from fairseq_qe.io.lines import MAX_LINE_CHARS, FilePath, display_name, read_lines
from fairseq_qe.outputs import ERRORS, OUTPUTS, Level, score_names, shown_names, tag_names

# Each character of the source and the MT can be a word, with its offsets, tags and probabilities.
_MAX_JSON_CHARS = 200 * MAX_LINE_CHARS
# The metrics square the scores and add them up, which must not overflow.
_LARGEST_SCORE = 1e100


def read_predictions(path: FilePath, encoding: Encoding = UTF8) -> Columns:
    """A whole file of predictions.

    Every line must have the same outputs. Blank lines at the end are ignored.
    """
    predictions = Columns.collect(display_name(path), (line for _, line in read_records(path, encoding)))
    if not predictions.lines:
        raise InputError(f"{predictions.name}: is empty")
    return predictions


def read_records(path: FilePath, encoding: Encoding) -> Iterator[tuple[dict[str, Any], LabelledLine]]:
    """Yield each line's JSON object, and the scores, tags and words in it."""
    name, blank = display_name(path), 0
    expected: set[str] = set()
    for number, text in enumerate(read_lines(path, encoding, _MAX_JSON_CHARS), 1):
        if not text.strip():
            blank = blank or number
            continue
        if blank:
            raise InputError(f"{name}, line {blank}: is blank; expected one JSON object a line")
        try:
            record, line = _parse(text)
        except ValueError as error:
            raise InputError(f"{name}, line {number}: {error}") from None
        found = set(line.outputs)
        if number == 1:
            expected = found
        elif found != expected:
            output = min(found ^ expected, key=list(OUTPUTS).index)
            lacks, has = (1, number) if output in found else (number, 1)
            what = f'"{output}" tags' if output in tag_names() else f'"{shown_names([output])[0]}"'
            raise InputError(f"{name}, line {lacks}: has no {what}, unlike line {has}")
        yield record, line


def _parse(text: str) -> tuple[dict[str, Any], LabelledLine]:
    try:
        record = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"not one JSON object a line ({error.msg}: column {error.colno})") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    if not isinstance(record, dict):
        raise ValueError(f'expected a JSON object such as {{"hter": 0.25}}, found {_excerpt(record)}')
    line = LabelledLine()
    for output in score_names():
        if (score := record.get(output)) is None:
            continue
        if type(score) not in (int, float) or not abs(score) < _LARGEST_SCORE:
            raise ValueError(f'"{output}" must be a finite number, found {_excerpt(score)}')
        line.scores[output] = float(score)
    for output in tag_names():
        if (part := record.get(output)) is None:
            continue
        if not isinstance(part, dict):
            raise ValueError(f'"{output}" must be an object with "tags", found {_excerpt(part)}')
        if (tags := part.get("tags")) is None:
            continue
        if isinstance(tags, list):
            line.tags[output] = parse_tags(" ".join(map(str, tags)))
        if not isinstance(tags, list) or len(line.tags[output]) != len(tags):
            raise ValueError(f'"{output}" tags must be a list of "OK" and "BAD", found {_excerpt(tags)}')
        words = part.get("words")
        if isinstance(words, list) and OUTPUTS[output].level is Level.WORD:
            setattr(line, OUTPUTS[output].side, list(map(str, words)))
    if record.get(ERRORS) is not None:
        line.errors = spans_from_json(record[ERRORS])
    return record, line


def _excerpt(value: Any) -> str:
    return json.dumps(value)[:40]
