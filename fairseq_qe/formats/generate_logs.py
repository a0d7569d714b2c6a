"""The output of ``fairseq-generate`` and ``fairseq-interactive``, as candidates."""

import html
import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from fairseq_qe.errors import InputError
from fairseq_qe.formats.candidates import Candidates, finite_score
from fairseq_qe.io.encodings import ALL_UTF8, Encoding, Encodings
from fairseq_qe.io.lines import (
    MAX_LINE_CHARS,
    FilePath,
    check_length,
    check_standard_input,
    display_name,
    read_aligned,
    read_lines,
)
from fairseq_qe.text.normalisation import composed, normaliser

logger = logging.getLogger(__name__)

_LOG_LINE = re.compile(r"([SHD])-(\d{1,12})(?:\t|$)(.*)", re.DOTALL | re.ASCII)
# What a model's preparation adds to a source: <unk>, bytes, language tags and the markers of subwords.
_ADDED_TOKEN = re.compile(r"<[^<>\s]*>|__\w+__|\[[a-z]{2}_[A-Z]{2}\]|_EOW|Ġ")


class _Hypothesis(NamedTuple):
    text: str
    score: float


class _LoggedSource(NamedTuple):
    """An ``S-`` line, and where it stands."""

    text: str
    place: str


def format_log(index: int, group: Candidates) -> str:
    """A source and its candidates as the lines that :func:`read_logs` reads."""
    hypotheses = zip(group.model_scores or [], group.texts, strict=True)
    lines = [f"S-{index}\t{group.source}", *(f"D-{index}\t{score:.6f}\t{text}" for score, text in hypotheses)]
    return "".join(line + "\n" for line in lines)


def read_logs(
    logs: Sequence[FilePath],
    source: FilePath | None,
    references: Sequence[FilePath],
    encodings: Encodings = ALL_UTF8,
    compare_sources: bool = True,
) -> list[Candidates]:
    """The candidates of all logs, in the order of the input. Without ``source``, the ``S-`` lines serve.

    Args:
        compare_sources: Refuse logs, or a source file, that have different sources for one id.
    """
    paths = [source, *references] if source else list(references)
    check_standard_input([*logs, *paths])
    name = ", ".join(map(display_name, logs))
    logged: dict[int, list[_LoggedSource]] = defaultdict(list)
    found: dict[int, list[_Hypothesis]] = defaultdict(list)
    for log, encoding in zip(logs, encodings.of_each("mt", len(logs)), strict=True):
        for index, hypotheses in _read_log(log, encoding, logged).items():
            found[index] += hypotheses
    path_encodings = encodings.of_each("src", 1 if source else 0) + encodings.of_each("ref", len(references))
    rows = list(read_aligned(paths, path_encodings)) if paths else [()] * len(found)
    if paths and max(found) + 1 != len(rows):
        raise InputError(
            f"{name} has translations of {max(found) + 1} lines but {display_name(paths[0])} has "
            f"{len(rows)}; they must match line for line"
        )
    groups = []
    for index, row in enumerate(rows):
        if index not in found:
            raise InputError(f"{name}: has no translation of line {index + 1}; give every shard's log")
        sources, own_references = logged[index], row
        if source:
            sources.insert(0, _LoggedSource(row[0], f"{display_name(source)}, line {index + 1}"))
            own_references = row[1:]
        elif not sources:
            raise InputError(f"{name}: has no line S-{index}; give the sources with --src")
        if compare_sources:
            _check_same_source(index, sources)
        texts, scores = zip(*found.pop(index), strict=True)
        groups.append(Candidates(sources[0].text, list(texts), list(scores), own_references))
    if not source and (lost := sum("<unk>" in group.source for group in groups)):
        logger.warning(
            f"{name}: {lost:,} of its sources have lost words to <unk>; give them whole with --src"
        )
    return groups


def _read_log(
    path: FilePath, encoding: Encoding, sources: dict[int, list[_LoggedSource]]
) -> dict[int, list[_Hypothesis]]:
    """Each source's ``D-`` lines, or its ``H-`` lines if the log has no others. Adds to ``sources``."""
    found: dict[str, dict[int, list[_Hypothesis]]] = {kind: defaultdict(list) for kind in "HD"}
    name = display_name(path)
    # A P- line has a number for each subword.
    for number, line in enumerate(read_lines(path, encoding, 10 * MAX_LINE_CHARS), 1):
        if not (match := _LOG_LINE.fullmatch(line)):
            continue
        kind, index, rest = match[1], int(match[2]), match[3]
        check_length(rest, name, number)
        if kind == "S":
            sources[index].append(_LoggedSource(rest, f"{name}, line {number}"))
        elif kind == "D" or not found["D"]:
            score, _, text = rest.partition("\t")
            try:
                found[kind][index].append(_Hypothesis(text, finite_score(float(score))))
            except ValueError:
                raise InputError(f"{name}, line {number}: expected a score, found {score[:40]!r}") from None
    if not any(found.values()):
        raise InputError(f"{name}: has no H- or D- lines, so it is not the output of fairseq-generate")
    return found["D"] or found["H"]


def _check_same_source(index: int, sources: Sequence[_LoggedSource]) -> None:
    first, *others = sources
    for other in others:
        if not _could_be_same(first.text, other.text):
            raise InputError(
                f"{other.place}: S-{index} is {other.text[:40]!r}, "
                f"but {first.place} has {first.text[:40]!r}; "
                "the ids of all files must count the same sources (--no-guards skips this check)"
            )


def _could_be_same(first: str, second: str) -> bool:
    """Whether two spellings of a source differ only as preparing it for a translation model explains."""
    if first == second or ("<unk>" in first and "<unk>" in second):
        return True
    shorter, longer = sorted((_letters(first), _letters(second)), key=len)
    if 2 * len(shorter) < len(longer) and "<" not in first + second:
        return False
    if _is_subsequence(shorter, longer):
        return True
    simplified = normaliser("zh", simplified=True)  # As clean --simplified rewrites Chinese.
    return _is_subsequence(simplified(shorter), simplified(longer))


def _letters(source: str) -> str:
    """The letters and digits of a source, without case or accents."""
    text = _ADDED_TOKEN.sub("", html.unescape(source.replace("@@ ", "")))
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", composed(text)).casefold()))


def _is_subsequence(shorter: str, longer: str) -> bool:
    remaining = iter(longer)
    return all(character in remaining for character in shorter)
