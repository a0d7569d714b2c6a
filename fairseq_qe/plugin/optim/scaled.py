"""Optimisers in which each parameter can have its own multiple of the scheduled learning rate."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from fairseq.optim import FairseqOptimizer
from torch import nn

from fairseq_qe.errors import InputError


def scale_learning_rate(parameters: Iterable[nn.Parameter], scale: float) -> None:
    """Mark parameters with the one attribute that ``--fp16`` carries to its copies."""
    for parameter in parameters:
        parameter.param_group = f"lr*{scale!r}"  # type: ignore[attr-defined]


def check_scales(optimizer: FairseqOptimizer, model: nn.Module) -> None:
    """Refuse an optimiser that has lost the marks of :func:`scale_learning_rate`."""
    marks = {getattr(p, "param_group", "lr*1.0") for p in model.parameters() if p.requires_grad}
    if len(marks) > len(optimizer.param_groups):
        raise InputError("a learning rate for a part of the model needs --optimizer qe_adam or rmsprop")


class ScaledOptimizer(FairseqOptimizer):
    """fairseq's own optimisers give every group the same rate at each step."""

    def __init__(self, cfg: Any, params: Iterable[nn.Parameter]) -> None:
        super().__init__(cfg)
        by_scale = defaultdict(list)
        for parameter in params:
            by_scale[float(getattr(parameter, "param_group", "lr*1").removeprefix("lr*"))].append(parameter)
        # The first group's rate is the one that fairseq logs, so the unscaled group leads.
        self._scales = sorted(by_scale, key=lambda scale: scale != 1)
        self._optimizer = self.build([{"params": by_scale[scale]} for scale in self._scales])
        self.set_lr(cfg.lr[0])

    def build(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        raise NotImplementedError

    def load_state_dict(self, state_dict: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        own, saved = ([len(g["params"]) for g in x] for x in (self.param_groups, state_dict["param_groups"]))
        if own != saved:
            raise InputError(
                "the checkpoint was trained with other parts frozen, or with other parts sharing a rate; "
                "resume with its options, or add --reset-optimizer"
            )
        super().load_state_dict(state_dict, *args, **kwargs)

    def set_lr(self, lr: float) -> None:
        for group, scale in zip(self.param_groups, self._scales, strict=True):
            group["lr"] = lr * scale

    @property
    def supports_flat_params(self) -> bool:
        """Flattening would lose the scales; the QE task turns it off."""
        return True
