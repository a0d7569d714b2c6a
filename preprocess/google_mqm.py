"""Reading Google's MQM ratings, which have a row for each error and rater."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from corpus_files import expecting, find_files, one_line
from marks import MOST_POINTS, Rating, classify, make_marks, occurrences, trim

from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import read_lines

_TAG = re.compile("</?v>")
_QUOTED = re.compile(r'"((?:[^"]|"")*""(?:[^"]|"")*)"')
_PAIR = re.compile(r"_([a-z]{2})([a-z]{2})\.tsv$")
_COLUMNS = ("system", "doc", "seg_id", "rater", "source", "target", "category", "severity")


class Row(NamedTuple):
    rater: str
    source: str
    target: str
    category: str
    severity: str


def read_google(folder: Path) -> Iterator[Rating]:
    for path in find_files(folder, "**/mqm*.tsv"):
        if not (languages := _PAIR.search(path.name)):
            raise InputError(f"{path}: expected a name that ends in the language pair, as in _ende.tsv")
        with expecting("Google's MQM", path):
            for (system, document, _), rows in _rows_by_line(path).items():
                yield from _ratings("-".join(languages.groups()), document, system.removeprefix("hyp."), rows)


def _rows_by_line(path: Path) -> dict[tuple[str, str, str], list[Row]]:
    lines = read_lines(path)
    header = next(lines, "").split("\t")
    columns = [header.index(name) for name in _COLUMNS]
    rows = defaultdict(list)
    for number, line in enumerate(lines, 2):
        cells = line.split("\t")
        if len(cells) <= max(columns):
            raise InputError(f"{path}, line {number}: has {len(cells)} of {len(header)} columns")
        system, document, segment, rater, source, target, category, severity = (cells[n] for n in columns)
        source, target = _unquote(source, is_source=True), _unquote(target, is_source=False)
        rows[system, document, segment].append(
            Row(rater, one_line(source), one_line(target), category, severity)
        )
    return rows


def _unquote(cell: str, is_source: bool) -> str:
    """Undo CSV's quoting, which 2020's English-German has in some cells, with or without the outer quotes.

    A translation with doubled quotes and no outer ones is left alone, since systems do write them.
    """
    if quoted := _QUOTED.fullmatch(cell):
        return quoted[1].replace('""', '"')
    if is_source or cell.startswith('"""'):
        return re.sub('""+', '"', cell)
    return cell


def _ratings(pair: str, document: str, system: str, rows: Sequence[Row]) -> Iterator[Rating]:
    source = _original([(row.rater, row.source) for row in rows])
    translation = _original([(row.rater, row.target) for row in rows])
    for rater in dict.fromkeys(row.rater for row in rows):
        marks, points = [], 0.0
        for row in rows:
            if row.rater != rater or not (category := classify(row.category, row.severity)):
                continue
            points += category.points
            if "<v>" in row.source:
                side, span = "src", _locate(row.source, source)
            elif "<v>" not in row.target and category.severity == "critical":
                side, span = "mt", trim(translation, 0, len(translation))
            else:
                side, span = "mt", _locate(row.target, translation)
            marks += make_marks(side, span, category.severity, category.kind)
        yield Rating(pair, document, system, rater, source, translation, marks, min(points, MOST_POINTS))


def _original(copies: Sequence[tuple[str, str]]) -> str:
    """The text that was rated, from each row's rater and copy of it.

    In 2020's rows, a span may hold the rater's correction, and overlapping spans repeat a part of the line.
    So a copy with no span is trusted most, then the copy of the most raters, then of the most rows.
    """
    raters = defaultdict(list)
    for rater, copy in copies:
        raters[_TAG.sub("", copy)].append(rater)
    unmarked = {copy for _, copy in copies}
    return max(
        raters, key=lambda text: (text in unmarked, len(set(raters[text])), len(raters[text]), -len(text))
    )


def _locate(copy: str, text: str) -> tuple[int, int] | None:
    """Where the span of a row's copy lies in the text that was rated. An unclosed span runs to the end."""
    before, _, rest = copy.partition("<v>")
    inside, _, after = rest.partition("</v>")
    inside, after = _TAG.sub("", inside), _TAG.sub("", after)
    starts = sorted(occurrences(inside, text), key=lambda start: abs(start - len(before)))
    for start in starts:
        if start <= len(before) <= start + len(inside):
            return trim(text, start, start + len(inside))
    if inside and text.startswith(before) and text.endswith(after):  # The span holds a correction.
        return trim(text, len(before), len(text) - len(after))
    return trim(text, starts[0], starts[0] + len(inside)) if starts else None
