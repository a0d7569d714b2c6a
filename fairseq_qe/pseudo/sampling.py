"""Choosing the words that a plan left open.

A word of k tokens is hidden by k masks, and drawn from the known words of k tokens by the product of their
probabilities. So it is a real word, in its real spelling, whatever the generator's vocabulary is.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate, islice
from random import Random

import torch
from torch import Tensor

from fairseq_qe.errors import InputError
from fairseq_qe.labels.post_edits import comparable
from fairseq_qe.pseudo.generator import Generator
from fairseq_qe.pseudo.text import Draft, SpacedWord

_LEXICON_WORDS = 50_000
_MAX_WORD_TOKENS = 4
# The generator reads a line several times if it would otherwise miss more than this share of its words.
_MAX_HIDDEN_SHARE = 1 / 3


class _KnownWords:
    """The known words of one length in tokens.

    Attributes:
        ids: (length, words), each word's token ids.
    """

    def __init__(self, ids_by_word: dict[str, Sequence[int]]) -> None:
        self.texts = list(ids_by_word)
        self.ids = torch.tensor(list(ids_by_word.values())).T.contiguous()
        self._indices_by_key = defaultdict(list)
        for index, key in enumerate(comparable(self.texts)):
            self._indices_by_key[key].append(index)

    def indices_of(self, keys: set[str]) -> list[int]:
        """Return the indices of the words whose ``comparable`` form is one of these."""
        return [index for key in keys for index in self._indices_by_key.get(key, ())]


class WordSampler:
    """Fills in the drafts' open words by sampling from the generator.

    It draws no word of the line's post-edit, so that each new word is the error that it was planned to be.
    """

    def __init__(self, generator: Generator, counts: Counter[str], temperature: float) -> None:
        self.generator = generator
        self.temperature = temperature
        by_length: dict[int, dict[str, Sequence[int]]] = defaultdict(dict)
        for text, _ in counts.most_common(_LEXICON_WORDS):
            ids = self._token_ids(text)
            if len(ids) <= _MAX_WORD_TOKENS and generator.codec.unknown not in ids:
                by_length[len(ids)][text] = ids
        if not by_length:
            raise InputError("the generator's vocabulary can spell none of the text's words")
        self._lexicon = {length: _KnownWords(words) for length, words in sorted(by_length.items())}

    def __call__(self, drafts: Sequence[Draft], random: Random) -> list[Draft]:
        lines = [list(draft.mt.words) for draft in drafts]
        rows = []
        mask_positions = []
        open_words = []
        for line, draft in zip(lines, drafts, strict=True):
            forbidden = set(comparable(draft.pe.texts))
            lengths = {
                index: self._mask_length(word, forbidden) for index, word in enumerate(line) if word.change
            }
            for hidden in _split_into_passes(list(lengths), len(line)):
                row = self._masked_row(line, {index: lengths[index] for index in hidden})
                rows.append(row)
                mask_positions.append([i for i, token in enumerate(row) if token == self.generator.mask])
                open_words += [(line, index, lengths[index], forbidden) for index in hidden]
        logits = self.generator.logits(rows, mask_positions)
        for line, index, length, forbidden in open_words:
            word_logits = torch.stack(list(islice(logits, length)))
            line[index] = SpacedWord(self._draw_word(word_logits, forbidden, random), line[index].space)
        return [draft.with_mt_words(line) for draft, line in zip(drafts, lines, strict=True)]

    def _token_ids(self, text: str) -> Sequence[int]:
        """Return the ids that a word has inside a line, where another word precedes it."""
        encoded = self.generator.codec.encode(["a", text])
        return encoded.ids[encoded.word_lengths[0] :]

    def _mask_length(self, word: SpacedWord, forbidden: set[str]) -> int:
        """Return the length in tokens that is nearest to the word's own and has a known word to offer."""
        own_length = len(self._token_ids(word.text))
        nearest_first = sorted(self._lexicon, key=lambda length: abs(length - own_length))
        for length in nearest_first:
            words = self._lexicon[length]
            if len(words.indices_of(forbidden)) < len(words.texts):
                return length
        return nearest_first[0]

    def _masked_row(self, line: Sequence[SpacedWord], mask_lengths: dict[int, int]) -> list[int]:
        """Return the line's token ids, with this many masks in place of the word at each of these indices.

        The other open words show what the post-edit has there.
        """
        shown = [index for index, word in enumerate(line) if word.change != "insert" or index in mask_lengths]
        ids, word_lengths = self.generator.codec.encode([line[index].text for index in shown])
        row: list[int] = []
        for index, length, end in zip(shown, word_lengths, accumulate(word_lengths), strict=True):
            if index in mask_lengths:
                row += [self.generator.mask] * mask_lengths[index]
            else:
                row += ids[end - length : end]
        return row

    def _draw_word(self, logits: Tensor, forbidden: set[str], random: Random) -> str:
        """Sample a known word that has one token for each row of ``logits``."""
        words = self._lexicon[len(logits)]
        scores = logits.gather(1, words.ids).sum(dim=0).double() / self.temperature
        scores[words.indices_of(forbidden)] -= 1e6
        cumulative = scores.softmax(dim=0).cumsum(dim=0)
        return words.texts[int(torch.searchsorted(cumulative, (1 - random.random()) * cumulative[-1]))]


def _split_into_passes(open_indices: Sequence[int], line_length: int) -> list[Sequence[int]]:
    """Return the open words to hide in each of the generator's passes over a line."""
    max_hidden = max(_MAX_HIDDEN_SHARE * line_length, 1)
    passes = min(math.ceil(len(open_indices) / max_hidden), len(open_indices))
    return [open_indices[start::passes] for start in range(passes)]
