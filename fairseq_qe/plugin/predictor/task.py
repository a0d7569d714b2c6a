"""Pre-training the word predictors on parallel text."""

import copy
from argparse import ArgumentParser, Namespace
from dataclasses import asdict, dataclass, field
from typing import Any

from fairseq import utils
from fairseq.data import Dictionary
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationConfig, TranslationTask
from omegaconf import DictConfig

from fairseq_qe.checkpoints.fairseq_files import FORMAT_VERSION, STATE_KEY
from fairseq_qe.corpus.prepared_folder import prepared_segmenter_model, prepared_segmenters, subword_file
from fairseq_qe.errors import InputError
from fairseq_qe.network.precision import CPU_BF16_HELP
from fairseq_qe.plugin.compat.options import choose_by_default
from fairseq_qe.plugin.predictor.loss import PredictorLoss
from fairseq_qe.plugin.predictor.model import Predictor
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.tokens.subwords import SubwordModel


@dataclass
class PredictorTaskConfig(TranslationConfig):
    share_encoder: bool = field(default=False, metadata={"help": "one encoder for both directions"})
    l2r_only: bool = field(default=False, metadata={"help": "train no right-to-left predictor"})
    cpu_bf16: bool = field(default=False, metadata={"help": CPU_BF16_HELP})


@register_task("qe_predictor", dataclass=PredictorTaskConfig)
class PredictorTask(TranslationTask):
    """Trains the given translation architecture left to right and right to left, in one run."""

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        choose_by_default(parser, criterion="qe_predictor_loss", optimizer="qe_adam")

    def __init__(self, cfg: PredictorTaskConfig, src_dict: Dictionary, tgt_dict: Dictionary) -> None:
        if cfg.left_pad_target:
            raise InputError("--left-pad-target cannot be used with qe_predictor")
        super().__init__(cfg, src_dict, tgt_dict)
        folder = utils.split_paths(cfg.data)[0]
        langs = LanguagePair(cfg.source_lang, cfg.target_lang)
        self._segmenters = prepared_segmenters(folder, langs)
        self._segmenter_models = {
            name: model
            for name, lang in zip(self._segmenters, langs, strict=True)
            if (model := prepared_segmenter_model(folder, lang))
        }
        files = [subword_file(folder, lang) for lang in langs]
        self._subwords = [asdict(SubwordModel.read(path)) if path else None for path in files]

    def build_model(self, cfg: Namespace | DictConfig, from_checkpoint: bool = False) -> Predictor:
        r2l = None if self.cfg.l2r_only else super().build_model(copy.deepcopy(cfg), from_checkpoint)
        # Built last, so that --eval-bleu decodes with it.
        l2r = super().build_model(cfg, from_checkpoint)
        return Predictor(l2r, r2l, self.cfg.share_encoder)

    def build_criterion(self, cfg: DictConfig, *args: Any, **kwargs: Any) -> PredictorLoss:
        criterion = super().build_criterion(cfg, *args, **kwargs)
        if not isinstance(criterion, PredictorLoss):
            raise InputError("qe_predictor has its own loss: leave out --criterion")
        return criterion

    def state_dict(self) -> dict[str, Any]:
        """Store the vocabularies with the weights, so that the checkpoint is all that QE training needs."""
        return {
            STATE_KEY: {
                "kind": "predictor",
                "format": FORMAT_VERSION,
                "langs": [self.cfg.source_lang, self.cfg.target_lang],
                "symbols": [list(self.src_dict.symbols), list(self.tgt_dict.symbols)],
                "subwords": self._subwords,
                "segmenters": self._segmenters,
                "segmenter_models": self._segmenter_models,
            }
        }
