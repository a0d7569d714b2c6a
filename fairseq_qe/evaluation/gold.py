"""Reading the gold labels that a set of predictions can be scored on."""

from collections.abc import Mapping, Sequence

from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.columns import Columns
from fairseq_qe.formats.wmt_layout import labelled_files, read_files
from fairseq_qe.io.encodings import ALL_UTF8, Encodings
from fairseq_qe.io.lines import count_aligned
from fairseq_qe.outputs import GAPS, MT_WORDS, OUTPUTS, SIDES, Level, shown_names


def read_gold(prefix: str, systems: Sequence[Columns], encodings: Encodings = ALL_UTF8) -> Columns:
    """Read the labels that some system predicts. Each system must be about the same text, line for line."""
    present = labelled_files(prefix)
    files: dict[str, str] = {}
    for system in systems:
        shared = [OUTPUTS[name] for name in system.outputs if OUTPUTS[name].label_suffixes[0] in present]
        if not shared:
            raise _nothing_in_common(system, present)
        kinds = [output.label_suffixes[0] for output in shared]
        kinds += [output.side for output in shared if output.level is not Level.LINE]
        if "mt" in present and "src" in present and any(output.level is Level.LINE for output in shared):
            kinds += SIDES  # They tell which lines are translations of one source.
        files |= {kind: present[kind] for kind in (*kinds, *system.texts) if kind in present}
    # Without a .mt file, predictions that are a line short would look like tags of the wrong length.
    if (tags := files.get(MT_WORDS.label_suffixes[0])) and "mt" not in files:
        _check_lines(systems, tags, count_aligned([tags], [encodings.of()]))
    gold = Columns.collect(prefix, read_files(files, encodings, _word_counts(systems)))
    _check_lines(systems, next(iter(files.values())), gold.lines)
    for system in systems:
        if set(system.outputs).isdisjoint(gold.outputs):
            raise _nothing_in_common(system, present)
        _check_texts(system, gold, files)
    return gold


def _word_counts(systems: Sequence[Columns]) -> list[int]:
    """How many words each translation has, by the first system that tags them or their gaps."""
    for system in systems:
        if MT_WORDS.name in system.tags:
            return list(map(len, system.tags[MT_WORDS.name]))
        if GAPS.name in system.tags:
            return [max(len(gaps) - 1, 0) for gaps in system.tags[GAPS.name]]
    return []


def _check_texts(system: Columns, gold: Columns, files: Mapping[str, str]) -> None:
    """Refuse predictions for other text. Where tags are compared, it must also be cut into the same words."""
    tagged_sides = {OUTPUTS[name].side for name in system.tags if name in gold.tags}
    for side in sorted(system.texts.keys() & gold.texts.keys()):
        for index, own in system.texts[side].items():
            expected = gold.texts[side][index]
            if own.letters != expected.letters or (side in tagged_sides and own.words != expected.words):
                raise InputError(
                    f'{system.name}, line {index + 1}: its "{side}" words are not those of {files[side]}; '
                    "score the data set's own text with --tokenized"
                )


def _check_lines(systems: Sequence[Columns], path: str, lines: int | None) -> None:
    for system in systems:
        if lines not in (None, system.lines):
            raise InputError(
                f"{system.name} has {system.lines} lines but {path} has {lines}; "
                "they must match line for line"
            )


def _nothing_in_common(system: Columns, files: Mapping[str, str]) -> InputError:
    predicted = ", ".join(shown_names(system.outputs)) or f"none of {', '.join(shown_names(OUTPUTS))}"
    labels = ", ".join(path for kind, path in files.items() if kind not in SIDES)
    return InputError(f"{system.name} predicts {predicted}, which has nothing in common with {labels}")
