"""Reranking inside ``fairseq-generate`` and ``fairseq-interactive``."""

# fairseq reads the options' annotations, and does not understand "str | None".
# ruff: noqa: UP045

import logging
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from typing import IO, Any, NoReturn, Optional, Protocol

import torch
from fairseq import utils
from fairseq.data import Dictionary
from fairseq.data.data_utils import post_process
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel
from fairseq.search import Sampling
from fairseq.sequence_generator import SequenceGenerator
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationConfig, TranslationTask
from omegaconf import II
from torch import Tensor

import fairseq_qe
from fairseq_qe import builtin
from fairseq_qe.checks.guards import NO_GUARDS_HELP, SAMPLE_LINES
from fairseq_qe.checks.subword_markers import check_symbols
from fairseq_qe.errors import InputError
from fairseq_qe.formats.candidates import Candidates, finite_score
from fairseq_qe.formats.numbers import parse_weights
from fairseq_qe.io.encodings import Encoding
from fairseq_qe.io.lines import FilePath, display_name, read_lines
from fairseq_qe.io.output import open_live_output, open_outputs
from fairseq_qe.plugin.compat.generation import BatchPiece, Beams, FollowedBatches
from fairseq_qe.plugin.translation.epsilon_sampling import EpsilonSampling
from fairseq_qe.scoring.rerank.reranker import Reranker
from fairseq_qe.text.languages import languages_in, names_a_language

logger = logging.getLogger(__name__)

# The most sources that are reranked at once.
_CPU_SOURCES, _GPU_SOURCES = 32, 256


class TextDecoder(Protocol):
    """One of fairseq's subword models or tokenisers."""

    def decode(self, text: str) -> str: ...


def _option(text: str, default: Any = "") -> Any:
    return field(default=default, metadata={"help": text})


@dataclass
class RerankConfig(TranslationConfig):
    qe_model: str = _option(
        "a QE checkpoint or an ensemble from fairseq-qe tune; several with colons", builtin.NAME
    )
    qe_weights: str = _option("each model's weight in the average, with colons (default: equal)")
    qe_by: str = _option("the score to go by (default: quality, else hter, else da)")
    qe_consensus: bool = _option("also favour a hypothesis that is like the others, by chrF", False)
    qe_epsilon: float = _option("with --sampling, draw no token that is less likely than this", 0.0)
    qe_glossary: str = _option("terms that must be used, or must not: CSV, TSV, XLSX or TBX")
    qe_config: str = _option("TOML that turns rules off, changes severities or silences findings")
    qe_source: str = _option("the raw source file, since a binarised one has lost its unknown words")
    qe_encoding: str = _option("of that file", "utf-8")
    qe_out: str = _option("write every hypothesis's QE score and original rank, as JSON lines")
    qe_langs: str = _option("the language pair, where the data's file names are no language codes")
    qe_tokenized: bool = _option("the translation model's words are the QE model's", False)
    qe_src_segmenter: str = _option("another segmenter than the QE model's")
    qe_mt_segmenter: str = _option("the same for the hypotheses")
    qe_precision: str = _option("auto, the default, or fp32, bf16, fp16 or int8")
    qe_no_guards: bool = _option(NO_GUARDS_HELP, False)
    qe_any_language: bool = _option("do not put hypotheses in another language last", False)
    qe_cpu: bool = II("common.cpu")
    qe_post_process: Optional[str] = II("common_eval.post_process")
    qe_translation_models: Optional[str] = II("common_eval.path")
    qe_input: str = II("interactive.input")


