"""Reading the gold labels that a set of predictions can be scored on."""

from collections.abc import Mapping, Sequence

from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.columns import Columns
from fairseq_qe.formats.wmt_layout import labelled_files, read_files
from fairseq_qe.io.lines import count_aligned

# Each output's label file, and the text file that its tags belong to.
_FILES = {
    "hter": ("hter",),
    "da": ("da",),
    "mt": ("tags", "mt"),
    "gaps": ("tags", "mt"),
    "src": ("source_tags", "src"),
}


def read_gold(prefix: str, systems: Sequence[Columns], encoding: str = "utf-8") -> Columns:
    """Read the label files that some system predicts. Each system must match one of them, line for line."""
    present = labelled_files(prefix)
    files: dict[str, str] = {}
    for system in systems:
        kinds = [kind for output in system.outputs if _FILES[output][0] in present for kind in _FILES[output]]
        if not kinds:
            raise _nothing_in_common(system, present)
        files |= {kind: present[kind] for kind in kinds if kind in present}
    path = next(iter(files.values()))
    # Without a .mt file, predictions that are a line short would look like tags of the wrong length.
    if "tags" in files and "mt" not in files:
        _check_lines(systems, files["tags"], count_aligned([files["tags"]], encoding))
    gold = Columns.collect(prefix, read_files(files, encoding, _word_counts(systems)))
    _check_lines(systems, path, gold.lines)
    for system in systems:
        if set(system.outputs).isdisjoint(gold.outputs):
            raise _nothing_in_common(system, present)
    return gold


def _word_counts(systems: Sequence[Columns]) -> list[int]:
    for system in systems:
        for output, surplus in (("mt", 0), ("gaps", 1)):
            if output in system.tags:
                return [max(len(tags) - surplus, 0) for tags in system.tags[output]]
    return []


def _check_lines(systems: Sequence[Columns], path: str, lines: int | None) -> None:
    for system in systems:
        if lines not in (None, system.lines):
            raise InputError(
                f"{system.name} has {system.lines} lines but {path} has {lines}; "
                "they must match line for line"
            )


def _nothing_in_common(system: Columns, files: Mapping[str, str]) -> InputError:
    predicted = ", ".join(system.outputs) or f"none of {', '.join(_FILES)}"
    labels = ", ".join(path for kind, path in files.items() if kind not in ("src", "mt"))
    return InputError(f"{system.name} predicts {predicted}, which has nothing in common with {labels}")
