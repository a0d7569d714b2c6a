"""The JSON that callers send and get, as the OpenAPI page shows it."""

from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, create_model

from fairseq_qe.formats.estimate import Estimate
from fairseq_qe.formats.findings import Finding, Verdict
from fairseq_qe.outputs import ERRORS


class _RequestBody(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    langs: str | None = Field(
        None,
        max_length=100,
        description="The language pair. By default the server's, or else the model's only one.",
        examples=["en-de"],
    )
    sources: list[str] = Field(fail_fast=True, examples=[["Take 3 tablets."]])


class _TranslationsBody(_RequestBody):
    translations: list[str] = Field(
        fail_fast=True, description="One for each source.", examples=[["Nehmen Sie 8 Tabletten."]]
    )


class ScoreRequest(_TranslationsBody):
    outputs: list[str] | None = Field(
        None, max_length=100, description="Give only these. By default all of the model's.", examples=[None]
    )


class CheckRequest(_TranslationsBody):
    rules_only: bool = Field(False, description="Check by the rules alone, without the model.")


class RerankRequest(_RequestBody):
    candidates: list[list[str]] = Field(
        fail_fast=True,
        description="For each source, its translations.",
        examples=[[["Nehmen Sie 8 Tabletten.", "Nehmen Sie 3 Tabletten."]]],
    )
    by: str | None = Field(
        None, max_length=100, description="The score to go by. By default the model's first.", examples=[None]
    )
    consensus: bool = Field(False, description="Also favour a candidate that is like the others, by chrF.")
    model_scores: list[list[float]] | None = Field(
        None, description="The translation model's score of each candidate, for a tuned mix.", examples=[None]
    )


def _schema_of(name: str, types: dict[str, Any], default: object = ...) -> Any:
    """A model with these fields. Those with a default may be absent."""
    fields: dict[str, Any] = {key: (value, default) for key, value in types.items()}
    return create_model(name, **fields)


_FINDING = _schema_of("Finding", get_type_hints(Finding))
_NAMED_FINDING = _schema_of("NamedFinding", get_type_hints(Finding) | {"id": str})
_ESTIMATE = _schema_of("Estimate", get_type_hints(Estimate) | {ERRORS: list[_FINDING]}, None)  # type: ignore[valid-type]


class ScoreReply(BaseModel):
    """Each estimate is a line of `fairseq-qe score`, with the outputs that the model has."""

    estimates: list[_ESTIMATE]  # type: ignore[valid-type]


class CheckLine(BaseModel):
    """A line of `fairseq-qe check --format jsonl`."""

    file: str
    id: str = Field(description="The line's number, from 1.")
    langs: str | None
    source: str
    target: str
    quality: float | None = None
    verdict: Verdict
    errors: list[_NAMED_FINDING]  # type: ignore[valid-type]


class CheckReply(BaseModel):
    segments: list[CheckLine | None] = Field(description="It has null where both sides are empty.")


class RankedCandidate(BaseModel):
    """It also has its QE score, under that score's name."""

    rank: int = Field(description="Its place in the request, from 1.")
    text: str
    score: float = Field(description="Higher is better.")
    faults: list[str] = Field([], description="What the rules found.")


class RankingLine(BaseModel):
    """A line of `fairseq-qe rerank --qe-out`."""

    id: int = Field(description="The source's index, from 0.")
    source: str
    candidates: list[RankedCandidate] = Field(description="The best is first.")


class RerankReply(BaseModel):
    rankings: list[RankingLine]


class HealthReply(BaseModel):
    version: str
    outputs: list[str] = Field(description="What the model was trained for.")
    queued_lines: int = Field(description="The lines of all requests that are not answered yet.")


class RefusalReply(BaseModel):
    detail: str = Field(description="The cause.")
