"""Checks of the text that a Python caller gives."""

import math
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any

from fairseq_qe.errors import InputError
from fairseq_qe.formats.candidates import Candidates
from fairseq_qe.io.lines import check_text, zip_aligned

NAMES = ("sources", "translations")


def checked_rows(sources: Iterable[str], translations: Iterable[str]) -> Iterator[tuple[str, ...]]:
    return zip_aligned(NAMES, [_checked(NAMES[0], sources), _checked(NAMES[1], translations)])


def checked_candidates(
    sources: Iterable[str],
    candidates: Iterable[Iterable[str]],
    model_scores: Iterable[Iterable[float]] | None,
) -> list[Candidates]:
    rows: list[Any] = list(zip_aligned(["sources", "candidates"], [_checked("sources", sources), candidates]))
    scored: Any = (
        zip(rows, repeat(None))
        if model_scores is None
        else zip_aligned(["sources", "model_scores"], [rows, model_scores])
    )
    groups = []
    for index, ((source, texts), scores) in enumerate(scored):
        texts = list(_checked(f"candidates[{index}]", texts))
        if not texts:
            raise InputError(f"candidates[{index}]: is empty")
        if scores is not None:
            scores = list(map(float, scores))
            if len(scores) != len(texts) or not all(map(math.isfinite, scores)):
                raise InputError(f"model_scores[{index}]: expected {len(texts)} finite numbers")
        groups.append(Candidates(source, texts, scores))
    return groups


def _checked(name: str, column: Iterable[str]) -> Iterator[str]:
    if isinstance(column, str | bytes):
        raise InputError(f"{name}: expected a list of strings; put a single one in a list")
    return (_checked_line(name, number, text) for number, text in enumerate(column, 1))


def _checked_line(name: str, number: int, text: str) -> str:
    check_text(text, name, number)
    # An open file's byte-order mark is no word. A space in its place keeps the offsets.
    return " " + text[1:] if number == 1 and text.startswith("\ufeff") else text
