"""Everything about a QE model but its weights. It travels in the checkpoint, as plain data."""

from dataclasses import dataclass, field, fields
from typing import Any

from fairseq_qe.checkpoints.fairseq_files import FORMAT_VERSION, check_format, own_state, task_name
from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import Path
from fairseq_qe.text.languages import LanguagePair

_KIND = "quality_estimation"

Thresholds = dict[str, float]


@dataclass
class ModelSpec:
    """
    Attributes:
        model: The name that the model's class is registered under.
        network: Whatever that class needs to build itself: sizes, dictionaries and subword models.
        segmenters: For each language pair that it was trained on, the two sides' word segmenters.
        outputs: What it was trained for, out of ``labels.layout.OUTPUTS``.
        thresholds: For each kind of tag, the probability from which it is BAD.
        da_range: The lowest and the highest ``da`` of training.
        other_languages: A pair of these is scored though it was not trained on, with a notice.
        pair_thresholds: Those of ``thresholds`` that were tuned for one of several pairs, by its name.
    """

    model: str
    network: dict[str, Any]
    segmenters: dict[str, list[str]]
    outputs: list[str]
    thresholds: Thresholds = field(default_factory=dict)
    da_range: list[float] = field(default_factory=lambda: [0.0, 0.0])
    other_languages: list[str] = field(default_factory=list)
    pair_thresholds: dict[str, Thresholds] = field(default_factory=dict)

    def trained_pair(self, pair: LanguagePair) -> str | None:
        """This pair, or else one of the same languages, such as ``en-zh`` for ``en-zh_TW``."""
        alike = (name for name in self.segmenters if LanguagePair.parse(name).base() == pair.base())
        return str(pair) if str(pair) in self.segmenters else next(alike, None)

    def thresholds_for(self, pair: LanguagePair) -> Thresholds:
        return self.thresholds | self.pair_thresholds.get(self.trained_pair(pair) or "", {})

    def to_state(self) -> dict[str, Any]:
        return {"kind": _KIND, "format": FORMAT_VERSION, **vars(self)}

    @classmethod
    def from_checkpoint(cls, checkpoint: dict[str, Any], path: Path) -> "ModelSpec":
        check_format(checkpoint, path)
        state = own_state(checkpoint)
        if state.get("kind") != _KIND:
            raise InputError(f"{path}: not a QE model, but a checkpoint of the task {task_name(checkpoint)}")
        state = {"other_languages": [], "pair_thresholds": {}} | state
        try:
            return cls(**{item.name: state[item.name] for item in fields(cls)})
        except KeyError as error:
            raise InputError(f"{path}: the checkpoint is damaged; it lacks {error}") from None
