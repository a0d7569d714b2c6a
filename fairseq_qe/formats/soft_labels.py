"""Soft labels: probabilities, such as a model's predictions, by their place in the line."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from fairseq_qe.formats.span_labels import SPAN_COLUMNS
from fairseq_qe.outputs import OUTPUTS, SIDES, Level, Output, Scale

SOFT = "soft"
_TOKENIZED = "tokenized"
_DECIMALS = 4


@dataclass
class SoftLabels:
    """One line's labels.

    Attributes:
        stretches: For each output that is no score, rows of a start, an end and probabilities. A word has one
            probability, and a span those of ``SPAN_COLUMNS``. A gap lies where its next word starts.
        tokenized: The line's text is cut into words.
    """

    scores: dict[str, float] = field(default_factory=dict)
    stretches: dict[str, list[list[float]]] = field(default_factory=dict)
    tokenized: bool = False

    def to_json(self) -> str:
        rounded = {
            name: [[round(number, _DECIMALS) for number in row] for row in rows]
            for name, rows in self.stretches.items()
        }
        return json.dumps({_TOKENIZED: self.tokenized, **self.scores, **rounded}, separators=(",", ":"))

    @classmethod
    def parse(cls, line: str, texts: Sequence[str | None]) -> "SoftLabels":
        """Read a line of a ``.soft`` file. ``texts`` are its source and its translation, where known."""
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise ValueError(f"expected a JSON object of soft labels, found {line[:40]!r}")
        labels = cls(tokenized=record.pop(_TOKENIZED, False) is True)
        for name, value in record.items():
            if name not in OUTPUTS:
                raise ValueError(f"{name[:40]!r} is none of {', '.join(OUTPUTS)}")
            output = OUTPUTS[name]
            if output.level is Level.LINE:
                labels.scores[name] = _checked_score(output, value)
            else:
                labels.stretches[name] = _checked_rows(output, value, texts[SIDES.index(output.side)])
        return labels


def _checked_score(output: Output, value: object) -> float:
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{output.name} must be a finite number, found {str(value)[:40]}")
    if output.scale is Scale.SHARE and not 0 <= value <= output.top:
        raise ValueError(f"{output.name} runs from 0 to {output.top:g}, found {value:g}")
    return float(value)


def _checked_rows(output: Output, rows: object, text: str | None) -> list[list[float]]:
    count = len(SPAN_COLUMNS) if output.level is Level.SPAN else 1
    longest = math.inf if text is None else len(text)

    def is_valid(row: object) -> bool:
        if not (isinstance(row, list) and len(row) == 2 + count and type(row[0]) is type(row[1]) is int):
            return False
        return 0 <= row[0] <= row[1] <= longest and all(
            type(p) in (int, float) and 0 <= p <= 1 for p in row[2:]
        )

    if not isinstance(rows, list) or not all(map(is_valid, rows)):
        raise ValueError(
            f"{output.name} must be rows of a start and an end in the line, and {count} from 0 to 1"
        )
    return rows
