"""Choosing the words that a plan left open.

A word of k tokens is hidden by k masks, and drawn from the known words of k tokens by the product of their
probabilities. So it is a real word, in its real spelling, whatever the generator's vocabulary is.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from random import Random

import torch
from torch import Tensor

from fairseq_qe.errors import InputError
from fairseq_qe.labels.post_edits import comparable
from fairseq_qe.pseudo.generator import Generator
from fairseq_qe.pseudo.text import Draft, Word

_LEXICON_WORDS, _LONGEST_WORD = 50_000, 4
# The generator reads a line several times if it would otherwise miss more than this share of its words.
_MOST_HIDDEN = 1 / 3


class _KnownWords:
    """The known words of one length in tokens."""

    def __init__(self, ids: dict[str, Sequence[int]]) -> None:
        self.texts, self.ids = list(ids), torch.tensor(list(ids.values())).T.contiguous()
        self.places = defaultdict(list)
        for place, key in enumerate(comparable(self.texts)):
            self.places[key].append(place)

    def among(self, keys: set[str]) -> list[int]:
        return [place for key in keys for place in self.places.get(key, ())]


class Sampler:
    """Draws no word of the line's post-edit, so that each is the error that it was planned to be."""

    def __init__(self, generator: Generator, counts: Counter[str], temperature: float) -> None:
        self.generator, self.temperature = generator, temperature
        by_length: dict[int, dict[str, Sequence[int]]] = defaultdict(dict)
        for text, _ in counts.most_common(_LEXICON_WORDS):
            ids = self._ids(text)
            if len(ids) <= _LONGEST_WORD and generator.codec.unknown not in ids:
                by_length[len(ids)][text] = ids
        if not by_length:
            raise InputError("the generator's vocabulary can spell none of the text's words")
        self._lexicon = {length: _KnownWords(words) for length, words in sorted(by_length.items())}

    def __call__(self, drafts: Sequence[Draft], random: Random) -> list[Draft]:
        lines = [list(draft.mt.words) for draft in drafts]
        rows, places, slots = [], [], []
        for line, draft in zip(lines, drafts, strict=True):
            taken = set(comparable(draft.pe.texts))
            lengths = {i: self._length(word, taken) for i, word in enumerate(line) if word.change}
            for hidden in _readings(list(lengths), len(line)):
                rows.append(self._masked(line, {i: lengths[i] for i in hidden}))
                places.append([place for place, token in enumerate(rows[-1]) if token == self.generator.mask])
                slots += [(line, i, lengths[i], taken) for i in hidden]
        logits = self.generator.logits(rows, places)
        for line, i, length, taken in slots:
            text = self._draw(torch.stack(list(islice(logits, length))), taken, random)
            line[i] = Word(text, line[i].space)
        return [d._replace(mt=d.mt._replace(words=line)) for d, line in zip(drafts, lines, strict=True)]

    def _ids(self, text: str) -> Sequence[int]:
        encoded = self.generator.codec.encode(["a", text])
        return encoded.ids[encoded.word_lengths[0] :]

    def _length(self, word: Word, taken: set[str]) -> int:
        """The nearest to the word's own that has a word to offer."""
        own = len(self._ids(word.text))
        nearest = sorted(self._lexicon, key=lambda length: abs(length - own))
        usable = (n for n in nearest if len(self._lexicon[n].among(taken)) < len(self._lexicon[n].texts))
        return next(usable, nearest[0])

    def _masked(self, line: Sequence[Word], hidden: dict[int, int]) -> list[int]:
        """Other open places show what the post-edit has there."""
        shown = [i for i, word in enumerate(line) if word.change != "insert" or i in hidden]
        encoded = self.generator.codec.encode([line[i].text for i in shown])
        row: list[int] = []
        for i, length, end in zip(shown, encoded.word_lengths, accumulate(encoded.word_lengths), strict=True):
            row += [self.generator.mask] * hidden[i] if i in hidden else encoded.ids[end - length : end]
        return row

    def _draw(self, logits: Tensor, taken: set[str], random: Random) -> str:
        words = self._lexicon[len(logits)]
        scores = logits.gather(1, words.ids).sum(dim=0).double() / self.temperature
        scores[words.among(taken)] -= 1e6
        ends = scores.softmax(dim=0).cumsum(dim=0)
        return words.texts[int(torch.searchsorted(ends, (1 - random.random()) * ends[-1]))]


def _readings(open_places: Sequence[int], words: int) -> Iterator[Sequence[int]]:
    count = min(math.ceil(len(open_places) / max(_MOST_HIDDEN * words, 1)), len(open_places))
    return (open_places[start::count] for start in range(count))
