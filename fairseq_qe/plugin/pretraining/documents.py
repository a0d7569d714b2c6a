"""Documents as pairs of consecutive segments, masked anew in each epoch."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import regex
import torch
from numpy.typing import NDArray

from fairseq_qe.io.chunks import in_chunks
from fairseq_qe.plugin.sized_dataset import SizedDataset
from fairseq_qe.text.normalisation import composed

NO_ORDER = -100
CONTROL_TOKENS = 3
_STOP = regex.compile(r"[\p{Sentence_Terminal}།༎༔]+")
# What a token is the first of.
_WORD, _SENTENCE = 1, 2
_NGRAM_ODDS = np.array([6, 3, 2]) / 11
# Of the chosen tokens, these shares become the mask and a random token. The rest are shown as they are.
_MASKED, _SWAPPED = 0.8, 0.1

WordIds = Sequence[int]


@dataclass(frozen=True)
class Masking:
    """``ordinary`` holds the ids that are no control token."""

    share: float
    start: int
    separator: int
    mask: int
    ordinary: NDArray[np.int64]


class DocumentDataset(SizedDataset):
    """A row holds whole sentences of one document, so that its two segments meet as any two sentences do.

    Args:
        lines: Space-separated words. A blank line ends a document.
        room: The most tokens of text in a row. A sentence of over half that is cut between words.
        seed: With ``shuffle`` each epoch draws anew. Without, every pass is the same.
    """

    def __init__(
        self,
        lines: Iterable[str],
        word_ids: Callable[[str], WordIds],
        room: int,
        masking: Masking,
        seed: int,
        shuffle: bool,
    ) -> None:
        self.masking, self._seed, self._epoch = masking, seed, 0
        tokens, firsts, starts = array("i"), bytearray(), array("q")
        for has_text, document in groupby((composed(line).split() for line in lines), key=bool):
            if has_text:
                starts.append(len(tokens))
            for sentence in (s for words in document for s in _sentences(words, word_ids, room // 2)):
                if len(tokens) + sum(map(len, sentence)) - starts[-1] > room:
                    starts.append(len(tokens))
                first = len(tokens)
                for word in sentence:
                    tokens.extend(word)
                    firsts += bytes([_WORD]).ljust(len(word), b"\0")
                firsts[first] = _SENTENCE
        self._tokens, self._firsts = np.asarray(tokens), np.frombuffer(firsts, np.uint8)
        self._starts = np.append(starts, len(tokens)).astype(np.int64)
        super().__init__(np.diff(self._starts) + CONTROL_TOKENS, shuffle, by_length=False)

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch * self.shuffle

    def commonest_share(self) -> float:
        """The accuracy of always guessing the commonest token."""
        return float(np.bincount(self._tokens).max() / len(self._tokens))

    def collater(self, samples: list[int]) -> dict[str, Any]:
        """The rows' tokens are joined, without padding."""
        if not samples:
            return {}
        shown, originals, types, chosen, order = zip(*map(self._row, samples), strict=True)
        places = np.flatnonzero(np.concatenate(chosen))
        inputs = {
            "tokens": np.concatenate(shown),
            "types": np.concatenate(types),
            "lengths": self.sizes[samples],
            "places": places,
        }
        return {
            "id": torch.tensor(samples),
            "nsentences": len(samples),
            "ntokens": len(inputs["tokens"]),
            "net_input": {name: torch.from_numpy(values).long() for name, values in inputs.items()},
            "target": torch.from_numpy(np.concatenate(originals)[places]).long(),
            "swapped": torch.tensor(order),
        }

    def _row(self, index: int) -> tuple[Any, ...]:
        random, masking = np.random.default_rng([self._seed, self._epoch, index]), self.masking
        span = slice(self._starts[index], self._starts[index + 1])
        tokens, firsts = self._tokens[span], self._firsts[span]
        chosen = choose_ngrams(np.flatnonzero(firsts), len(tokens), masking.share, random)
        draws = np.where(chosen, random.random(len(tokens)), 1)
        others = masking.ordinary[random.integers(len(masking.ordinary), size=len(tokens))]
        shown = np.where(draws < _MASKED, masking.mask, np.where(draws < _MASKED + _SWAPPED, others, tokens))
        cuts = np.flatnonzero(firsts == _SENTENCE)[1:]
        cut = cuts[random.integers(len(cuts))] if len(cuts) else len(tokens)
        order = int(random.integers(2)) if len(cuts) else NO_ORDER

        def framed(values: NDArray[Any], start: int = 0, separator: int = 0) -> NDArray[Any]:
            first, second = (values[cut:], values[:cut]) if order == 1 else (values[:cut], values[cut:])
            return np.concatenate([[start], first, [separator], second, [separator]])

        types = np.arange(len(tokens) + CONTROL_TOKENS) >= (len(tokens) - cut if order == 1 else cut) + 2
        return framed(shown, masking.start, masking.separator), framed(tokens), types, framed(chosen), order


def choose_ngrams(
    word_starts: NDArray[np.int64], size: int, share: float, random: np.random.Generator
) -> NDArray[np.bool_]:
    """Runs of one to three whole words with ``share`` of the tokens on average, and one word at least."""
    bounds, chosen = [*word_starts.tolist(), size], np.zeros(size, bool)
    left = wanted = share * size
    lengths = np.searchsorted(_NGRAM_ODDS.cumsum()[:-1], random.random(len(word_starts))) + 1
    firsts, draws = random.permutation(len(word_starts)), random.random(len(word_starts))
    for first, length, draw in zip(firsts.tolist(), lengths.tolist(), draws.tolist(), strict=True):
        start, end = bounds[first], bounds[min(first + length, len(word_starts))]
        if chosen[start:end].any():
            continue
        # The run that crosses the limit is taken with the odds that keep the mean.
        if left < wanted and draw * (end - start) >= left:
            break
        chosen[start:end] = True
        left -= end - start
    return chosen


def _sentences(words: list[str], word_ids: Callable[[str], WordIds], limit: int) -> Iterator[list[WordIds]]:
    sentence: list[WordIds] = []
    size = 0
    for previous, word in pairwise(["", *words]):
        starts_sentence = bool(_STOP.fullmatch(previous) and not _STOP.fullmatch(word))
        for ids in in_chunks(word_ids(word), limit):  # A word that fills a row is read as several.
            if size + len(ids) > limit or starts_sentence:
                yield sentence
                sentence, size, starts_sentence = [], 0, False
            sentence.append(ids)
            size += len(ids)
    if sentence:
        yield sentence
