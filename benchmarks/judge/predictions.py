"""What a model says about each line, and a folder that keeps it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import fairseq_qe
from fairseq_qe import builtin
from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.span_overlap import CharacterRange
from fairseq_qe.io.lines import file_checksum, read_lines
from fairseq_qe.io.output import open_outputs

if TYPE_CHECKING:
    from fairseq_qe.scoring.scorer import Scorer


class Line(NamedTuple):
    pair: str
    source: str
    translation: str


class Prediction(NamedTuple):
    """``score`` is the output ``by``, signed so that higher is better. ``spans`` are the translation's."""

    score: float
    spans: Sequence[CharacterRange] = ()
    major_by_model: bool = False
    major_by_rule: bool = False
    bad_gap: bool = False
    verdict: str = "pass"
    by: str = "quality"


def summarise(estimate: Any) -> Prediction:
    """A model without ``quality`` is judged by its HTER, and each of its BAD words is a major error."""
    bad_gap = "gaps" in estimate.outputs and any(estimate.gaps.is_bad)
    if "quality" in estimate.outputs:
        spans = [(error.start, error.end) for error in estimate.errors if error.side == "mt"]
        finders = {error.by for error in estimate.errors if error.severity != "minor"}
        by_model, by_rule = "model" in finders, "rule" in finders
        return Prediction(float(estimate.quality), spans, by_model, by_rule, bad_gap, estimate.verdict)
    spans = []
    if "mt" in estimate.outputs:
        spans = [span for span, is_bad in zip(estimate.mt.offsets, estimate.mt.is_bad, strict=True) if is_bad]
    return Prediction(
        -float(estimate.hter), spans, bool(spans), False, bad_gap, "review" if spans else "pass", "hter"
    )


class Predictor:
    """Scores the lines that its folder, if it has one, does not hold yet."""

    def __init__(self, model: str, precision: str | None, folder: Path | None) -> None:
        self.model, self.precision, self.folder = model, precision, folder
        if folder:
            _claim(folder, model, precision)

    @cached_property
    def scorer(self) -> Scorer:
        return fairseq_qe.load(self.model, precision=self.precision, guards=False)

    def predict(self, name: str, lines: Sequence[Line]) -> list[Prediction]:
        known = _read(self.folder, name) if self.folder else {}
        missing = [line for line in dict.fromkeys(lines) if line not in known]
        for pair in dict.fromkeys(line.pair for line in missing):
            batch = [line for line in missing if line.pair == pair]
            _, sources, translations = zip(*batch, strict=True)
            estimates = self.scorer.score(sources, translations, pair)
            known.update(zip(batch, map(summarise, estimates), strict=True))
            if self.folder:
                _write(self.folder, name, known)
        return [known[line] for line in lines]


def saved_predictions(folder: Path, name: str, lines: Sequence[Line]) -> list[Prediction]:
    known = _read(folder, name)
    if missing := sum(line not in known for line in lines):
        raise InputError(
            f"{folder}: lacks {missing} of the {len(lines)} lines of {name}; "
            "run its model with --save and the same options first"
        )
    return [known[line] for line in lines]


def _claim(folder: Path, model: str, precision: str | None) -> None:
    """Refuse a folder that another model filled, such as an earlier checkpoint of the same name."""
    weights = builtin.model_file(model)
    identity = f"{file_checksum(weights) if Path(weights).is_file() else model} {precision}\n"
    path = folder / "model.txt"
    if any(folder.glob("*.jsonl")) and path.exists() and path.read_text() != identity:
        raise InputError(
            f"{folder}: holds the predictions of another model or precision; choose a new folder"
        )
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(identity)


def _read(folder: Path, name: str) -> dict[Line, Prediction]:
    path = folder / f"{name}.jsonl"
    if not path.exists():
        return {}
    try:
        records = map(json.loads, read_lines(path))
        return {Line(**record["line"]): Prediction(**record["prediction"]) for record in records}
    except (json.JSONDecodeError, KeyError, TypeError):
        raise InputError(f"{path}: not a file that --save wrote") from None


def _write(folder: Path, name: str, predictions: dict[Line, Prediction]) -> None:
    with open_outputs([folder / f"{name}.jsonl"]) as (file,):
        for line, prediction in predictions.items():
            record = {"line": line._asdict(), "prediction": prediction._asdict()}
            file.write(json.dumps(record, ensure_ascii=False) + "\n")
