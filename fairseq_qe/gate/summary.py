"""The counts by file and language, the worst segments, and whether the gate holds."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence

from fairseq_qe.checks.rules import finding_id
from fairseq_qe.formats.deliveries.notes import Annotation
from fairseq_qe.formats.estimate_writers import format_score
from fairseq_qe.formats.findings import VERDICTS
from fairseq_qe.formats.marked_text import marked_errors, printable
from fairseq_qe.formats.text_columns import aligned
from fairseq_qe.gate.checked import CheckedSegment
from fairseq_qe.outputs import QUALITY, SIDES
from fairseq_qe.scoring.verdicts import lowered_quality

# For each value of --fail-on, the verdicts that fail the gate.
GATES = {"reject": ("reject",), "review": ("review", "reject"), "never": ()}
_COUNTS = ("segments", *VERDICTS, "untranslated", "skipped")


class Summary:
    """Is shown every segment, and keeps only counts and the ``worst`` few."""

    def __init__(self, fail_on: str, worst: int) -> None:
        self._fail_on, self._most_shown = fail_on, worst
        self._counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._quality_sums: dict[tuple[str, str], float] = defaultdict(float)
        # A heap with the least bad of them on top.
        self._worst: list[tuple[tuple[float, ...], CheckedSegment, Annotation]] = []
        self._with_faults = 0

    def add_empty_file(self, file: str) -> None:
        self._counts[file, ""] = Counter()

    def add(self, checked: CheckedSegment) -> None:
        group, judgement = (checked.file, checked.langs), checked.judgement
        counts = self._counts[group]
        counts["segments"] += 1
        counts[judgement.verdict if judgement else "skipped"] += 1
        if not judgement:
            return
        counts["translated" if checked.is_translated else "untranslated"] += 1
        if judgement.quality is not None and checked.is_translated:
            self._quality_sums[group] += judgement.quality
        if judgement.findings or judgement.verdict != "pass":
            self._with_faults += 1
            heapq.heappush(
                self._worst, ((*_badness(checked, judgement), -self._with_faults), checked, judgement)
            )
            if len(self._worst) > self._most_shown:
                heapq.heappop(self._worst)

    @property
    def failures(self) -> int:
        """How many segments fail the gate."""
        return sum(counts[verdict] for counts in self._counts.values() for verdict in GATES[self._fail_on])

    def text(self, colour: bool, with_worst: bool = True) -> str:
        worst = [_segment_text(*item[1:], colour) for item in sorted(self._worst, reverse=True) if with_worst]
        if worst and self._with_faults > len(worst):
            worst.append(f"And {self._with_faults - len(worst):,} more; --report or --worst N shows them.")
        return "\n\n".join([self._table(), *worst, self._outcome()]) + "\n"

    def _table(self) -> str:
        rows = [self._row([printable(file), langs or "-"], [(file, langs)]) for file, langs in self._counts]
        if len(rows) > 1:
            rows.append(self._row(["All", ""], list(self._counts)))
        header = [
            "File",
            "Languages",
            *map(str.title, _COUNTS),
            *([QUALITY.title] if self._quality_sums else []),
        ]
        return aligned([header, *rows], right=range(2, len(header)))

    def _row(self, names: Sequence[str], groups: Sequence[tuple[str, str]]) -> list[str]:
        counts = sum((self._counts[group] for group in groups), Counter[str]())
        row = [*names, *(f"{counts[name]:,}" for name in _COUNTS)]
        if self._quality_sums:
            total, translated = (
                sum(self._quality_sums.get(group, 0) for group in groups),
                counts["translated"],
            )
            row.append(format_score(QUALITY.name, total / translated) if translated else "-")
        return row

    def _outcome(self) -> str:
        if not (verdicts := " or ".join(GATES[self._fail_on])):
            return "No gate was set."
        if not self.failures:
            return f"Passed: no segment has the verdict {verdicts}."
        segments = "1 segment has" if self.failures == 1 else f"{self.failures:,} segments have"
        return f"Failed: {segments} the verdict {verdicts}."


def _badness(checked: CheckedSegment, judgement: Annotation) -> tuple[float, ...]:
    """Higher is worse. Untranslated segments need no reading, so they come after others of their verdict."""
    quality = (
        lowered_quality(QUALITY.top, judgement.findings) if judgement.quality is None else judgement.quality
    )
    return VERDICTS.index(judgement.verdict), checked.is_translated, -quality


def _segment_text(checked: CheckedSegment, judgement: Annotation, colour: bool) -> str:
    segment, errors = checked.segment, judgement.findings
    heading = [f"{checked.file}, line {segment.line}", f"id {segment.id}", checked.langs, judgement.verdict]
    if judgement.quality is not None:
        heading.append(f"{QUALITY.name} {format_score(QUALITY.name, judgement.quality)}")
    lines = [printable("  ".join(filter(None, heading)))]
    for side, text in zip(SIDES, segment.texts, strict=True):
        lines.append(f"{side:5}{marked_errors(text, side, errors, colour)}".rstrip())
    lines += [
        printable(f"{error.describe(segment.texts)} ({finding_id(segment, error)})") for error in errors
    ]
    if not errors:
        lines.append("no single error stands out, but the quality is low")
    return "\n  ".join(lines)
