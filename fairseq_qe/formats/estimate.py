"""The judgement of one translation."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from fairseq_qe.errors import MissingOutputError
from fairseq_qe.formats.findings import Finding, Verdict
from fairseq_qe.outputs import OUTPUTS, VERDICT, shown_names


class WordPair(NamedTuple):
    """The words of a source and of its translation."""

    src: list[str]
    mt: list[str]


@dataclass(frozen=True)
class Tags:
    """For each word or gap, ``OK`` or ``BAD``, and the probability of ``BAD``."""

    tags: list[str]
    p_bad: list[float]

    @property
    def is_bad(self) -> list[bool]:
        return [tag == "BAD" for tag in self.tags]


@dataclass(frozen=True)
class WordTags(Tags):
    """Tags with their words.

    ``offsets`` are each word's start and end in the line as given, in code points.
    """

    words: list[str]
    offsets: list[tuple[int, int]]


OutputValue = float | Tags | Verdict | list[Finding]


class Estimate:
    """Has an attribute for each output of the model; any other is an error.

    Attributes:
        quality: From 0 to 100. Higher is better.
        verdict: ``pass``, ``review`` or ``reject``.
        errors: The stretches that the model or a rule found wrong, in the order of the line.
        hter: The share of words to edit, from 0 to 1. Lower is better.
        da: A direct assessment, as a z-score. Higher is better.
        mt: The translation's words.
        gaps: The places before, between and after them, which are BAD where something is missing.
        src: The source's words, which are BAD where they were mistranslated.
        words: The words of the source and of the translation, whatever the outputs.
        spread: For each output that several models share, their standard deviation: a number, or one per tag.
        findings: What the rules found, where they were run.
    """

    quality: float
    verdict: Verdict
    errors: list[Finding]
    hter: float
    da: float
    mt: WordTags
    gaps: Tags
    src: WordTags

    def __init__(
        self,
        outputs: Mapping[str, OutputValue],
        words: WordPair,
        spread: Mapping[str, float | list[float]],
        findings: Sequence[Finding] = (),
    ) -> None:
        self.outputs, self.words, self.spread = dict(outputs), words, dict(spread)
        self.findings = list(findings)

    def __getattr__(self, name: str) -> OutputValue:
        if name not in (*shown_names(OUTPUTS), VERDICT):
            raise AttributeError(name)
        if name not in self.outputs:
            raise MissingOutputError(f"this estimate has no {name}, only {', '.join(self.outputs)}")
        return self.outputs[name]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Estimate) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"Estimate({', '.join(f'{name}={value!r}' for name, value in self.outputs.items())})"

    @property
    def scores(self) -> dict[str, float]:
        """The outputs that are one number for the line."""
        return {name: value for name, value in self.outputs.items() if isinstance(value, int | float)}

    @property
    def tagged(self) -> dict[str, Tags]:
        """The outputs that tag words or gaps."""
        return {name: value for name, value in self.outputs.items() if isinstance(value, Tags)}

    def has_finding(self, kind: str) -> bool:
        return any(finding.kind == kind for finding in self.findings)

    def to_dict(self, spread: bool = False) -> dict[str, Any]:
        """The line of ``fairseq-qe score`` as plain data. A list of these makes a data frame, a row each."""
        return dict(json.loads(self.to_json(spread)))

    def to_json(self, spread: bool = False) -> str:
        """One line of ``fairseq-qe score``."""
        fields = {name: _value_json(value) for name, value in self.outputs.items()}
        if spread:
            fields["spread"] = _object_json({name: _value_json(x) for name, x in self.spread.items()})
        return _object_json(fields)


def format_number(value: float) -> str:
    return f"{value:.6f}"


def _value_json(value: OutputValue | list[float]) -> str:
    """JSON in which every number has six decimals, which ``json.dumps`` cannot be told."""
    if isinstance(value, str):
        return json.dumps(value)
    if isinstance(value, list):
        return f"[{', '.join(map(_item_json, value))}]"
    if not isinstance(value, Tags):
        return format_number(value)
    fields = {}
    if isinstance(value, WordTags):
        fields = {"words": json.dumps(value.words, ensure_ascii=False), "offsets": json.dumps(value.offsets)}
    return _object_json(fields | {"tags": json.dumps(value.tags), "p_bad": _value_json(value.p_bad)})


def _item_json(item: float | Finding) -> str:
    return (
        json.dumps(item._asdict(), ensure_ascii=False) if isinstance(item, Finding) else format_number(item)
    )


def _object_json(fields: Mapping[str, str]) -> str:
    return "{" + ", ".join(f'"{name}": {text}' for name, text in fields.items()) + "}"
