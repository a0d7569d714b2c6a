"""Several translations of each source, from a file for each system or from fairseq's logs."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from fairseq_qe.checks.guards import SAMPLE_LINES
from fairseq_qe.checks.subword_markers import check_lines
from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import MAX_LINE_CHARS, Path, check_length, display_name, read_aligned, read_lines

logger = logging.getLogger(__name__)

_LOG_LINE = re.compile(r"([SHD])-(\d{1,12})(?:\t|$)(.*)", re.DOTALL | re.ASCII)
# fairseq can give a hypothesis the score minus infinity, which no weight of zero would cancel.
_LOWEST_SCORE = -1e4


class Candidates(NamedTuple):
    """``model_scores`` are the translation model's, where they are known."""

    source: str
    texts: list[str]
    model_scores: list[float] | None = None
    references: Sequence[str] = ()

    def to_log(self, index: int) -> str:
        """The lines that :func:`read_logs` reads."""
        hypotheses = zip(self.model_scores or [], self.texts, strict=True)
        return f"S-{index}\t{self.source}\n" + "".join(
            f"D-{index}\t{s:.6f}\t{text}\n" for s, text in hypotheses
        )


def finite_score(score: float) -> float:
    return score if score > _LOWEST_SCORE else _LOWEST_SCORE


def read_candidate_files(
    source: Path, files: Sequence[Path], references: Sequence[Path], encoding: str
) -> Iterator[Candidates]:
    for line, *rest in read_aligned([source, *files, *references], encoding):
        yield Candidates(line, rest[: len(files)], None, rest[len(files) :])


def read_logs(
    logs: Sequence[Path], source: Path | None, references: Sequence[Path], encoding: str
) -> list[Candidates]:
    """The candidates of all logs, in the order of the input. Without ``source``, the ``S-`` lines serve."""
    paths = [source, *references] if source else references
    name = ", ".join(map(display_name, logs))
    if [*logs, *paths].count("-") > 1:
        raise InputError("only one input can be standard input")
    sources: dict[int, str] = {}
    found: dict[int, list[tuple[str, float]]] = defaultdict(list)
    for log in logs:
        for index, hypotheses in _read_log(log, encoding, sources).items():
            found[index] += hypotheses
    rows = list(read_aligned(paths, encoding)) if paths else [()] * len(found)
    if paths and max(found) + 1 != len(rows):
        raise InputError(
            f"{name} has translations of {max(found) + 1} lines but {display_name(paths[0])} has "
            f"{len(rows)}; they must match line for line"
        )
    groups = []
    for index, row in enumerate(rows):
        if index not in found:
            raise InputError(f"{name}: has no translation of line {index + 1}; give every shard's log")
        if not source and index not in sources:
            raise InputError(f"{name}: has no line S-{index}; give the sources with --src")
        texts, scores = map(list, zip(*found.pop(index), strict=True))
        groups.append(Candidates(row[0] if source else sources[index], texts, scores, row[bool(source) :]))
    if not source and (lost := sum("<unk>" in group.source for group in groups)):
        logger.warning(
            f"{name}: {lost:,} of its sources have lost words to <unk>; give them whole with --src"
        )
    return groups


def _read_log(path: Path, encoding: str, sources: dict[int, str]) -> dict[int, list[tuple[str, float]]]:
    """Each source's ``D-`` lines, or its ``H-`` lines if the log has no others."""
    found: dict[str, dict[int, list[tuple[str, float]]]] = {kind: defaultdict(list) for kind in "HD"}
    name = display_name(path)
    # A P- line has a number for each subword.
    for number, line in enumerate(read_lines(path, encoding, 10 * MAX_LINE_CHARS), 1):
        if not (match := _LOG_LINE.fullmatch(line)):
            continue
        kind, index, rest = match[1], int(match[2]), match[3]
        check_length(rest, name, number)
        if kind == "S":
            sources.setdefault(index, rest)
        elif kind == "D" or not found["D"]:
            score, _, text = rest.partition("\t")
            try:
                found[kind][index].append((text, finite_score(float(score))))
            except ValueError:
                raise InputError(f"{name}, line {number}: expected a score, found {score[:40]!r}") from None
    if not any(found.values()):
        raise InputError(f"{name}: has no H- or D- lines, so it is not the output of fairseq-generate")
    return found["D"] or found["H"]


def checked_head(
    groups: Iterable[Candidates], names: Sequence[str], check: Callable[[list[tuple[str, str]]], object]
) -> Iterator[Candidates]:
    """Look for subwords in the first lines now, ``check`` their (source, text) rows, and return all."""
    groups, head, rows = iter(groups), [], list[tuple[str, str]]()
    while len(rows) < SAMPLE_LINES and (group := next(groups, None)):
        head.append(group)
        rows += [(group.source, text) for text in group.texts]
    for side, name in enumerate(names):
        check_lines({row[side] for row in rows}, name)
    check(rows)
    return chain(head, groups)
