"""The forms in which ``score`` writes estimates."""

import csv
import io
from dataclasses import dataclass

import regex

from fairseq_qe.formats.estimate import Estimate, format_number
from fairseq_qe.formats.marked_text import Piece, bracketed, coloured, pieces, printable
from fairseq_qe.formats.segment import Segment
from fairseq_qe.outputs import GAPS, MT_WORDS, SOURCE_WORDS

# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_CHANGED_BY_SPREADSHEET = regex.compile(
    r"""(?i)[\s\p{Cf}]*+(?:['=+\-@＝＋－＠]|(?=\P{L}*?\d)(?:e?\P{L})*+$|(?:true|false)\s*$)"""
)


@dataclass
class EstimateWriter:
    """Turns estimates into text.

    Attributes:
        spread: Add the standard deviation of an ensemble's members.
        colour: The text goes to a terminal that may be coloured.
    """

    spread: bool
    colour: bool

    def header(self, segment: Segment, estimate: Estimate) -> str:
        """What comes before the first line, which is given."""
        return ""

    def line(self, segment: Segment, estimate: Estimate) -> str:
        raise NotImplementedError

    def _scores(self, estimate: Estimate) -> dict[str, float]:
        scores = estimate.scores
        for name, spread in estimate.spread.items():
            if self.spread and not isinstance(spread, list):
                scores[f"{name}_spread"] = spread
        return scores


class JsonWriter(EstimateWriter):
    def line(self, segment: Segment, estimate: Estimate) -> str:
        return estimate.to_json(self.spread) + "\n"


class SpreadsheetWriter(EstimateWriter):
    def header(self, segment: Segment, estimate: Estimate) -> str:
        names = ["line", *self._scores(estimate), *self._texts(segment, estimate)]
        return "\ufeff" + "\t".join(names) + "\n"  # Without the byte-order mark, Excel would not read UTF-8.

    def line(self, segment: Segment, estimate: Estimate) -> str:
        row = io.StringIO()
        for number in (str(segment.line), *map(format_number, self._scores(estimate).values())):
            row.write(number + "\t")
        texts = self._texts(segment, estimate).values()
        # Quotes keep a cell whole where a spreadsheet also splits at commas or semicolons.
        quoted = csv.writer(row, csv.excel_tab, lineterminator="\n", quoting=csv.QUOTE_ALL)
        quoted.writerow("'" + text if _CHANGED_BY_SPREADSHEET.match(text) else text for text in texts)
        return row.getvalue()

    def _texts(self, segment: Segment, estimate: Estimate) -> dict[str, str]:
        texts = {"src": printable(segment.source), "mt": printable(segment.translation)}
        for side, line in _marked_sides(segment, estimate).items():
            if side in estimate.outputs:
                texts[f"{side}_marked"] = bracketed(line)
        return texts


class TextWriter(EstimateWriter):
    def line(self, segment: Segment, estimate: Estimate) -> str:
        show = coloured if self.colour else bracketed
        scores = "".join(f"  {name} {value:.3f}" for name, value in self._scores(estimate).items())
        sides = "".join(
            f"  {side:5}{show(line)}\n" for side, line in _marked_sides(segment, estimate).items()
        )
        return f"{segment.line}{scores}\n{sides}\n"


def _marked_sides(segment: Segment, estimate: Estimate) -> dict[str, list[Piece]]:
    tags = {name: vars(value) for name, value in estimate.tagged.items()}
    return {
        "src": pieces(segment.source, tags.get(SOURCE_WORDS.name)),
        "mt": pieces(segment.translation, tags.get(MT_WORDS.name), tags.get(GAPS.name)),
    }


WRITERS: dict[str, type[EstimateWriter]] = {"jsonl": JsonWriter, "tsv": SpreadsheetWriter, "text": TextWriter}
