"""What the QE systems on a word predictor share: their options, and how the predictor is trained."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from fairseq_qe.errors import InputError
from fairseq_qe.plugin.compat.options import set_defaults
from fairseq_qe.plugin.optim.scaled import scale_learning_rate
from fairseq_qe.plugin.predictor.model_files import build_codecs, build_predictor
from fairseq_qe.plugin.predictor.qefv import QEFVExtractor
from fairseq_qe.plugin.qe.model import QEModel
from fairseq_qe.text.languages import LanguagePair


class PredictorModel(QEModel):
    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--predictor", metavar="FILE", help="a checkpoint of qe_predictor, or of a translation model")
        add("--predictor-data", metavar="FOLDER", help="a translation model's dict.LANG.txt files")
        add("--src-subwords", metavar="FILE", help="its subword-nmt codes, or sentencepiece's *.model")
        add("--mt-subwords", metavar="FILE", help="the same for its target language")
        add("--estimator-dim", type=int, metavar="N", help="of each direction of a GRU, or each convolution")
        add("--estimator-dropout", type=float, metavar="P")

    @staticmethod
    def add_training_args(parser: ArgumentParser) -> None:
        """Add the options of a system whose predictor is trained with the estimator."""
        add = parser.add_argument
        add("--untrained-predictor", action="store_true", help="take its shape, but not its weights")
        add("--freeze-predictor", action="store_true", help="train the estimator alone")
        add("--predictor-lr", type=float, metavar="LR", help="the predictor's own peak rate (default: --lr)")
        add("--predictor-dropout", type=float, metavar="P")

    @staticmethod
    def only_pair(args: Namespace, pairs: Sequence[LanguagePair]) -> LanguagePair:
        """Return the one language pair, and refuse several pairs or a missing ``--predictor``."""
        if not args.predictor:
            raise InputError(f"{args.arch} needs --predictor, such as a checkpoint of qe_predictor")
        if len(pairs) > 1:
            raise InputError("a predictor reads one language pair, but --langs names several")
        return pairs[0]

    @staticmethod
    def build_extractor(
        description: dict[str, Any], blocks: Sequence[str], args: Namespace | None
    ) -> QEFVExtractor:
        """Build a predictor's extractor. ``args`` are the training options, if the predictor may train."""
        predictor = build_predictor(description, args.predictor_dropout if args else 0.0)
        if args and args.freeze_predictor:
            predictor.requires_grad_(False)
        elif args and args.predictor_lr is not None:
            scale_learning_rate(predictor.parameters(), args.predictor_lr / args.lr[0])
        return QEFVExtractor(predictor, build_codecs(description), blocks)


def predictor_defaults(args: Namespace) -> None:
    """Set the defaults that the systems on a word predictor share."""
    set_defaults(args, predictor=None, r2l_predictor=None, predictor_data=None)
    set_defaults(args, src_subwords=None, mt_subwords=None, untrained_predictor=False)
    set_defaults(args, freeze_predictor=False, predictor_lr=None, predictor_dropout=0.1)
