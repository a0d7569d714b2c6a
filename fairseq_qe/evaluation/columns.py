"""A whole file's labels, gold or predicted, held by output."""

import html
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fairseq_qe.evaluation.span_overlap import CharacterRange
from fairseq_qe.formats.wmt_layout import LabelledLine
from fairseq_qe.outputs import OUTPUTS, SIDES, span_names
from fairseq_qe.text.normalisation import composed

_NO_LETTER = re.compile(r"\W+")


class TextHashes(NamedTuple):
    """Enough of a line's text to tell whether another file has the same, whatever its case and escapes.

    Attributes:
        words: Equal for the same words.
        letters: Equal for the same letters and digits, however they are cut and punctuated.
    """

    words: int
    letters: int

    @classmethod
    def of(cls, words: Sequence[str]) -> "TextHashes":
        if words and words[-1] == "<EOS>":
            words = words[:-1]
        text = composed(html.unescape(" ".join(words))).casefold()
        return cls(hash(text), hash(_NO_LETTER.sub("", unicodedata.normalize("NFKC", text))))


@dataclass
class Columns:
    """Each output's value for every line. A line's tags are bytes, 1 for BAD, to keep a large file small.

    Attributes:
        name: What to call these labels in a result or an error.
        had_eos: For ``mt`` and ``src``, the indices of lines that a final ``<EOS>`` was taken off.
        texts: For ``mt`` and ``src``, the hashes of each line whose words are known, by its index.
        errors: For ``mt`` and ``src``, each line's error spans, if the lines have them.
    """

    name: str
    lines: int = 0
    scores: dict[str, list[float]] = field(default_factory=dict)
    tags: dict[str, list[bytes]] = field(default_factory=dict)
    had_eos: dict[str, set[int]] = field(default_factory=dict)
    texts: dict[str, dict[int, TextHashes]] = field(default_factory=dict)
    errors: dict[str, list[list[CharacterRange]]] = field(default_factory=dict)

    @classmethod
    def collect(cls, name: str, lines: Iterable[LabelledLine]) -> "Columns":
        """Gather lines that all have the same outputs."""
        columns = cls(name)
        for line in lines:
            for output, score in line.scores.items():
                columns.scores.setdefault(output, []).append(score)
            for output, tags in line.tags.items():
                columns.tags.setdefault(output, []).append(bytes(tags))
            for side in line.had_eos:
                columns.had_eos.setdefault(side, set()).add(columns.lines)
            for side in SIDES:
                if (words := line.words(side)) is not None:
                    columns.texts.setdefault(side, {})[columns.lines] = TextHashes.of(words)
                if line.errors is not None:
                    spans = [(span.start, span.end) for span in line.errors if span.side == side]
                    columns.errors.setdefault(side, []).append(spans)
            columns.lines += 1
        return columns

    @property
    def outputs(self) -> list[str]:
        found = [*self.scores, *self.tags, *(span_names() if self.errors else [])]
        return [output for output in OUTPUTS if output in found]
