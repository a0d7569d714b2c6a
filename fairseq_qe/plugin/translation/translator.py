"""Translating raw lines into plain text with a fairseq translation model."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from fairseq.data import data_utils
from fairseq.sequence_generator import SequenceGenerator

from fairseq_qe.checkpoints.fairseq_files import read_checkpoint, task_name
from fairseq_qe.checks.guards import Guards
from fairseq_qe.corpus.prepared_folder import prepared_segmenter_model, prepared_segmenters, subword_file
from fairseq_qe.errors import InputError
from fairseq_qe.formats.candidates import Candidates, finite_score
from fairseq_qe.io.chunks import in_chunks, in_text_chunks
from fairseq_qe.io.lines import FilePath
from fairseq_qe.network.devices import BATCH_TOKENS, find_device
from fairseq_qe.plugin.translation.model_files import (
    build_translation_model,
    load_weights,
    read_symbols,
    shape_of,
)
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.segmenters import choose_segmenter
from fairseq_qe.text.spacing import running_text
from fairseq_qe.tokens.codec import DictionaryCodec
from fairseq_qe.tokens.long_words import encode_in_parts
from fairseq_qe.tokens.subwords import SubwordModel

Ids = tuple[int, ...]
_WIDTH_STEP = 8


class Translator:
    """Translates raw lines with beam search.

    Args:
        paths: Checkpoints, which decode as an ensemble.
        folder: The one from ``prepare`` that they were trained on.
        segmenter: For the source, in place of the one that ``prepare`` used.
    """

    def __init__(self, paths: Sequence[FilePath], folder: str, segmenter: str | None, device: str) -> None:
        self.device, self.langs = find_device(device), _languages(folder)
        symbols = [read_symbols(os.path.join(folder, f"dict.{lang}.txt")) for lang in self.langs]
        subwords = [_subwords(folder, lang) for lang in self.langs]
        stored, self._target_segmenter = prepared_segmenters(folder, self.langs)
        stored_model = prepared_segmenter_model(folder, self.langs.source)
        self._segment = choose_segmenter("src", self.langs.source, segmenter, stored, stored_model)
        self._models = [_load(path, symbols).to(self.device) for path in paths]
        self._target, self._scheme = self._models[0].decoder.dictionary, subwords[1].scheme
        self._codec = DictionaryCodec(
            subwords[0], symbols[0], min(model.max_positions()[0] for model in self._models) - 1
        )

    def checked(self, lines: Iterable[tuple[int, str]], name: str, guards: bool) -> Iterator[tuple[int, str]]:
        """Check now that the first numbered lines are text that the model can read, and return all of them."""
        vocabulary = [self._codec.knows, self._codec.knows]
        rows = Guards(self.langs, [name, ""], vocabularies=[vocabulary], enabled=guards).checked(
            (line, "", number) for number, line in lines
        )
        return ((number, line) for line, _, number in rows)

    def translate(
        self, lines: Iterable[tuple[int, str]], name: str, beam: int, penalty: float
    ) -> Iterator[Candidates]:
        """Yield the beam of each numbered line, best first. ``name`` is what an error calls the input."""
        search = SequenceGenerator(
            self._models,
            self._target,
            beam,
            max_len_a=2,
            max_len_b=10,
            len_penalty=penalty,
            unk_penalty=math.inf,
        )
        blank = (self._target.eos(),)
        for chunk in in_text_chunks(lines, lambda numbered: numbered[1:]):
            rows = [self._encode(line, f"{name}, line {number}") for number, line in chunk]
            # fairseq limits a translation by its batch's width, so that must depend on the line alone.
            by_width: dict[int, list[Ids]] = defaultdict(list)
            for row in dict.fromkeys(rows):
                if row != blank:
                    width = math.ceil(len(row) / _WIDTH_STEP) * _WIDTH_STEP
                    by_width[min(width, self._codec.max_tokens + 1)].append(row)
            beams: dict[Ids, list[tuple[str, float]]] = {blank: [("", 0.0)]}
            for width, alike in by_width.items():
                for batch in in_chunks(alike, max(BATCH_TOKENS[self.device.type] // width, 1)):
                    beams.update(zip(batch, self._search(search, batch, width), strict=True))
            for (_, line), row in zip(chunk, rows, strict=True):
                texts, scores = zip(*beams[row], strict=True)
                yield Candidates(line, list(texts), list(scores))

    def _encode(self, line: str, place: str) -> Ids:
        ids = encode_in_parts(self._segment(line), self._codec).encoded.ids
        if len(ids) > (limit := self._codec.max_tokens):
            raise InputError(f"{place}: has {len(ids):,} subwords, and the model reads {limit:,}; split it")
        return (*ids, self._target.eos())

    def _search(
        self, search: SequenceGenerator, rows: list[Ids], width: int
    ) -> Iterator[list[tuple[str, float]]]:
        tokens = torch.tensor(
            [(self._target.pad(),) * (width - len(row)) + row for row in rows], device=self.device
        )
        inputs = {"src_tokens": tokens, "src_lengths": tokens.new_tensor(list(map(len, rows)))}
        for beam in search.generate(self._models, {"net_input": inputs}):
            yield [(self._text(h["tokens"]), finite_score(float(h["score"]) / math.log(2))) for h in beam]

    def _text(self, tokens: torch.Tensor) -> str:
        words = data_utils.post_process(self._target.string(tokens.tolist()), self._scheme).split()
        return running_text(words, self._target_segmenter, self.langs.target)


def _load(path: FilePath, symbols: Sequence[Sequence[str]]) -> Any:
    checkpoint = read_checkpoint(path)
    if task_name(checkpoint) != "translation":
        raise InputError(f"{path}: not a translation model, but a checkpoint of {task_name(checkpoint)}")
    model = build_translation_model(shape_of(checkpoint, path), symbols)
    load_weights(model, checkpoint, path)
    return model.eval()


def _languages(folder: str) -> LanguagePair:
    langs = data_utils.infer_language_pair(folder) if os.path.isdir(folder) else [None]
    if not all(langs):
        raise InputError(f"{folder}: not a folder from fairseq-qe prepare")
    return LanguagePair(*langs)


def _subwords(folder: str, lang: str) -> SubwordModel:
    if not (path := subword_file(folder, lang)):
        raise InputError(f"{folder}: has no subwords.{lang}.codes or .model, as fairseq-qe prepare writes")
    return SubwordModel.read(path)
