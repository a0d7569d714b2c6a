"""Subwords of a line as it is written, each with its place in the line. No word segmenter takes part."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairseq_qe.text.normalisation import composed, composed_with_places
from fairseq_qe.text.spacing import spaces_before
from fairseq_qe.tokens.hub_codec import MARKS, HubCodec

# The marks of a token are a sum of these flags.
_AFTER_SPACE = 1
_NORMALISED = 2
_UNSPACED_RUN = re.compile(r"\S+")
# Only runs up to this length are likely to come again.
_CACHED_CHARACTERS = 40
# WordPiece reads a longer word as unknown. Thai has such runs, but its time grows with the square of them.
_WORDPIECE_CHARACTERS = 300

# A start and an end, in code points.
Offsets = tuple[int, int]


class Pieces(NamedTuple):
    """A text's subwords: their ids, and where each starts and ends in the text."""

    text: str
    ids: list[int]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    @property
    def texts(self) -> list[str]:
        return [
            self.text[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        ]

    def covering(self, stretches: Sequence[Offsets]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For each stretch of the text, the index of its first subword, and the index after its last.

        A stretch that the tokeniser dropped, such as a zero-width space, gets the nearest subword.
        """
        starts, ends = np.array(stretches, np.int64).reshape(-1, 2).T
        firsts = np.minimum(self.ends.searchsorted(starts, side="right"), max(len(self.ids) - 1, 0))
        return firsts, np.maximum(self.starts.searchsorted(ends), firsts + 1)

    def gaps_around(self, words: Sequence[Offsets]) -> NDArray[np.int64]:
        """For each gap around the words, which gap between subwords it is, or -1 inside a subword."""
        firsts, _ = self.covering(words)
        is_boundary = self.starts[firsts] >= np.array([start for start, _ in words], np.int64)
        return np.append(np.where(is_boundary, firsts, -1), len(self.ids))


class TextCodec(HubCodec):
    """A codec for whole lines. Its tokens are ``MARKS * id + marks``.

    The marks keep two things that tokenisers lose: whether a space comes before the token, as in ``% s``, and
    whether normalisation changed it, as it turns ``，`` into ``,``.
    """

    def __init__(self, definition: str, unknown: int, max_tokens: int) -> None:
        super().__init__(definition, unknown, max_tokens)
        self.tokenizer.encode_special_tokens = True
        if hasattr(self.tokenizer.model, "max_input_chars_per_word"):
            self.tokenizer.model.max_input_chars_per_word = _WORDPIECE_CHARACTERS
        self._split_short_run = lru_cache(maxsize=1 << 16)(self._split_run)
        self._is_normalised = lru_cache(maxsize=1 << 14)(lambda text: self._normalised(text).strip() != text)

    def split(self, text: str, tokenized: bool = False) -> Pieces:
        """Cut a line into subwords. Tokenised text is first joined as running text would be."""
        ids, offsets = [], []
        for run, places in _runs(text, tokenized):
            split_run = self._split_short_run if len(run) <= _CACHED_CHARACTERS else self._split_run
            for token, start, end in split_run(run):
                ids.append(token)
                offsets.append((places[start], places[end - 1] + 1))
        starts, ends = np.array(offsets, np.int64).reshape(-1, 2).T
        return Pieces(text, ids, starts, ends)

    def _split_run(self, run: str) -> list[tuple[int, int, int]]:
        """Return the one or more tokens of some text without spaces, each with its start and its end."""
        text, starts, ends = composed_with_places(run)
        tokens: list[tuple[int, int, int]] = []
        for token_id, start, end in self._tokenise(text) or [(self.unknown, 0, len(text))]:
            start = min(start, len(text) - 1)
            end = max(end, start + 1)
            marks = _NORMALISED if self._is_normalised(text[start:end]) else 0
            if not tokens:
                marks += _AFTER_SPACE
            tokens.append((MARKS * token_id + marks, starts[start], ends[end - 1]))
        return tokens

    def _tokenise(self, text: str) -> list[tuple[int, int, int]]:
        """Return the ids and their offsets. Text that looks like a control token is read by character."""
        encoding = self.tokenizer.encode(text, add_special_tokens=False)
        tokens = []
        for token_id, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            if token_id in self.control_ids and token_id != self.unknown:
                for place in range(start, end):
                    tokens += [(i, place, place + 1) for i in self.word_ids(text[place], spaced=False)]
            else:
                tokens.append((token_id, start, end))
        return tokens


def _runs(text: str, tokenized: bool) -> Iterator[tuple[str, Sequence[int]]]:
    """Yield each stretch that running text has between spaces, and the place of each of its characters."""
    words = list(_UNSPACED_RUN.finditer(text))
    if not tokenized:
        yield from ((word[0], range(*word.span())) for word in words)
        return
    run = ""
    places: list[int] = []
    for word, is_spaced in zip(words, spaces_before([composed(word[0]) for word in words]), strict=True):
        if is_spaced and run:
            yield run, places
            run, places = "", []
        run += word[0]
        places.extend(range(*word.span()))
    if run:
        yield run, places
