"""The forms in which ``score`` writes estimates."""

import csv
import os
from collections.abc import Sequence
from typing import IO

import regex

from fairseq_qe.formats.estimate import Estimate, format_number
from fairseq_qe.formats.marked_text import Piece, bracketed, coloured, pieces, printable
from fairseq_qe.formats.wmt_layout import SCORES

# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_KEPT = regex.compile(
    r"""(?i)[\s\p{Cf}]*+(?:['=+\-@＝＋－＠]|(?=\P{L}*?\d)(?:e?\P{L})*+$|(?:true|false)\s*$)"""
)


class JsonWriter:
    def __init__(self, out: IO[str], spread: bool) -> None:
        self.out, self.spread = out, spread

    def write(self, number: int, row: Sequence[str], estimate: Estimate) -> None:
        self.out.write(estimate.to_json(self.spread) + "\n")

    def scores(self, estimate: Estimate) -> dict[str, str]:
        found = {name: getattr(estimate, name) for name in SCORES if name in estimate.outputs}
        found |= {
            f"{name}_spread": estimate.spread[name]
            for name in found
            if self.spread and name in estimate.spread
        }
        return {name: format_number(value) for name, value in found.items()}


class SpreadsheetWriter(JsonWriter):
    def write(self, number: int, row: Sequence[str], estimate: Estimate) -> None:
        texts = {"src": printable(row[0]), "mt": printable(row[1])}
        marked = _pieces(row, estimate)
        texts |= {f"{side}_marked": bracketed(marked[side]) for side in marked if side in estimate.outputs}
        cells = {"line": str(number)} | self.scores(estimate)
        cells |= {name: "'" + text if _NOT_KEPT.match(text) else text for name, text in texts.items()}
        if number == 1:  # Without the mark, Excel would not read UTF-8.
            self.out.write("\ufeff" + "\t".join(cells) + "\n")
        # Quotes keep a cell whole where a spreadsheet also splits at commas or semicolons.
        quoted = csv.writer(self.out, csv.excel_tab, lineterminator="\n", quoting=csv.QUOTE_ALL)
        self.out.write("".join(f"{cells[name]}\t" for name in cells if name not in texts))
        quoted.writerow(cells[name] for name in texts)


class TextWriter(JsonWriter):
    def write(self, number: int, row: Sequence[str], estimate: Estimate) -> None:
        show = coloured if self.out.isatty() and not os.environ.get("NO_COLOR") else bracketed
        scores = "".join(f"  {name} {float(value):.3f}" for name, value in self.scores(estimate).items())
        sides = "".join(f"  {side:5}{show(line)}\n" for side, line in _pieces(row, estimate).items())
        self.out.write(f"{number}{scores}\n{sides}\n")


def _pieces(row: Sequence[str], estimate: Estimate) -> dict[str, list[Piece]]:
    tags = {name: vars(value) for name, value in estimate.outputs.items() if name not in SCORES}
    return {"src": pieces(row[0], tags.get("src")), "mt": pieces(row[1], tags.get("mt"), tags.get("gaps"))}


WRITERS = {"jsonl": JsonWriter, "tsv": SpreadsheetWriter, "text": TextWriter}
