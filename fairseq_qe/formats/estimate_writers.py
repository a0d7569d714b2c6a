"""The forms in which ``score`` writes estimates."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

from fairseq_qe.formats.estimate import Estimate, format_number
from fairseq_qe.formats.findings import describe_findings
from fairseq_qe.formats.marked_text import bracketed, coloured, marked_errors, pieces, printable
from fairseq_qe.formats.segment import Segment
from fairseq_qe.formats.tables.cell_text import encodable
from fairseq_qe.formats.tables.writing import BareCell, row_writer
from fairseq_qe.outputs import ERRORS, GAPS, OUTPUTS, SIDES, VERDICT, shown_names


@dataclass
class EstimateWriter:
    """Turns each estimate into plain JSON data, which can be kept, and writes that.

    Attributes:
        format: A key of ``WRITERS``.
        spread: Add the standard deviation of an ensemble's members.
        colour: The text goes to a terminal that may be coloured.
        columns: The names of the other columns that any segment has, as far as they are known.
    """

    format: str
    spread: bool
    colour: bool
    columns: Sequence[str] = ()

    def __post_init__(self) -> None:
        self._own_names = {"line", "spread", VERDICT, *SIDES, *shown_names(OUTPUTS)}
        self._own_names |= {f"{name}_{end}" for name in OUTPUTS for end in ("spread", "marked")}

    def render(self, segment: Segment, estimate: Estimate) -> Any:
        raise NotImplementedError

    @contextmanager
    def writing(self, file: IO[str], path: str, has_header: bool) -> Iterator[Callable[[Any], object]]:
        """Yield the function that writes what :meth:`render` gave."""
        yield file.write

    def _scores(self, estimate: Estimate) -> dict[str, float]:
        scores = estimate.scores
        for name, spread in estimate.spread.items():
            if self.spread and not isinstance(spread, list):
                scores[f"{name}_spread"] = spread
        return scores


class JsonWriter(EstimateWriter):
    def render(self, segment: Segment, estimate: Estimate) -> str:
        line = estimate.to_json(self.spread)
        if carried := segment.carried(self._own_names):
            line = f"{encodable(json.dumps(carried, ensure_ascii=False))[:-1]}, {line[1:]}"
        return line + "\n"


class SpreadsheetWriter(EstimateWriter):
    def render(self, segment: Segment, estimate: Estimate) -> dict[str, Any]:
        row: dict[str, Any] = {"line": segment.line, **segment.carried(self._own_names, self.columns)}
        if VERDICT in estimate.outputs:
            row[VERDICT] = estimate.verdict
        row |= self._scores(estimate)
        row |= zip(SIDES, map(printable, segment.texts), strict=True)
        for side, line in _marked_sides(segment, estimate, colour=False).items():
            if side in estimate.outputs or ERRORS in estimate.outputs:
                row[f"{side}_marked"] = line
        if ERRORS in estimate.outputs:
            row[ERRORS] = printable(describe_findings(estimate.errors, segment.texts))
        return row

    @contextmanager
    def writing(self, file: IO[str], path: str, has_header: bool) -> Iterator[Callable[[Any], object]]:
        with row_writer(file, path, self.format, has_header=has_header) as write:
            yield lambda row: write(dict(map(self._cell, row.items())))

    def _cell(self, cell: tuple[str, Any]) -> tuple[str, Any]:
        """Our own names need no quotes, and our numbers have six decimals."""
        name, value = cell
        if name not in self._own_names:
            return cell
        if isinstance(value, float):
            value = round(value, 6) if self.format == "xlsx" else BareCell(format_number(value))
        return BareCell(name), value


class TextWriter(EstimateWriter):
    def render(self, segment: Segment, estimate: Estimate) -> str:
        heading = [printable(segment.id) or str(segment.line)]
        if VERDICT in estimate.outputs:
            heading.append(estimate.verdict)
        heading += [f"{name} {format_score(name, value)}" for name, value in self._scores(estimate).items()]
        lines = [f"{side:5}{line}" for side, line in _marked_sides(segment, estimate, self.colour).items()]
        if ERRORS in estimate.outputs:
            lines += [printable(error.describe(segment.texts)) for error in estimate.errors]
        return "\n  ".join(["  ".join(heading), *lines]) + "\n\n"


def format_score(name: str, value: float) -> str:
    """A score for a reader: 0.412 or 41.2."""
    return f"{value:.1f}" if name in OUTPUTS and OUTPUTS[name].top >= 100 else f"{value:.3f}"


def _marked_sides(segment: Segment, estimate: Estimate, colour: bool) -> dict[str, str]:
    """Each side with its errors marked, or else with its BAD words and gaps."""
    tags = {name: vars(value) for name, value in estimate.tagged.items()}
    sides: dict[str, str] = {}
    for side, text in zip(SIDES, segment.texts, strict=True):
        if ERRORS in estimate.outputs:
            sides[side] = marked_errors(text, side, estimate.errors, colour)
        else:
            line = pieces(text, tags.get(side), tags.get(GAPS.name) if side == GAPS.side else None)
            sides[side] = coloured(line) if colour else bracketed(line)
    return sides


WRITERS: dict[str, type[EstimateWriter]] = {
    "jsonl": JsonWriter,
    "csv": SpreadsheetWriter,
    "tsv": SpreadsheetWriter,
    "xlsx": SpreadsheetWriter,
    "text": TextWriter,
}
