"""What the pipeline needs of one model. Nothing outside a backend reaches into a network."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from fairseq_qe.formats.estimate import WordPair
from fairseq_qe.io.lines import FilePath
from fairseq_qe.network.spec import ModelSpec
from fairseq_qe.text.languages import LanguagePair

# One line's values for each output: its score, each tag's probability of BAD, or for spans each character's
# probabilities of ``SPAN_COLUMNS``.
Prediction = dict[str, NDArray[np.float32]]


class WordedLine(NamedTuple):
    """A source and its translation as given, and their words. ``tokenized`` says that they came as words."""

    texts: tuple[str, str]
    words: WordPair
    tokenized: bool


class SavedSteps(Protocol):
    """Where a run keeps finished batches, as plain JSON data, so that it can go on after a kill."""

    def find_step(self, step_input: object) -> object: ...

    def add_step(self, step_input: object, result: object) -> None: ...


class Backend(Protocol):
    """One model, ready to turn lines into numbers.

    Attributes:
        path: Its file, or ``builtin``.
        arithmetic: The kind of device and the precision, such as ``cpu fp32``. The numbers depend on both.
        feature_widths: The width of each named block of :meth:`features`, in order.
    """

    path: FilePath
    spec: ModelSpec
    device: torch.device
    arithmetic: str
    feature_widths: Mapping[str, int]

    def predict(
        self, lines: Sequence[WordedLine], outputs: Collection[str], saved: SavedSteps | None = None
    ) -> list[Prediction]:
        """For each line, the values of those of these outputs that the model has."""

    def features(self, lines: Sequence[WordedLine]) -> list[NDArray[np.float32]]:
        """For each line, a vector for each word of its translation: (words, width)."""

    def knows(self, side: int, character: str) -> bool:
        """Whether the vocabulary of the source (0) or of the translation (1) has the character."""


class LogProbModel(Protocol):
    """A word predictor, ready to say how likely it finds translations.

    Attributes:
        directions: Those in which it reads a translation: ``l2r``, and maybe ``r2l``.
        segmenters: The names of those that its text was cut by, if it stores them.
        segmenter_models: The content of the files that those names refer to.
    """

    path: FilePath
    directions: Sequence[str]
    segmenters: Sequence[str] | None
    segmenter_models: dict[str, str]

    def check_languages(self, pair: LanguagePair) -> None:
        """Refuse a pair that it was not trained for."""

    def log_probs(self, lines: Sequence[WordPair]) -> list[list[float]]:
        """For each line and each direction, the mean log-probability of the translation's subwords."""
