"""Epsilon sampling (Hewitt et al., 2022), which gives varied candidates without very unlikely words."""

import math
from typing import Any

from fairseq.data import Dictionary
from fairseq.search import Sampling
from torch import Tensor


class EpsilonSampling(Sampling):
    """Samples among the likeliest token and those whose probability is at least ``epsilon``."""

    def __init__(self, dictionary: Dictionary, epsilon: float, top_k: int, top_p: float) -> None:
        super().__init__(dictionary, top_k, top_p)
        self._lowest = math.log(epsilon)

    def step(self, step: int, lprobs: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor, Tensor]:
        lowest = lprobs.amax(dim=-1, keepdim=True).clamp(max=self._lowest)
        scores, tokens, beams = super().step(
            step, lprobs.masked_fill(lprobs < lowest, -math.inf), *args, **kwargs
        )
        return scores, tokens, beams
