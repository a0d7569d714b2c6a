"""What a model can predict. Labels, heads, losses, metrics, ensembles and writers all read this table."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

SideName = Literal["src", "mt"]
SIDES: tuple[SideName, SideName] = ("src", "mt")


class Level(Enum):
    """What an output has one value for. A line has a score, and a word or a gap is tagged OK or BAD."""

    LINE = auto()
    WORD = auto()
    GAP = auto()


class Scale(Enum):
    """The values that a score can take."""

    SHARE = auto()
    """From 0 to 1."""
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
    """

    name: str
    title: str
    level: Level
    label_suffixes: tuple[str, ...]
    side: SideName = "mt"
    scale: Scale = Scale.Z_SCORE
    higher_is_better: bool = False

    def goodness(self, score: float) -> float:
        """The score with the sign that makes higher better."""
        return score if self.higher_is_better else -score

    def count(self, source_words: int, translation_words: int) -> int:
        """How many values a line with so many words has."""
        if self.level is Level.LINE:
            return 1
        words = source_words if self.side == "src" else translation_words
        return words + 1 if self.level is Level.GAP else words


HTER = Output("hter", "HTER", Level.LINE, ("hter",), scale=Scale.SHARE)
DA = Output("da", "DA", Level.LINE, ("da",), higher_is_better=True)
# WMT keeps the tags of the translation's words and of its gaps in one file.
MT_WORDS = Output("mt", "Words", Level.WORD, ("tags",))
GAPS = Output("gaps", "Gaps", Level.GAP, ("tags",))
SOURCE_WORDS = Output("src", "Source", Level.WORD, ("source_tags", "src_tags"), side="src")

# In the order in which they are written. Reranking and filtering go by the first score that a model has.
OUTPUTS = {output.name: output for output in (HTER, DA, MT_WORDS, GAPS, SOURCE_WORDS)}


def is_score(name: str) -> bool:
    return name in OUTPUTS and OUTPUTS[name].level is Level.LINE


def score_names() -> list[str]:
    return [name for name in OUTPUTS if is_score(name)]


def tag_names() -> list[str]:
    return [name for name in OUTPUTS if not is_score(name)]
