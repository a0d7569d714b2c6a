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
from fairseq_qe.network.encoders.hub_encoder import Frame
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
    KIND = ALBERT
    READS_WORDS = True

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
        self.max_tokens = min(cfg.max_length, hub_models.max_positions(model.network)) - CONTROL_TOKENS
        return model

    def _vocabulary(self) -> Vocabulary:
        """Return the vocabulary of the prepared folder or the model in ``--vocabulary``, or learn one."""
        name, lang = self.cfg.vocabulary, self.cfg.lang
        if not name:
            return hub_files.learn_vocabulary(self.lines(self.cfg.train_subset), self.cfg.vocabulary_size)
        dictionary_path = os.path.join(name, f"dict.{lang}.txt")
        if not os.path.exists(dictionary_path):
            return hub_files.read_masking_vocabulary(name)
        subwords_path = subword_file(name, lang)
        if not subwords_path:
            raise InputError(f"{name}: needs subwords.{lang}.codes or .model beside dict.{lang}.txt")
        symbols = read_symbols(dictionary_path)
        return hub_files.own_vocabulary(dictionary_tokenizer(SubwordModel.read(subwords_path), symbols))

    def load_dataset(self, split: str, combine: bool = False, **_: Any) -> None:
        vocabulary = self.network["vocabulary"]
        frame = Frame(*vocabulary["frame"])
        codec = HubCodec(vocabulary["tokenizer"], vocabulary["unknown"], self.max_tokens)
        masking = Masking(
            share=self.cfg.mask_prob,
            start=frame.start,
            separator=frame.end,
            mask=codec.control_id(vocabulary["special"]["mask_token"]),
            ordinary=np.setdiff1d(np.arange(codec.tokenizer.get_vocab_size()), list(codec.control_ids)),
        )
        word_ids = lru_cache(maxsize=1 << 18)(partial(codec.word_ids, spaced=True))
        lines = self.lines(split, codec.knows)
        is_training = split == self.cfg.train_subset
        seed = self.cfg.seed if is_training else 0
        data = DocumentDataset(lines, word_ids, self.max_tokens, masking, seed, shuffle=is_training)
        self.datasets[split] = data
        logger.info(
            f"{split}: {len(data):,} rows; by chance, mlm_accuracy is {data.commonest_share():.4f} "
            "(always the commonest token) and sop_accuracy 0.5"
        )
