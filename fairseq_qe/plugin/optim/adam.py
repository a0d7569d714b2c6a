"""torch's fused AdamW, with a learning rate for each part of a model."""

import ast
from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import register_optimizer
from omegaconf import II

from fairseq_qe.plugin.optim.scaled import ScaledOptimizer


@dataclass
class ScaledAdamConfig(FairseqDataclass):
    adam_betas: str = field(default="(0.9, 0.999)", metadata={"help": "betas for Adam"})
    adam_eps: float = field(default=1e-8, metadata={"help": "epsilon for Adam"})
    weight_decay: float = field(default=0.0, metadata={"help": "weight decay"})
    lr: Any = II("optimization.lr")


@register_optimizer("qe_adam", dataclass=ScaledAdamConfig)
class ScaledAdam(ScaledOptimizer):
    def build(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        return torch.optim.AdamW(groups, fused=True, **self.optimizer_config)

    @property
    def optimizer_config(self) -> dict[str, Any]:
        betas = tuple(ast.literal_eval(str(self.cfg.adam_betas)))
        return {
            "lr": self.cfg.lr[0],
            "betas": betas,
            "eps": self.cfg.adam_eps,
            "weight_decay": self.cfg.weight_decay,
        }
