"""A model's judgement of one translation."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fairseq_qe.errors import InputError


class MissingOutputError(InputError, AttributeError):
    """The model was not trained for what was asked of it."""


@dataclass(frozen=True)
class Tags:
    """``OK`` or ``BAD``, and the probability of ``BAD``."""

    tags: list[str]
    p_bad: list[float]


@dataclass(frozen=True)
class WordTags(Tags):
    """``offsets`` are each word's start and end in the line as given, in code points."""

    words: list[str]
    offsets: list[tuple[int, int]]


class Estimate:
    """Has an attribute for each output of the model; any other is an error.

    Attributes:
        hter: The share of words to edit, from 0 to 1. Lower is better.
        da: A direct assessment, as a z-score. Higher is better.
        mt: The translation's words.
        gaps: The places before, between and after them, which are BAD where something is missing.
        src: The source's words, which are BAD where they were mistranslated.
        words: The words of the source and of the translation, whatever the outputs.
        spread: For each output that several models share, their standard deviation: a number, or one per tag.
    """

    hter: float
    da: float
    mt: WordTags
    gaps: Tags
    src: WordTags

    def __init__(
        self,
        outputs: Mapping[str, float | Tags],
        words: tuple[list[str], list[str]],
        spread: Mapping[str, float | list[float]],
    ) -> None:
        self.outputs, self.words, self.spread = dict(outputs), words, dict(spread)

    def __getattr__(self, name: str) -> float | Tags:
        if name not in Estimate.__annotations__:
            raise AttributeError(name)
        if name not in self.outputs:
            raise MissingOutputError(f"this estimate has no {name}, only {', '.join(self.outputs)}")
        return self.outputs[name]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Estimate) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"Estimate({', '.join(f'{name}={value!r}' for name, value in self.outputs.items())})"

    def to_json(self, spread: bool = False) -> str:
        """One line of ``fairseq-qe score``."""
        return _json(self.outputs | {"spread": self.spread} if spread else self.outputs)


def format_number(value: float) -> str:
    return f"{value:.6f}"


def _json(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{name}": {_json(item)}' for name, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(format_number, value))}]"
    if not isinstance(value, Tags):
        return format_number(value)
    words = {"words": value.words, "offsets": value.offsets} if isinstance(value, WordTags) else {}
    text = json.dumps(words | {"tags": value.tags}, ensure_ascii=False)
    return f'{text[:-1]}, "p_bad": {_json(value.p_bad)}}}'