@register_task("translation_qe_rerank", dataclass=RerankConfig)
class RerankTask(TranslationTask):
    """Reorders each whole beam. All else, the printing included, is left to fairseq."""

    def __init__(self, cfg: RerankConfig, src_dict: Dictionary, tgt_dict: Dictionary) -> None:
        if not cfg.qe_model:
            raise InputError("--qe-model is empty; leave it out for the built-in model")
        super().__init__(cfg, src_dict, tgt_dict)
        self._bpe: TextDecoder | None = None
        self._tokenizer: TextDecoder | None = None
        self._raw = (
            list(read_lines(cfg.qe_source, Encoding(cfg.qe_encoding, "--qe-encoding")))
            if cfg.qe_source
            else None
        )
        # fairseq-interactive's current lines, which it numbers from 0, and how many came before them.
        self._typed: Sequence[str] = ()
        self._typed_before = 0
        self._ids: list[int] = []
        self._out: IO[str] | None = None
        self._warned = False

    def build_criterion(self, *_: object, **__: object) -> NoReturn:
        raise InputError("translation_qe_rerank only generates; train with --task translation")

    def build_model(self, cfg: FairseqDataclass, from_checkpoint: bool = False) -> BaseFairseqModel:
        """A checkpoint of qe_predictor translates too, with its left-to-right half."""

        def drop_r2l(_: object, weights: dict[str, Tensor], *__: object) -> None:
            for name in [name for name in weights if name.startswith("r2l_")]:
                del weights[name]

        model = super().build_model(cfg, from_checkpoint)
        model.register_load_state_dict_pre_hook(drop_r2l)
        return model

    def build_generator(self, *args: Any, **kwargs: Any) -> SequenceGenerator:
        generator, epsilon = super().build_generator(*args, **kwargs), self.cfg.qe_epsilon
        if epsilon:
            plain = getattr(generator, "search", None)
            if not (0 < epsilon < 1 and isinstance(plain, Sampling)):
                raise InputError(f"--qe-epsilon {epsilon}: expected a probability below 1, and --sampling")
            generator.search = EpsilonSampling(
                self.tgt_dict, epsilon, plain.sampling_topk, plain.sampling_topp
            )
        return generator

    def build_tokenizer(self, args: FairseqDataclass | None) -> TextDecoder | None:
        self._tokenizer = super().build_tokenizer(args)
        return self._tokenizer

    def build_bpe(self, args: FairseqDataclass | None) -> TextDecoder | None:
        """Build the subword model, and check everything else.

        Both commands do this last before any output.
        """
        self._bpe = super().build_bpe(args)
        check_symbols(self.tgt_dict.symbols, self._decode, "the target dictionary")
        if self._raw is None:
            check_symbols(
                self.src_dict.symbols, self._decode_source, "the source dictionary", ", or --qe-source"
            )
        head, name = (self._raw or [])[:SAMPLE_LINES], display_name(self.cfg.qe_source)
        guards = self._reranker.pipeline.guards([name, ""])
        guards.remedy, guards.override = "leave out --qe-tokenized", "--qe-no-guards"
        guards.checked_candidates(Candidates(line, [""]) for line in head)
        return self._bpe

    def load_dataset(self, split: str, *args: Any, **kwargs: Any) -> None:
        super().load_dataset(split, *args, **kwargs)
        if self._raw is not None and len(self._raw) != len(self.datasets[split]):
            raise InputError(
                f"{self.cfg.qe_source} has {len(self._raw)} lines but the {split} set has "
                f"{len(self.datasets[split])}; they must match line for line"
            )

    def get_interactive_tokens_and_lengths(
        self, lines: Sequence[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[Tensor], list[int]]:
        self._typed_before += len(self._typed)
        self._typed = lines
        if self._raw is not None and len(self._raw) < self._typed_before + len(lines):
            raise InputError(f"{self.cfg.qe_source} has {len(self._raw)} lines, fewer than the input")
        if self.cfg.qe_out and not self._out:
            self._out = open_live_output(self.cfg.qe_out, self._inputs())
        tokens, lengths = super().get_interactive_tokens_and_lengths(lines, encode_fn)
        return tokens, lengths

    def get_batch_iterator(self, *args: Any, **kwargs: Any) -> FollowedBatches:
        """fairseq-generate's batches are reranked and printed in pieces, so the first lines come soon."""
        is_on_cpu = self._reranker.pipeline.ensemble.members[0].arithmetic.startswith("cpu")
        piece_lines = None if self._typed else _CPU_SOURCES if is_on_cpu else _GPU_SOURCES
        return FollowedBatches(super().get_batch_iterator(*args, **kwargs), self._follow, piece_lines)

    def inference_step(
        self,
        generator: SequenceGenerator,
        models: list[BaseFairseqModel],
        sample: dict[str, Any],
        **options: Any,
    ) -> Beams:
        beams = self._piece.beams(partial(super().inference_step, generator, models), sample, **options)
        ignored = getattr(generator, "symbols_to_strip_from_output", None)
        # Fetched all at once, since each copy from a GPU waits for it.
        hypotheses = [hypothesis for beam in beams for hypothesis in beam]
        tokens = iter(torch.cat([h["tokens"] for h in hypotheses]).tolist())
        scores = iter((torch.stack([h["score"] for h in hypotheses]) / math.log(2)).tolist())
        groups = []
        for index, source, beam in zip(
            self._ids, sample["net_input"]["src_tokens"].cpu(), beams, strict=True
        ):
            rows = (list(islice(tokens, len(h["tokens"]))) for h in beam)
            texts = [self._decode(self.tgt_dict.string(row, extra_symbols_to_ignore=ignored)) for row in rows]
            groups.append(
                Candidates(self._source(index, source), texts, [finite_score(next(scores)) for _ in beam])
            )
        rankings = list(self._reranker.rank(groups))
        if self._out:
            for index, ranking in zip(self._ids, rankings, strict=True):
                self._out.write(ranking.to_json(self._typed_before + index) + "\n")
            self._out.flush()
        return [[beam[i] for i in ranking.order] for beam, ranking in zip(beams, rankings, strict=True)]

    @cached_property
    def _reranker(self) -> Reranker:
        cfg = self.cfg
        names = [cfg.qe_model] if os.path.exists(cfg.qe_model) else utils.split_paths(cfg.qe_model)
        langs = cfg.qe_langs or f"{cfg.source_lang}-{cfg.target_lang}"
        scorer = fairseq_qe.load(
            [builtin.TIBETAN] if builtin.leaves_to_tibetan(names, languages_in(langs)) else names,
            weights=parse_weights(cfg.qe_weights) if cfg.qe_weights else None,
            device="cpu" if cfg.qe_cpu else "auto",
            precision=cfg.qe_precision,
            src_segmenter=cfg.qe_src_segmenter,
            mt_segmenter=cfg.qe_mt_segmenter,
            guards=not cfg.qe_no_guards,
            any_language=cfg.qe_any_language,
            glossary=cfg.qe_glossary or None,
            config=cfg.qe_config or None,
        )
        try:
            pipeline = scorer.pipeline(langs, cfg.qe_tokenized)
        except InputError as error:
            if cfg.qe_langs or all(map(names_a_language, (cfg.source_lang, cfg.target_lang))):
                raise
            raise InputError(
                f"{error}; if the data's codes are no languages, name the pair with --qe-langs"
            ) from None
        reranker = Reranker(pipeline, cfg.qe_by, cfg.qe_consensus)
        models = ", ".join(map(str, pipeline.ensemble.names))
        logger.info(f"reranking each beam by {reranker.mix.by}, with {models}")
        return reranker

    def _follow(self, pieces: Iterable[BatchPiece]) -> Iterator[dict[str, Any]]:
        """Yield each piece as a batch, and note its ids.

        fairseq-generate's ``--qe-out`` is complete after the last.
        """
        with ExitStack() as stack:
            if self.cfg.qe_out and not self._typed:
                (self._out,) = stack.enter_context(open_outputs([self.cfg.qe_out], self._inputs()))
            for piece in pieces:
                batch = piece.sample
                self._piece, self._ids = piece, batch["id"].tolist()
                yield batch

    def _inputs(self) -> list[FilePath]:
        models = utils.split_paths(self.cfg.qe_translation_models or "")
        texts = [self.cfg.qe_source, self.cfg.qe_input, self.cfg.qe_glossary, self.cfg.qe_config]
        return [*texts, *models, *self._reranker.pipeline.ensemble.files]

    def _source(self, index: int, tokens: Tensor) -> str:
        if self._raw is not None:
            return self._raw[self._typed_before + index]
        if self._typed:
            return self._typed[index] if self._bpe else self._decode_source(self._typed[index])
        ids = utils.strip_pad(tokens, self.src_dict.pad()).tolist()
        if self.src_dict.unk() in ids and not self._warned:
            logger.warning("the binarised sources have lost words to <unk>; give them whole with --qe-source")
            self._warned = True
        return self._decode_source(self.src_dict.string(ids))

    def _decode(self, subwords: str) -> str:
        """A hypothesis as text, as fairseq prints it on its ``D-`` lines."""
        text: str = post_process(subwords, self.cfg.qe_post_process)
        for step in filter(None, (self._bpe, self._tokenizer)):
            text = step.decode(text)
        return text

    def _decode_source(self, subwords: str) -> str:
        return subwords if self._glues_sources else self._decode(subwords)

    @cached_property
    def _glues_sources(self) -> bool:
        """Whether decoding takes all spaces out of a source, as when only the target has sentencepiece."""
        return " " not in self._decode(" ".join(self.src_dict.symbols[:1000]))
