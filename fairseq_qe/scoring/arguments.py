"""Checks of what a Python caller gives."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, MappingView, Set
from itertools import islice
from typing import TypeVar

from fairseq_qe.errors import InputError
from fairseq_qe.formats.candidates import Candidates
from fairseq_qe.formats.segment import Segment
from fairseq_qe.io.lines import FilePath, check_text, zip_aligned

T = TypeVar("T")

NAMES = ("sources", "translations")
# An iterator may have no end, so no more than this many items are counted for an error.
_MOST_ITEMS = 100_000


def checked_segments(sources: Iterable[str], translations: Iterable[str]) -> Iterator[Segment]:
    columns = [_texts(NAMES[0], sources), _texts(NAMES[1], translations)]
    rows = enumerate(zip_aligned(NAMES, columns, _MOST_ITEMS), 1)
    return (Segment(source, translation, number) for number, (source, translation) in rows)


def checked_candidates(
    sources: Iterable[str],
    candidates: Iterable[Iterable[str]],
    model_scores: Iterable[Iterable[float]] | None,
) -> list[Candidates]:
    columns: dict[str, Iterable] = {
        "sources": _texts("sources", sources),
        "candidates": checked_list("candidates", candidates, "lists of strings"),
    }
    if model_scores is not None:
        columns["model_scores"] = checked_list("model_scores", model_scores, "lists of numbers")
    groups = []
    for index, (source, texts, *scores) in enumerate(
        zip_aligned(list(columns), list(columns.values()), _MOST_ITEMS)
    ):
        texts = list(islice(_texts(f"candidates[{index}]", texts), _MOST_ITEMS + 1))
        if not 0 < len(texts) <= _MOST_ITEMS:
            problem = f"has over {_MOST_ITEMS:,} texts" if texts else "is empty"
            raise InputError(f"candidates[{index}]: {problem}")
        groups.append(Candidates(source, texts, _scores(index, scores[0], len(texts)) if scores else None))
    return groups


def checked_paths(models: FilePath | Iterable[FilePath]) -> list[FilePath]:
    paths = (
        [models]
        if isinstance(models, str | os.PathLike)
        else list(checked_list("checkpoints", models, "paths"))
    )
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"checkpoints: expected a path, found a {type(path).__name__}")
    return paths


def checked_list[T](name: str, items: Iterable[T], expected: str) -> Iterable[T]:
    """Refuse what Python would iterate over in another way than its user means, or not at all."""
    kind = type(items).__name__
    if isinstance(items, str | bytes):
        raise InputError(f"{name}: expected a list of {expected}; put a single one in a list")
    if hasattr(items, "columns"):
        raise InputError(
            f'{name}: expected a list of {expected}, found a {kind}; give one column, as table["src"]'
        )
    has_no_order = isinstance(items, Set) and not isinstance(items, MappingView)
    try:
        if not has_no_order and not isinstance(items, Mapping):
            return iter(items)
    except TypeError:
        pass
    raise InputError(f"{name}: expected a list of {expected}, found a {kind}")


def _texts(name: str, column: Iterable[str]) -> Iterator[str]:
    numbered = enumerate(checked_list(name, column, "strings"), 1)
    return (_checked_text(name, number, text) for number, text in numbered)


def _checked_text(name: str, number: int, text: str) -> str:
    check_text(text, name, number)
    # An open file's byte-order mark is no word. A space in its place keeps the offsets.
    return " " + text[1:] if number == 1 and text.startswith("\ufeff") else text


def _scores(index: int, given: Iterable[float], count: int) -> list[float]:
    name = f"model_scores[{index}]"
    try:
        scores = list(map(float, islice(checked_list(name, given, "numbers"), count + 1)))
    except (TypeError, ValueError):
        scores = []
    if len(scores) != count or not all(map(math.isfinite, scores)):
        raise InputError(f"{name}: expected {count} finite numbers")
    return scores
