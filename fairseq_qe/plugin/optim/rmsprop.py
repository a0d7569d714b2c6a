"""torch's RMSprop, which fairseq lacks, with a learning rate for each part of a model."""

from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import register_optimizer
from omegaconf import II

from fairseq_qe.plugin.optim.scaled import ScaledOptimizer


@dataclass
class RMSpropConfig(FairseqDataclass):
    # With torch's 0.99, the first steps are ten times the learning rate.
    rmsprop_alpha: float = field(default=0.9, metadata={"help": "decay of the mean squared gradient"})
    rmsprop_eps: float = field(default=1e-7, metadata={"help": "epsilon for RMSprop"})
    momentum: float = field(default=0.0, metadata={"help": "momentum factor"})
    weight_decay: float = field(default=0.0, metadata={"help": "weight decay"})
    lr: Any = II("optimization.lr")


@register_optimizer("rmsprop", dataclass=RMSpropConfig)
class RMSprop(ScaledOptimizer):
    def build(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        return torch.optim.RMSprop(groups, **self.optimizer_config)

    @property
    def optimizer_config(self) -> dict[str, Any]:
        return {
            "lr": self.cfg.lr[0],
            "alpha": self.cfg.rmsprop_alpha,
            "eps": self.cfg.rmsprop_eps,
            "momentum": self.cfg.momentum,
            "weight_decay": self.cfg.weight_decay,
        }
