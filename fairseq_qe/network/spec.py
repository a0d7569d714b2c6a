"""Everything about a QE model but its weights. It travels in the checkpoint, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fairseq_qe.outputs import OUTPUTS, Scale
from fairseq_qe.text.languages import LanguagePair

# For each output that gives tags, the probability from which a tag is BAD.
Thresholds = dict[str, float]


def thresholds_for(pair: LanguagePair, general: Thresholds, by_pair: Mapping[str, Thresholds]) -> Thresholds:
    """The pair's own thresholds where it has some, and the general ones otherwise."""
    name = pair.closest(by_pair)
    return general | by_pair[name] if name else dict(general)


@dataclass
class ModelSpec:
    """A QE model's shape, and what it learnt about its data.

    Attributes:
        model: The name that the model's class is registered under.
        network: Whatever that class needs to build itself: sizes, dictionaries and subword models.
        segmenters: For the name of each language pair that it was trained on, the two sides' word segmenters.
        outputs: The names of the outputs that it was trained for.
        thresholds: Those for any pair that has none of its own.
        score_ranges: For each z-score, its lowest and its highest label in training.
        other_languages: A pair of these is scored though it was not trained on, with a notice.
        pair_thresholds: The thresholds that were tuned for one of several pairs, by its name.
        segmenter_models: The content of each file that ``segmenters`` names, by the segmenter's name.
        verdict_limits: For ``review`` and ``reject``, the quality below which a line gets that verdict.
    """

    model: str
    network: dict[str, Any]
    segmenters: dict[str, list[str]]
    outputs: list[str]
    thresholds: Thresholds = field(default_factory=dict)
    score_ranges: dict[str, list[float]] = field(default_factory=dict)
    other_languages: list[str] = field(default_factory=list)
    pair_thresholds: dict[str, Thresholds] = field(default_factory=dict)
    segmenter_models: dict[str, str] = field(default_factory=dict)
    verdict_limits: dict[str, float] = field(default_factory=dict)

    def trained_pair(self, pair: LanguagePair) -> str | None:
        """The name of this pair in training, or else of one with the same two languages."""
        return pair.closest(self.segmenters)

    def thresholds_for(self, pair: LanguagePair) -> Thresholds:
        return thresholds_for(pair, self.thresholds, self.pair_thresholds)

    def worst_and_best(self, score: str) -> tuple[float, float]:
        """The two ends of a score's scale. For a z-score they are those of the training data."""
        output = OUTPUTS[score]
        low, high = self.score_ranges.get(score, (0.0, output.top if output.scale is Scale.SHARE else 0.0))
        return (low, high) if output.higher_is_better else (high, low)
