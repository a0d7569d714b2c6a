"""What a model can predict. Labels, heads, losses, metrics, ensembles and writers all read this table."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

from fairseq_qe.errors import MissingOutputError

SideName = Literal["src", "mt"]
SIDES: tuple[SideName, SideName] = ("src", "mt")


class Level(Enum):
    """What an output has one value for. A line has a score, a word or a gap a tag, and a span an error."""

    LINE = auto()
    WORD = auto()
    GAP = auto()
    SPAN = auto()


class Scale(Enum):
    """The values that a score can take."""

    SHARE = auto()
    """From 0 to the output's ``top``."""
    Z_SCORE = auto()
    """Standard deviations from a mean."""


@dataclass(frozen=True)
class Output:
    """One kind of prediction.

    Attributes:
        name: Its key in the output of ``score``, and its attribute in an estimate.
        title: What a report calls it.
        label_suffixes: A data set has its labels in ``PREFIX.SUFFIX``. The first suffix is the usual one.
        side: For words, whether they are the source's or the translation's. Gaps are the translation's.
        scale: For a score, the values that it can take.
        higher_is_better: For a score, which way is good.
        top: For a share, its highest value.
    """

    name: str
    title: str
    level: Level
    label_suffixes: tuple[str, ...]
    side: SideName = "mt"
    scale: Scale = Scale.Z_SCORE
    higher_is_better: bool = False
    top: float = 1.0

    def goodness(self, score: float) -> float:
        """The score with the sign that makes higher better."""
        return score if self.higher_is_better else -score

    def count(self, source_words: int, translation_words: int) -> int:
        """How many values a line with so many words has."""
        if self.level is Level.LINE:
            return 1
        words = source_words if self.side == "src" else translation_words
        return words + 1 if self.level is Level.GAP else words


QUALITY = Output(
    "quality", "Quality", Level.LINE, ("quality", "mqm"), scale=Scale.SHARE, higher_is_better=True, top=100.0
)
HTER = Output("hter", "HTER", Level.LINE, ("hter",), scale=Scale.SHARE)
DA = Output("da", "DA", Level.LINE, ("da",), higher_is_better=True)
# WMT keeps the tags of the translation's words and of its gaps in one file.
MT_WORDS = Output("mt", "Words", Level.WORD, ("tags",))
GAPS = Output("gaps", "Gaps", Level.GAP, ("tags",))
SOURCE_WORDS = Output("src", "Source", Level.WORD, ("source_tags", "src_tags"), side="src")
# One file has the error spans of both sides, and ``score`` writes both as ``errors``.
ERRORS = "errors"
# This is no output of a model. It follows from the quality and the errors.
VERDICT = "verdict"
MT_ERRORS = Output("mt_errors", "Errors", Level.SPAN, (ERRORS,))
SOURCE_ERRORS = Output("src_errors", "Omissions", Level.SPAN, (ERRORS,), side="src")

# In the order in which they are written. Reranking and filtering go by the first score that a model has.
OUTPUTS = {
    output.name: output
    for output in (QUALITY, HTER, DA, MT_WORDS, GAPS, SOURCE_WORDS, MT_ERRORS, SOURCE_ERRORS)
}


def is_score(name: str) -> bool:
    return name in OUTPUTS and OUTPUTS[name].level is Level.LINE


def is_span(name: str) -> bool:
    return name in OUTPUTS and OUTPUTS[name].level is Level.SPAN


def score_names() -> list[str]:
    return [name for name in OUTPUTS if is_score(name)]


def tag_names() -> list[str]:
    return [name for name in OUTPUTS if not (is_score(name) or is_span(name))]


def span_names() -> list[str]:
    return [name for name in OUTPUTS if is_span(name)]


def expand_errors(names: Iterable[str]) -> list[str]:
    """The names of outputs as a user gives them, with those that ``errors`` and ``verdict`` are made from."""
    made_from = {ERRORS: span_names(), VERDICT: [QUALITY.name, *span_names()]}
    return [part for name in names for part in made_from.get(name, [name])]


def shown_names(names: Iterable[str]) -> list[str]:
    """The names of outputs as a user sees them, with ``errors`` for both sides' spans."""
    return list(dict.fromkeys(ERRORS if is_span(name) else name for name in names))


def chosen_outputs(known: Collection[str], wanted: Collection[str] | None) -> list[str]:
    """Of a model's outputs, those that the user wants, or else all."""
    for name in wanted or ():
        if expand_errors([name])[0] not in known:
            only = ", ".join(shown_names(known))
            raise MissingOutputError(f"the model has no output {name!r}, only {only}")
    return [name for name in known if not wanted or name in expand_errors(wanted)]
