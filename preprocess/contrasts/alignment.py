"""Which words of a translation answer which words of its source, by the states of an aligned encoder."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from contrasts.lines import RightPair
from fairseq_qe.checkpoints.hub_files import read_encoder
from fairseq_qe.io.chunks import in_chunks
from fairseq_qe.network.encoders.bert import PackedBert
from fairseq_qe.network.encoders.packed import Packing
from fairseq_qe.network.precision import DTYPES, choose_precision
from fairseq_qe.text.whole_words import whole_words
from fairseq_qe.tokens.hub_codec import MARKS
from fairseq_qe.tokens.text_codec import Offsets, Pieces, TextCodec

_PAIRS_AT_ONCE = 512
_TEXTS_IN_BATCH = 32
# A subword joins a stretch that its best match is in, though that prefers another, from this cosine on.
_LIKELY_COSINE = 0.55
# Subwords of one stretch have at most this many others between them.
_LONGEST_HOLE = 2


class Alignment(NamedTuple):
    """``cosines`` has a row for each subword of the source, and a column for each of the translation."""

    src: Pieces
    mt: Pieces
    cosines: NDArray[np.float16]

    def reversed(self) -> "Alignment":
        return Alignment(self.mt, self.src, self.cosines.T)

    def in_translation(self, stretch: Offsets) -> Offsets | None:
        """The words that translate a stretch of the source, or ``None`` if no match is mutual."""
        if stretch[0] == stretch[1] or not self.cosines.size:
            return None
        (first,), (end,) = self.src.covering([stretch])
        best = self.cosines.argmax(axis=0)
        is_inside = (first <= best) & (best < end)
        is_mutual = self.cosines.argmax(axis=1)[best] == np.arange(len(best))
        found = np.flatnonzero(is_inside & (is_mutual | (self.cosines.max(axis=0) >= _LIKELY_COSINE)))
        runs = np.split(found, np.flatnonzero(np.diff(found) > _LONGEST_HOLE + 1) + 1)
        run = max(runs, key=lambda run: is_mutual[run].sum())
        if not is_mutual[run].any():
            return None
        return whole_words(self.mt.text, int(self.mt.starts[run[0]]), int(self.mt.ends[run[-1]]))

    def in_source(self, stretch: Offsets) -> Offsets | None:
        return self.reversed().in_translation(stretch)


class Aligner:
    def __init__(self, name: str, layers: int) -> None:
        files, weights = read_encoder(name, layers)
        self._model = PackedBert(json.loads(files["config"]))
        self._model.load_state_dict(weights, strict=False, assign=True)
        self._device, precision = choose_precision("auto", "auto")
        self._dtype = DTYPES[precision]
        self._model.encoder.to(self._device, self._dtype)
        vocabulary = files["vocabulary"]
        self._start, _, self._end, _ = vocabulary["frame"]
        longest = self._model.config.max_position_embeddings - 4
        self._codec = TextCodec(vocabulary["tokenizer"], vocabulary["unknown"], longest)

    def align(self, pairs: Sequence[RightPair]) -> list[Alignment]:
        """Each pair's alignment. A text that comes several times within a few hundred pairs is read once."""
        alignments = []
        for chunk in in_chunks(pairs, _PAIRS_AT_ONCE):
            pieces = {text: self._codec.split(text) for pair in chunk for text in (pair.src, pair.mt)}
            states: dict[str, Tensor] = {}
            for texts in in_chunks(sorted(pieces, key=lambda text: len(pieces[text].ids)), _TEXTS_IN_BATCH):
                states |= zip(texts, self._read([pieces[text] for text in texts]), strict=True)
            for pair in chunk:
                cosines = (states[pair.src] @ states[pair.mt].T).half().numpy()
                alignments.append(Alignment(pieces[pair.src], pieces[pair.mt], cosines))
        return alignments

    @torch.inference_mode()
    def _read(self, texts: Sequence[Pieces]) -> list[Tensor]:
        """The unit-length state of each subword that the encoder has room for."""
        rows = [[token // MARKS for token in text.ids[: self._codec.max_tokens]] for text in texts]
        lengths = [len(row) + 2 for row in rows]
        ids = torch.tensor([token for row in rows for token in (self._start, *row, self._end)])
        on_cpu = Packing(torch.tensor(lengths), max(lengths))
        states = self._model.embed(on_cpu, self._model.get_input_embeddings()(ids))
        states = states.to(self._device, self._dtype)
        packing = Packing(torch.tensor(lengths, device=self._device), max(lengths))
        for layer in self._model.encoder.layer:
            states = layer(states, packing)
        states = torch.nn.functional.normalize(states.float(), dim=-1).cpu()
        return [row[1:-1] for row in states.split(lengths)]
