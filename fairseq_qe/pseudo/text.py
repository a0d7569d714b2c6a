"""A line as words that remember their spacing, so that what is not edited is written back as it was."""

from collections.abc import Sequence
from typing import NamedTuple

from fairseq_qe.text.segmenters import word_offsets


class SpacedWord(NamedTuple):
    """A word with the whitespace that precedes it.

    Attributes:
        change: ``replace`` or ``insert`` if the generator is to choose the word. ``text`` is then the word
            that it replaces, or one whose length it takes.
    """

    text: str
    space: str = " "
    change: str = ""


class SpacedLine(NamedTuple):
    """A line's words, with the whitespace at its start and at its end."""

    words: Sequence[SpacedWord]
    leading_space: str = ""
    trailing_space: str = ""

    @classmethod
    def parse(cls, line: str, words: Sequence[str]) -> "SpacedLine":
        """Find the spacing of these words in the line. Words that had no space between them get one."""
        spaces = []
        previous_end = 0
        for start, end in word_offsets(line, words):
            spaces.append(line[previous_end:start])
            previous_end = end
        spaced = [SpacedWord(word, space or " ") for word, space in zip(words, spaces, strict=True)]
        return cls(spaced, leading_space=spaces[0] if spaces else "", trailing_space=line[previous_end:])

    @property
    def texts(self) -> list[str]:
        return [word.text for word in self.words]

    def __str__(self) -> str:
        pieces = [self.leading_space]
        for index, word in enumerate(self.words):
            pieces.append(word.text if index == 0 else word.space + word.text)
        pieces.append(self.trailing_space)
        return "".join(pieces)


class Draft(NamedTuple):
    """A line of the new data set. ``is_severe`` says that it has a severe error, and so is finished."""

    src: SpacedLine
    mt: SpacedLine
    pe: SpacedLine
    is_severe: bool = False

    def with_mt_words(self, words: Sequence[SpacedWord]) -> "Draft":
        """Return a copy whose translation has these words."""
        return self._replace(mt=self.mt._replace(words=words))
