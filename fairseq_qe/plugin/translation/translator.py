"""Translating raw lines into plain text with a fairseq translation model."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import torch
from fairseq.data import data_utils
from fairseq.models import FairseqEncoderDecoderModel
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
    shape_options,
)
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.segmenters import choose_segmenter
from fairseq_qe.text.spacing import running_text
from fairseq_qe.tokens.codec import DictionaryCodec
from fairseq_qe.tokens.long_words import encode_in_parts
from fairseq_qe.tokens.subwords import SubwordModel

TokenIds = tuple[int, ...]
# The text and the score of each translation of one line, best first.
Beam = list[tuple[str, float]]
# A source is padded to a multiple of this many tokens.
_WIDTH_STEP = 8


class Translator:
    """Translates raw lines with beam search.

    Args:
        paths: Checkpoints, which decode as an ensemble.
        folder: The folder from ``prepare`` that they were trained on.
        segmenter: A word segmenter for the source, in place of the one that ``prepare`` used.
    """

    def __init__(self, paths: Sequence[FilePath], folder: str, segmenter: str | None, device: str) -> None:
        self.device = find_device(device)
        self.langs = _folder_languages(folder)
        symbols = [read_symbols(os.path.join(folder, f"dict.{lang}.txt")) for lang in self.langs]
        source_subwords = _read_subwords(folder, self.langs.source)
        self._target_scheme = _read_subwords(folder, self.langs.target).scheme
        stored, self._target_segmenter = prepared_segmenters(folder, self.langs)
        stored_model = prepared_segmenter_model(folder, self.langs.source)
        self._segment = choose_segmenter("src", self.langs.source, segmenter, stored, stored_model)
        self._models = [_load_model(path, symbols).to(self.device) for path in paths]
        self._dictionary = self._models[0].decoder.dictionary
        source_positions = min(model.max_positions()[0] for model in self._models)
        self._codec = DictionaryCodec(source_subwords, symbols[0], source_positions - 1)

    def checked(self, lines: Iterable[tuple[int, str]], name: str, guards: bool) -> Iterator[tuple[int, str]]:
        """Check now that the model can read the first numbered lines, and return all the lines."""
        vocabulary = [self._codec.knows, self._codec.knows]
        checks = Guards(self.langs, [name, ""], vocabularies=[vocabulary], enabled=guards)
        rows = checks.checked((line, "", number) for number, line in lines)
        return ((number, line) for line, _, number in rows)

    def translate(
        self, lines: Iterable[tuple[int, str]], name: str, beam: int, penalty: float
    ) -> Iterator[Candidates]:
        """Yield the beam of each numbered line, best first. ``name`` is what an error calls the input."""
        search = SequenceGenerator(
            self._models,
            self._dictionary,
            beam,
            max_len_a=2,
            max_len_b=10,
            len_penalty=penalty,
            unk_penalty=math.inf,
        )
        for chunk in in_text_chunks(lines, lambda numbered: numbered[1:]):
            rows = [self._encode(line, f"{name}, line {number}") for number, line in chunk]
            beams = self._translate_distinct(search, rows)
            for (_, line), row in zip(chunk, rows, strict=True):
                texts, scores = zip(*beams[row], strict=True)
                yield Candidates(line, list(texts), list(scores))

    def _encode(self, line: str, location: str) -> TokenIds:
        ids = encode_in_parts(self._segment(line), self._codec).encoded.ids
        limit = self._codec.max_tokens
        if len(ids) > limit:
            raise InputError(
                f"{location}: has {len(ids):,} subwords, and the model reads {limit:,}; split it"
            )
        return (*ids, self._dictionary.eos())

    def _translate_distinct(
        self, search: SequenceGenerator, rows: Iterable[TokenIds]
    ) -> dict[TokenIds, Beam]:
        """Return the beam of each distinct row. A blank line's translation is blank."""
        blank = (self._dictionary.eos(),)
        # fairseq limits a translation's length by its batch's width, so that must depend on the line alone.
        rows_by_width: dict[int, list[TokenIds]] = defaultdict(list)
        for row in dict.fromkeys(rows):
            if row != blank:
                width = math.ceil(len(row) / _WIDTH_STEP) * _WIDTH_STEP
                rows_by_width[min(width, self._codec.max_tokens + 1)].append(row)
        beams: dict[TokenIds, Beam] = {blank: [("", 0.0)]}
        for width, rows_of_width in rows_by_width.items():
            batch_size = max(BATCH_TOKENS[self.device.type] // width, 1)
            for batch in in_chunks(rows_of_width, batch_size):
                beams.update(zip(batch, self._search(search, batch, width), strict=True))
        return beams

    def _search(self, search: SequenceGenerator, rows: list[TokenIds], width: int) -> Iterator[Beam]:
        """Yield the beam of each row of one batch, with scores in base 2."""
        left_padded = [(self._dictionary.pad(),) * (width - len(row)) + row for row in rows]
        tokens = torch.tensor(left_padded, device=self.device)
        inputs = {"src_tokens": tokens, "src_lengths": tokens.new_tensor([len(row) for row in rows])}
        for hypotheses in search.generate(self._models, {"net_input": inputs}):
            beam = []
            for hypothesis in hypotheses:
                text = self._detokenise(hypothesis["tokens"])
                beam.append((text, finite_score(float(hypothesis["score"]) / math.log(2))))
            yield beam

    def _detokenise(self, tokens: torch.Tensor) -> str:
        subwords = self._dictionary.string(tokens.tolist())
        words = data_utils.post_process(subwords, self._target_scheme).split()
        return running_text(words, self._target_segmenter, self.langs.target)


def _load_model(path: FilePath, symbols: Sequence[Sequence[str]]) -> FairseqEncoderDecoderModel:
    checkpoint = read_checkpoint(path)
    if task_name(checkpoint) != "translation":
        raise InputError(f"{path}: not a translation model, but a checkpoint of {task_name(checkpoint)}")
    model = build_translation_model(shape_options(checkpoint, path), symbols)
    load_weights(model, checkpoint, path)
    return model.eval()


def _folder_languages(folder: str) -> LanguagePair:
    langs = data_utils.infer_language_pair(folder) if os.path.isdir(folder) else [None]
    if not all(langs):
        raise InputError(f"{folder}: not a folder from fairseq-qe prepare")
    return LanguagePair(*langs)


def _read_subwords(folder: str, lang: str) -> SubwordModel:
    path = subword_file(folder, lang)
    if not path:
        raise InputError(f"{folder}: has no subwords.{lang}.codes or .model, as fairseq-qe prepare writes")
    return SubwordModel.read(path)
