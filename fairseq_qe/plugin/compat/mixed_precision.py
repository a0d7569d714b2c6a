"""Makes ``--amp`` and ``--memory-efficient-fp16`` take the steps that fp32 takes."""

from collections.abc import Sequence
from typing import Any

import torch
from fairseq import optim
from fairseq.optim import AMPOptimizer, FP16Optimizer
from omegaconf import DictConfig
from torch import nn

# fp16 rounds a weight by up to 2^-11 of it. Scaled by this, that remainder is about as large as the weight.
_REMAINDER_SCALE = 1024.0


def unscale_amp_once() -> None:
    """Mend ``--amp``.

    fairseq unscales the gradients for one optimiser object and steps another, so torch unscales them again.
    """

    def step(self: AMPOptimizer) -> None:
        self.scaler.step(self.optimizer)
        self.scaler.update()

    AMPOptimizer.step = step


def keep_small_fp16_steps() -> None:
    """Mend ``--memory-efficient-fp16``.

    fairseq's own loses every step and gradient that is too small for fp16.
    """
    plain = optim.MemoryEfficientFP16Optimizer.build_optimizer

    def build_optimizer(
        cfg: DictConfig, params: Sequence[nn.Parameter], **options: Any
    ) -> optim.FairseqOptimizer:
        if not cfg.common.memory_efficient_fp16 or any(p.dtype != torch.float16 for p in params):
            return plain(cfg, params, **options)  # bf16, or fully sharded training, which keeps its own fp32.
        copies = FP16Optimizer.build_fp32_params(cfg.optimizer, params, flatten=False)
        return MemoryEfficientFP16Optimizer(cfg, params, optim.build_optimizer(cfg.optimizer, copies), copies)

    optim.MemoryEfficientFP16Optimizer.build_optimizer = staticmethod(build_optimizer)


class MemoryEfficientFP16Optimizer(FP16Optimizer):
    """Like ``--fp16``, but the fp32 weights and gradients exist only during a step.

    Between steps, it keeps only what rounding took off each weight, in fp16. A checkpoint stores this class's
    name, which is therefore that of fairseq's class.
    """

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._remainders = [torch.zeros_like(weight) for weight in self.fp16_params]
        self._free_copies()

    def step(self, *args: Any, **kwargs: Any) -> None:
        weights = list(zip(self.fp16_params, self.fp32_params, self._remainders, strict=True))
        for weight, copy, remainder in weights:
            copy.data = weight.data.float().add_(remainder, alpha=1 / _REMAINDER_SCALE)
        super().step(*args, **kwargs)
        for weight, copy, remainder in weights:
            remainder.copy_(copy.data.sub_(weight.data).mul_(_REMAINDER_SCALE))
        self._free_copies()

    def _free_copies(self) -> None:
        for copy in self.fp32_params:
            copy.grad = None
            copy.data = copy.new_zeros(()).expand_as(copy)  # It keeps its shape, but takes no memory.
