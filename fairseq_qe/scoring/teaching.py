"""A model's predictions as soft labels, from which another model can learn."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from fairseq_qe.formats.segment import Segment
from fairseq_qe.formats.soft_labels import SoftLabels
from fairseq_qe.outputs import OUTPUTS, SIDES, Level
from fairseq_qe.scoring.backend import WordedLine
from fairseq_qe.scoring.pipeline import Pipeline
from fairseq_qe.text.segmenters import word_offsets


def predict_soft_labels(pipeline: Pipeline, segments: Sequence[Segment]) -> Iterator[SoftLabels]:
    """Yield the models' own predictions for every output. The rules have no say in them."""
    ensemble = pipeline.ensemble
    for chunk in pipeline.chunks(segments):
        lines = pipeline.cut(chunk)
        for line, predictions in zip(lines, ensemble.predict(lines, list(ensemble.weights)), strict=True):
            labels = SoftLabels(tokenized=line.tokenized)
            for name, members in predictions.items():
                values = ensemble.mean(name, members)
                if OUTPUTS[name].level is Level.LINE:
                    labels.scores[name] = float(values)
                elif OUTPUTS[name].level is Level.SPAN:
                    labels.stretches[name] = _runs_of_characters(values)
                else:
                    labels.stretches[name] = tag_stretches(name, line, values.tolist())
            yield labels


def tag_stretches(name: str, line: WordedLine, probabilities: Sequence[float]) -> list[list[float]]:
    """The rows of soft labels for an output's words or gaps."""
    side = SIDES.index(OUTPUTS[name].side)
    stretches = word_offsets(line.texts[side], line.words[side])
    if OUTPUTS[name].level is Level.GAP:
        stretches = [(place, place) for place in (*(start for start, _ in stretches), len(line.texts[side]))]
    return [[*stretch, float(p)] for stretch, p in zip(stretches, probabilities, strict=True)]


def _runs_of_characters(values: NDArray[np.floating]) -> list[list[float]]:
    """A row for each run of characters with equal values, but for those in no subword, which have zeros."""
    starts = np.flatnonzero(np.diff(values, axis=0, prepend=-1).any(axis=1)).tolist()
    runs = zip(starts, [*starts[1:], len(values)], strict=False)
    return [[start, end, *values[start].tolist()] for start, end in runs if values[start].any()]
