"""Pre-training an encoder on one language's text, by replaced-token detection."""

import logging
from argparse import Namespace
from dataclasses import dataclass, field
from typing import Any

from fairseq.tasks import register_task

from fairseq_qe.checkpoints.pretrained_files import ELECTRA
from fairseq_qe.errors import InputError
from fairseq_qe.plugin.pretraining.electra import Electra
from fairseq_qe.plugin.pretraining.electra_start import starting_network
from fairseq_qe.plugin.pretraining.task import PretrainingConfig, PretrainingTask
from fairseq_qe.plugin.pretraining.text_dataset import TextDataset

logger = logging.getLogger(__name__)


@dataclass
class ElectraTaskConfig(PretrainingConfig):
    max_length: int = field(default=128, metadata={"help": "tokens in a row; a longer line takes several"})


@register_task("electra_pretraining", dataclass=ElectraTaskConfig)
class ElectraTask(PretrainingTask):
    KIND = ELECTRA

    def build_model(self, args: Namespace, from_checkpoint: bool = False) -> Electra:
        if self.cfg.max_length < 3:
            raise InputError(f"--max-length {self.cfg.max_length}: leaves no room for text")
        pretrained: dict[str, Any] = {}
        if not self.resume_network(args, from_checkpoint):
            self.network, pretrained = starting_network(args, self.lines(self.cfg.train_subset))
        model = Electra(self.network, self.cfg.max_length, args.dropout, initialise=not from_checkpoint)
        model.load_state_dict(model.state_dict() | pretrained)
        self.codec = model.codec
        return model

    def load_dataset(self, split: str, combine: bool = False, **_: Any) -> None:
        lines = self.lines(split, self.codec.knows)
        self.datasets[split] = TextDataset(lines, self.codec, shuffle=split == self.cfg.train_subset)
        logger.info(f"{split}: {len(self.datasets[split]):,} rows")
