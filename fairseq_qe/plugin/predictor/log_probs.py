"""A word predictor's log-probabilities of whole translations."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from fairseq_qe.checkpoints.fairseq_files import own_state, read_checkpoint
from fairseq_qe.errors import InputError
from fairseq_qe.formats.estimate import WordPair
from fairseq_qe.io.lines import FilePath
from fairseq_qe.network.batch import batch_slices
from fairseq_qe.network.devices import BATCH_TOKENS
from fairseq_qe.network.precision import scoring_precision
from fairseq_qe.network.sequences import length_mask
from fairseq_qe.plugin.predictor.model import DIRECTIONS, DecoderPass
from fairseq_qe.plugin.predictor.model_files import (
    build_codecs,
    build_predictor,
    check_languages,
    stored_description,
)
from fairseq_qe.plugin.translation.model_files import load_weights
from fairseq_qe.plugin.translation.softmax import distribution_statistics
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.tokens.long_words import encode_in_parts

# The subwords of a source and of its translation.
_IdPair = tuple[tuple[int, ...], tuple[int, ...]]


class PredictorLogProbs:
    """A checkpoint of ``qe_predictor``, as a :class:`LogProbModel`."""

    def __init__(self, path: FilePath, device: torch.device) -> None:
        checkpoint = read_checkpoint(path)
        state = own_state(checkpoint)
        if state.get("kind") != "predictor":
            raise InputError(f"{path}: not a predictor; train one with fairseq-train --task qe_predictor")
        if not all(state["subwords"]):
            raise InputError(f"{path}: has no subword models; train it on a folder from fairseq-qe prepare")
        description = stored_description(checkpoint, path)
        self.path, self._device, self._langs = path, device, state["langs"]
        self.segmenters: Sequence[str] | None = state.get("segmenters")
        self.segmenter_models: dict[str, str] = state.get("segmenter_models", {})
        self.directions: Sequence[str] = DIRECTIONS[: len(description["shapes"])]
        self._codecs = build_codecs(description)
        with torch.random.fork_rng(devices=[]):
            self._predictor = build_predictor(description)
        load_weights(self._predictor, checkpoint, path)
        self._predictor.to(device).eval()

    def check_languages(self, pair: LanguagePair) -> None:
        check_languages(self.path, self._langs, pair)

    def log_probs(self, lines: Sequence[WordPair]) -> list[list[float]]:
        pairs = [(self._encode(source, 0), self._encode(translation, 1)) for source, translation in lines]
        # A source's translations stay neighbours, so that it is read once.
        distinct = sorted(set(pairs), key=lambda pair: (len(pair[0]), pair))
        sizes = [max(map(len, pair)) + 1 for pair in distinct]
        found: dict[_IdPair, list[float]] = {}
        for rows in batch_slices(sizes, BATCH_TOKENS[self._device.type]):
            found.update(zip(distinct[rows], self._read(distinct[rows]), strict=True))
        return [found[pair] for pair in pairs]

    def _encode(self, words: Sequence[str], side: int) -> tuple[int, ...]:
        codec = self._codecs[side]
        return tuple(encode_in_parts(words, codec).encoded.ids[: codec.max_tokens])

    def _read(self, pairs: Sequence[_IdPair]) -> list[list[float]]:
        dictionary = self._predictor.encoder.dictionary

        def padded(rows: Sequence[Sequence[int]]) -> Tensor:
            ended = [torch.tensor([*row, dictionary.eos()]) for row in rows]
            return pad_sequence(ended, batch_first=True, padding_value=dictionary.pad()).to(self._device)

        sources = {source: row for row, source in enumerate(dict.fromkeys(source for source, _ in pairs))}
        source_index = torch.tensor([sources[source] for source, _ in pairs], device=self._device)
        translations = [translation for _, translation in pairs]
        lengths = source_index.new_tensor(list(map(len, translations)))
        with torch.inference_mode(), scoring_precision(self._device, torch.float32):
            passes = self._predictor(padded(list(sources)), padded(translations), lengths, source_index)
            return torch.stack([_mean_log_prob(one, lengths + 1) for one in passes], dim=1).tolist()


def _mean_log_prob(decoded: DecoderPass, lengths: Tensor) -> Tensor:
    is_target = length_mask(lengths, decoded.targets.size(1))
    states = decoded.states[is_target]
    logits = (functional.embedding(decoded.targets[is_target], decoded.output_matrix) * states).sum(dim=1)
    log_normalisers = distribution_statistics(states, decoded.output_matrix)[:, 1]
    log_probs = logits.new_zeros(is_target.shape).masked_scatter(is_target, logits - log_normalisers)
    return log_probs.sum(dim=1) / lengths
