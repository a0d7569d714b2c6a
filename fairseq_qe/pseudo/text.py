"""A line as words that remember their spacing, so that what is not edited is written back as it was."""

from collections.abc import Sequence
from typing import NamedTuple

from fairseq_qe.text.segmenters import word_offsets


class Word(NamedTuple):
    """
    Attributes:
        space: The whitespace before it.
        change: ``replace`` or ``insert`` if the generator is to choose the word. ``text`` is then the word
            that it replaces, or one whose length it takes.
    """

    text: str
    space: str = " "
    change: str = ""


class Line(NamedTuple):
    words: Sequence[Word]
    start: str = ""
    end: str = ""

    @classmethod
    def parse(cls, line: str, words: Sequence[str]) -> "Line":
        """Words that had no space between them get one."""
        offsets = word_offsets(line, words)
        ends = [0, *(end for _, end in offsets)]
        spaces = [line[end:start] for end, (start, _) in zip(ends, offsets, strict=False)]
        spaced = [Word(word, space or " ") for word, space in zip(words, spaces, strict=True)]
        return cls(spaced, spaces[0] if spaces else "", line[ends[-1] :])

    @property
    def texts(self) -> list[str]:
        return [word.text for word in self.words]

    def __str__(self) -> str:
        joined = "".join(word.space * (place > 0) + word.text for place, word in enumerate(self.words))
        return self.start + joined + self.end


class Draft(NamedTuple):
    """A line of the new data set. ``gross`` says that its error is a gross one, and so is finished."""

    src: Line
    mt: Line
    pe: Line
    gross: bool = False
