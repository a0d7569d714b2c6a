"""Optimisers in which each parameter can have its own multiple of the scheduled learning rate."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from fairseq.optim import FairseqOptimizer
from omegaconf import DictConfig
from torch import nn

from fairseq_qe.errors import InputError


def scale_learning_rate(parameters: Iterable[nn.Parameter], scale: float) -> None:
    """Give parameters ``scale`` times the learning rate.

    The scale is kept in ``param_group``, the one attribute that ``--fp16`` carries to its copies.
    """
    for parameter in parameters:
        parameter.param_group = f"lr*{scale!r}"  # type: ignore[attr-defined]


def check_scales(optimizer: FairseqOptimizer, model: nn.Module) -> None:
    """Refuse an optimiser that ignores the scales set by :func:`scale_learning_rate`."""
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    groups = {getattr(parameter, "param_group", "lr*1.0") for parameter in trained}
    if len(groups) > len(optimizer.param_groups):
        raise InputError("a learning rate for a part of the model needs --optimizer qe_adam or rmsprop")


def _scale_of(parameter: nn.Parameter) -> float:
    return float(getattr(parameter, "param_group", "lr*1").removeprefix("lr*"))


class ScaledOptimizer(FairseqOptimizer):
    """An optimiser with a parameter group for each scale of the learning rate.

    fairseq's own optimisers give every group the same rate at each step.
    """

    def __init__(self, cfg: DictConfig, params: Iterable[nn.Parameter]) -> None:
        super().__init__(cfg)
        by_scale = defaultdict(list)
        for parameter in params:
            by_scale[_scale_of(parameter)].append(parameter)
        # The first group's rate is the one that fairseq logs, so the unscaled group leads.
        self._scales = sorted(by_scale, key=lambda scale: scale != 1)
        self._optimizer = self.build([{"params": by_scale[scale]} for scale in self._scales])
        self.set_lr(cfg.lr[0])

    def build(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        """Return torch's optimiser for these parameter groups."""
        raise NotImplementedError

    def load_state_dict(self, state_dict: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        own_sizes = [len(group["params"]) for group in self.param_groups]
        saved_sizes = [len(group["params"]) for group in state_dict["param_groups"]]
        if own_sizes != saved_sizes:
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
        """Always true. Flattening would lose the scales, so the QE task turns it off."""
        return True
