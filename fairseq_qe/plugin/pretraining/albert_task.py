"""Pre-training ALBERT on documents: masked n-grams, and the order of two segments."""

import logging
import os
from argparse import Namespace
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import numpy as np
from fairseq.tasks import register_task
from omegaconf import II

from fairseq_qe.checkpoints import hub_files
from fairseq_qe.checkpoints.pretrained_files import ALBERT
from fairseq_qe.corpus.prepared_folder import subword_file
from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders import hub_models
from fairseq_qe.network.encoders.hub_models import Vocabulary
from fairseq_qe.plugin.pretraining.albert import Albert, albert_config
from fairseq_qe.plugin.pretraining.documents import CONTROL_TOKENS, DocumentDataset, Masking
from fairseq_qe.plugin.pretraining.task import PretrainingConfig, PretrainingTask
from fairseq_qe.plugin.translation.model_files import read_symbols
from fairseq_qe.tokens.dictionary_tokenizer import dictionary_tokenizer
from fairseq_qe.tokens.hub_codec import HubCodec
from fairseq_qe.tokens.subwords import SubwordModel

logger = logging.getLogger(__name__)


@dataclass
class AlbertTaskConfig(PretrainingConfig):
    vocabulary: str = field(
        default="", metadata={"help": "a folder of fairseq-qe prepare, or a model whose tokeniser to use"}
    )
    vocabulary_size: int = field(default=30_000, metadata={"help": "without --vocabulary: tokens to learn"})
    max_length: int = field(default=512, metadata={"help": "tokens in a row"})
    mask_prob: float = field(default=0.15, metadata={"help": "share of tokens to guess"})
    seed: int = II("common.seed")


@register_task("albert_pretraining", dataclass=AlbertTaskConfig)
class AlbertTask(PretrainingTask):
    KIND, READS_WORDS = ALBERT, True

    def build_model(self, args: Namespace, from_checkpoint: bool = False) -> Albert:
        cfg = self.cfg
        if cfg.max_length < CONTROL_TOKENS + 2:
            raise InputError(f"--max-length {cfg.max_length}: leaves no room for two segments")
        if not 0 < cfg.mask_prob <= 1:
            raise InputError(f"--mask-prob {cfg.mask_prob}: expected a share, such as 0.15")
        if not self.resume_network(args, from_checkpoint):
            vocabulary = self._vocabulary()
            config = hub_models.config_text(albert_config(args, vocabulary, cfg.max_length))
            self.network = {"config": config, "vocabulary": vocabulary}
        model = Albert(self.network["config"], args.dropout)
        self.room = min(cfg.max_length, hub_models.max_positions(model.network)) - CONTROL_TOKENS
        return model

    def _vocabulary(self) -> Vocabulary:
        name, lang = self.cfg.vocabulary, self.cfg.lang
        if not name:
            return hub_files.learn_vocabulary(self.lines(self.cfg.train_subset), self.cfg.vocabulary_size)
        if not os.path.exists(dictionary := os.path.join(name, f"dict.{lang}.txt")):
            return hub_files.read_masking_vocabulary(name)
        if not (subwords := subword_file(name, lang)):
            raise InputError(f"{name}: needs subwords.{lang}.codes or .model beside dict.{lang}.txt")
        symbols = read_symbols(dictionary)
        return hub_files.own_vocabulary(dictionary_tokenizer(SubwordModel.read(subwords), symbols))

    def load_dataset(self, split: str, combine: bool = False, **_: Any) -> None:
        vocabulary, training = self.network["vocabulary"], split == self.cfg.train_subset
        codec = HubCodec(vocabulary["tokenizer"], vocabulary["unknown"], self.room)
        masking = Masking(
            share=self.cfg.mask_prob,
            start=vocabulary["frame"][0],
            separator=vocabulary["frame"][2],
            mask=codec.control_id(vocabulary["special"]["mask_token"]),
            ordinary=np.setdiff1d(np.arange(codec.tokenizer.get_vocab_size()), list(codec.control_ids)),
        )
        word_ids = lru_cache(maxsize=1 << 18)(partial(codec.word_ids, spaced=True))
        lines = self.lines(split, codec.knows)
        data = DocumentDataset(lines, word_ids, self.room, masking, self.cfg.seed * training, training)
        self.datasets[split] = data
        logger.info(
            f"{split}: {len(data):,} rows; by chance, mlm_accuracy is {data.commonest_share():.4f} "
            "(always the commonest token) and sop_accuracy 0.5"
        )
