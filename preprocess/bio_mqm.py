"""Reading Bio-MQM, which has a JSON file for each language pair and system."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpus_files import expecting, find_files, one_line, read_json
from marks import MOST_POINTS, Rating, classify, make_marks, occurrences

Record = dict[str, Any]

# How many characters a span may be moved to meet its term.
NEAR = 40


def read_bio(folder: Path) -> Iterator[Rating]:
    for path in find_files(folder, "data/v2/target/main_phase/round_two/??2??/*.json"):
        with expecting("Bio-MQM", path):
            for record in _without_overwritten(read_json(path)):
                yield _rating(path.parent.name.replace("2", "-"), path.stem, record)


def _without_overwritten(records: list[Record]) -> list[Record]:
    """Leave out records that have their own errors but the text of another line of the abstract.

    Of the records with one text, the true one is that with the most spans in place, or else the first.
    """
    alike = defaultdict(list)
    for record in records:
        alike[record["Annotator_ID"], record["DOC_ID"], record["source"], record["target"]].append(record)
    return [max(group, key=_spans_in_place) for group in alike.values()]


def _spans_in_place(record: Record) -> int:
    return sum(
        record[side][error["startIndex"] : error["endIndex"] + 1].strip() == error["term"].strip()
        for side in ("source", "target")
        for error in record[f"{side}_errors"]
    )


def _rating(pair: str, system: str, record: Record) -> Rating:
    source, translation = one_line(record["source"]), one_line(record["target"])
    marks, points = [], 0.0
    for side, text, errors in (
        ("src", source, record["source_errors"]),
        ("mt", translation, record["target_errors"]),
    ):
        for error in errors:
            category = classify(f"{error['error_category']}/{error['error_subcategory']}", error["severity"])
            is_in_source_text = side == "src" and error["error_category"] == "Linguistic_conventions"
            if category and not is_in_source_text:
                points += category.points
                marks += make_marks(side, _locate(error, text), category.severity, category.kind)
    document, rater = f"{pair}.{record['DOC_ID']}", record["Annotator_ID"].strip()
    return Rating(pair, document, system, rater, source, translation, marks, min(points, MOST_POINTS))


def _locate(error: Record, text: str) -> tuple[int, int] | None:
    """The place of the error's term that is nearest to its stated start, if there is one near."""
    term, stated = one_line(error["term"]).strip(), error["startIndex"]
    start = min(occurrences(term, text), key=lambda start: abs(start - stated), default=None)
    if start is None or abs(start - stated) > NEAR:
        return None
    return start, start + len(term)
