"""The base class of the tasks that pre-train an encoder on one language's text."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, dropwhile
from typing import Any, ClassVar

from fairseq.criterions import CRITERION_REGISTRY, FairseqCriterion
from fairseq.models import ARCH_MODEL_NAME_REGISTRY
from fairseq.tasks import FairseqTask
from omegaconf import II, MISSING, DictConfig

from fairseq_qe.checkpoints.fairseq_files import FORMAT_VERSION, STATE_KEY
from fairseq_qe.checkpoints.pretrained_files import read_pretrained
from fairseq_qe.checks.guards import NO_GUARDS_HELP, Guards
from fairseq_qe.errors import InputError
from fairseq_qe.io.encodings import Encoding
from fairseq_qe.io.lines import find_file, read_lines
from fairseq_qe.network.precision import CPU_BF16_HELP
from fairseq_qe.plugin.compat.options import choose_by_default
from fairseq_qe.plugin.compat.resume import ResumingConfig, starting_checkpoint
from fairseq_qe.plugin.qe.splits import split_prefixes
from fairseq_qe.text.languages import LanguagePair, check_language


@dataclass
class PretrainingConfig(ResumingConfig):
    data: str = field(default=MISSING, metadata={"help": "folder of the text files SPLIT.LANG"})
    lang: str = field(default="", metadata={"help": "the language, and the files' suffix, such as zh"})
    encoding: str = field(default="utf-8", metadata={"help": "of the data files"})
    no_guards: bool = field(default=False, metadata={"help": NO_GUARDS_HELP})
    cpu_bf16: bool = field(default=False, metadata={"help": CPU_BF16_HELP})
    train_subset: str = II("dataset.train_subset")


class PretrainingTask(FairseqTask):
    KIND: ClassVar[str]
    """The name of the model. The task is ``KIND_pretraining``, and the criterion ``KIND_loss``."""
    READS_WORDS: ClassVar[bool] = False
    """Whether the text must already be segmented into words."""

    network: dict[str, Any]

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        choose_by_default(parser, criterion=f"{cls.KIND}_loss", optimizer="qe_adam")

    def __init__(self, cfg: PretrainingConfig, **_: Any) -> None:
        super().__init__(cfg)
        if not cfg.lang:
            raise InputError(f"{self.KIND}_pretraining needs the language, such as --lang zh for train.zh")
        self.language = check_language(cfg.lang)

    def resume_network(self, args: Namespace, from_checkpoint: bool) -> bool:
        """Take the network's description from the checkpoint that the run starts from, if there is one.

        Return whether the task now has a description.
        """
        if ARCH_MODEL_NAME_REGISTRY[args.arch] != self.KIND:
            raise InputError(
                f"--arch {args.arch} is not an {self.KIND.upper()}; try {self.KIND} or {self.KIND}_small"
            )
        if not from_checkpoint:
            path, _ = starting_checkpoint(self.cfg)
            if path:
                self.network = read_pretrained(path, self.KIND).network
        return hasattr(self, "network")

    def build_criterion(self, cfg: DictConfig, *args: Any, **kwargs: Any) -> FairseqCriterion:
        criterion = super().build_criterion(cfg, *args, **kwargs)
        if not isinstance(criterion, CRITERION_REGISTRY[f"{self.KIND}_loss"]):
            raise InputError(f"{self.KIND}_pretraining has its own loss: leave out --criterion")
        return criterion

    def lines(self, splits: str, knows: Callable[[str], bool] | None = None) -> Iterator[str]:
        """Yield every line of these comma-separated splits, and a blank line after each file.

        ``knows`` says whether the model's vocabulary has a character.
        """
        pair = LanguagePair(self.language, self.language)
        vocabularies = [[knows, knows]] if knows else []
        remedy = "run fairseq-qe segment on it"
        for split in splits.split(","):
            names = [f"{prefix}.{self.cfg.lang}" for prefix in split_prefixes([self.cfg.data], split)]
            path = find_file(*names) or names[0]
            guards = Guards(pair, [path, ""], self.READS_WORDS, vocabularies, remedy, not self.cfg.no_guards)
            all_lines = read_lines(path, Encoding(self.cfg.encoding, "--encoding"))
            lines = dropwhile(lambda line: not line.strip(), all_lines)
            first = next(lines, None)
            if first is None:
                raise InputError(f"{path}: is empty")
            rows = guards.checked((line, "") for line in chain([first], lines, [""]))
            yield from (line for line, _ in rows)

    def has_sharded_data(self, split: str) -> bool:
        return False

    def state_dict(self) -> dict[str, Any]:
        return {STATE_KEY: {"kind": self.KIND, "format": FORMAT_VERSION, "network": self.network}}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.network = state_dict[STATE_KEY]["network"]
