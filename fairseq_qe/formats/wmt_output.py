"""Estimates as a data set in WMT's layout, written so that no gold labels are lost."""

import json
import os
from collections.abc import Sequence

from fairseq_qe.errors import InputError
from fairseq_qe.formats.estimate import Estimate, format_number
from fairseq_qe.formats.findings import Finding
from fairseq_qe.formats.segment import Segment
from fairseq_qe.formats.span_labels import LabelledSpan, format_spans
from fairseq_qe.formats.wmt_layout import all_data_files, format_tags
from fairseq_qe.io.lines import file_checksum
from fairseq_qe.io.output import open_outputs, prefixed
from fairseq_qe.outputs import GAPS, MT_WORDS, OUTPUTS, SIDES, SOURCE_ERRORS, is_span


class WmtOutput:
    """The files of ``score --wmt PREFIX``. The words are among them because the tags count them.

    Predictions look just like gold labels. So a hidden file beside them keeps their checksums, and only files
    that still match are replaced unasked.

    Attributes:
        paths: The files to write, in the order of :meth:`cells`.
    """

    def __init__(self, prefix: str, outputs: Sequence[str]) -> None:
        self._prefix = prefix
        # Gaps share the words' file, and both sides' errors share one.
        self._outputs = [name for name in outputs if name not in (GAPS.name, SOURCE_ERRORS.name)]
        self.paths = prefixed(prefix, [*SIDES, *(OUTPUTS[name].label_suffixes[0] for name in self._outputs)])
        folder, name = os.path.split(prefix)
        self._checksum_file = os.path.join(folder, f".{name}.predicted.json")

    def check_replaceable(self) -> None:
        """Refuse a prefix that has files which ``score`` did not write, or which were changed since."""
        written = self._read_checksums()
        for path in all_data_files(self._prefix):
            if written.get(os.path.basename(path)) != file_checksum(path):
                raise InputError(
                    f"{path}: was not written by score, and may be gold; "
                    "choose another prefix for --wmt, or add --overwrite"
                )

    def stale_files(self) -> list[str]:
        """The prefix's files that would be taken for a part of the new set, but are not written anew."""
        return [path for path in all_data_files(self._prefix) if path not in self.paths]

    def cells(self, segment: Segment, estimate: Estimate) -> list[str]:
        """One line of each file."""
        cells = [" ".join(words) for words in estimate.words]
        scores, tagged = estimate.scores, estimate.tagged
        for name in self._outputs:
            if name in scores:
                cells.append(format_number(scores[name]))
            elif is_span(name):
                cells.append(
                    format_spans(_in_joined_words(error, segment, estimate) for error in estimate.errors)
                )
            elif name == MT_WORDS.name and GAPS.name in tagged:
                cells.append(format_tags(tagged[name].is_bad, tagged[GAPS.name].is_bad))
            else:
                cells.append(format_tags(tagged[name].is_bad))
        return cells

    def finish(self) -> None:
        """Once the files are written, remove the stale ones, and note the checksums."""
        for path in self.stale_files():
            os.remove(path)
        with open_outputs([self._checksum_file]) as (out,):
            json.dump({os.path.basename(path): file_checksum(path) for path in self.paths}, out)

    def _read_checksums(self) -> dict[str, str]:
        try:
            with open(self._checksum_file, encoding="utf-8") as file:
                return dict(json.load(file))
        except (FileNotFoundError, ValueError, TypeError):
            return {}


def _in_joined_words(error: Finding, segment: Segment, estimate: Estimate) -> LabelledSpan:
    """The error's place in the side's words, once they are joined by single spaces."""
    side = SIDES.index(error.side)
    text, joined = segment.texts[side], " ".join(estimate.words[side])
    places = [place for place, character in enumerate(joined) if character != " "]
    first, after_last = [len("".join(text[:offset].split())) for offset in (error.start, error.end)]
    start, end = (places[first], places[after_last - 1] + 1) if first < after_last else (0, 0)
    return LabelledSpan(error.side, start, end, error.severity, error.kind)
