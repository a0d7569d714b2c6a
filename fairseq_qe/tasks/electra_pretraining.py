"""Pre-training an encoder on one language's text, by replaced-token detection."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from fairseq.models import ARCH_MODEL_NAME_REGISTRY
from fairseq.tasks import FairseqTask, register_task
from omegaconf import II, MISSING

from fairseq_qe.compat.options import choose_by_default
from fairseq_qe.compat.resume import ResumingConfig, starting_checkpoint
from fairseq_qe.criterions.electra_loss import ElectraLoss
from fairseq_qe.data.splits import split_prefixes
from fairseq_qe.data.text_dataset import TextDataset
from fairseq_qe.errors import InputError
from fairseq_qe.models.checkpoint import FORMAT_VERSION, STATE_KEY
from fairseq_qe.models.electra import Electra
from fairseq_qe.models.electra_files import KIND, read_electra
from fairseq_qe.models.electra_start import describe
from fairseq_qe.modules.precision import CPU_BF16_HELP
from fairseq_qe.text.languages import LanguagePair, check_language
from fairseq_qe.text.lines import find_file, read_lines
from fairseq_qe.text.scripts import ScriptCheck

logger = logging.getLogger(__name__)


@dataclass
class ElectraTaskConfig(ResumingConfig):
    data: str = field(default=MISSING, metadata={"help": "folder of SPLIT.LANG: raw text, a sentence a line"})
    lang: str = field(default="", metadata={"help": "the language, and the files' suffix, such as zh"})
    max_length: int = field(default=128, metadata={"help": "tokens in a row; a longer line takes several"})
    encoding: str = field(default="utf-8", metadata={"help": "of the data files"})
    cpu_bf16: bool = field(default=False, metadata={"help": CPU_BF16_HELP})
    train_subset: str = II("dataset.train_subset")


@register_task("electra_pretraining", dataclass=ElectraTaskConfig)
class ElectraTask(FairseqTask):
    network: dict[str, Any]

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        choose_by_default(parser, criterion="electra_loss", optimizer="qe_adam")

    def __init__(self, cfg: ElectraTaskConfig, **_: Any) -> None:
        super().__init__(cfg)
        if not cfg.lang:
            raise InputError("electra_pretraining needs the language, such as --lang zh for train.zh")
        if cfg.max_length < 3:
            raise InputError(f"--max-length {cfg.max_length}: leaves no room for text")
        self.language = check_language(cfg.lang)

    def build_model(self, args: Namespace, from_checkpoint: bool = False) -> Electra:
        if ARCH_MODEL_NAME_REGISTRY[args.arch] != "electra":
            raise InputError(f"--arch {args.arch} is not an ELECTRA; try electra or electra_small")
        pretrained: dict[str, Any] = {}
        if not from_checkpoint:
            path, _ = starting_checkpoint(self.cfg)
            lines = self._lines(self.cfg.train_subset)
            self.network, pretrained = (read_electra(path)[0], {}) if path else describe(args, lines)
        model = Electra(self.network, self.cfg.max_length, args.dropout, initialise=not from_checkpoint)
        model.load_state_dict(model.state_dict() | pretrained)
        self.codec = model.codec
        return model

    def build_criterion(self, cfg: Any, *args: Any, **kwargs: Any) -> ElectraLoss:
        criterion = super().build_criterion(cfg, *args, **kwargs)
        if not isinstance(criterion, ElectraLoss):
            raise InputError("electra_pretraining has its own loss: leave out --criterion")
        return criterion

    def load_dataset(self, split: str, combine: bool = False, **_: Any) -> None:
        lines = self._lines(split, [self.codec.knows] * 2)
        self.datasets[split] = TextDataset(lines, self.codec, shuffle=split == self.cfg.train_subset)
        logger.info(f"{split}: {len(self.datasets[split]):,} rows")

    def _lines(self, splits: str, vocabularies: Sequence[Callable[[str], bool]] = ()) -> Iterator[str]:
        for split in splits.split(","):
            names = [f"{prefix}.{self.cfg.lang}" for prefix in split_prefixes([self.cfg.data], split)]
            path = find_file(*names) or names[0]
            check = ScriptCheck(LanguagePair(self.language, self.language), [path] * 2, False, vocabularies)
            lines = (line for line in read_lines(path, self.cfg.encoding) if line.strip())
            if (first := next(lines, None)) is None:
                raise InputError(f"{path}: is empty")
            yield from (line for line, _ in check.checked((line, line) for line in chain([first], lines)))

    def has_sharded_data(self, split: str) -> bool:
        return False

    def state_dict(self) -> dict[str, Any]:
        return {STATE_KEY: {"kind": KIND, "format": FORMAT_VERSION, "network": self.network}}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.network = state_dict[STATE_KEY]["network"]
