"""Low-rank adapters (Hu et al., 2022): a small trained change to each frozen linear layer."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class AdaptedLinear(nn.Module):
    """Its ``weight`` and ``bias`` keep their names. It starts as the layer that it replaces."""

    def __init__(self, linear: nn.Linear, rank: int) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias
        self.down = nn.Parameter(nn.init.kaiming_uniform_(torch.empty(rank, linear.in_features), a=5**0.5))
        self.up = nn.Parameter(torch.zeros(linear.out_features, rank))

    def forward(self, x: Tensor) -> Tensor:
        change = functional.linear(functional.linear(x, self.down), self.up)
        return functional.linear(x, self.weight, self.bias) + change

    @torch.no_grad()
    def merged(self) -> nn.Linear:
        return linear_of(self.weight.addmm(self.up, self.down), self.bias)


def linear_of(weight: Tensor, bias: Tensor | None) -> nn.Linear:
    """A layer with these numbers, without the time that random ones would take to draw."""
    linear = nn.Linear(weight.size(1), len(weight), bias=False, device="meta")
    linear.weight = nn.Parameter(weight)
    if bias is not None:
        linear.bias = nn.Parameter(bias)
    return linear


def add_adapters(model: nn.Module, rank: int) -> None:
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, nn.Linear):
                setattr(module, name, AdaptedLinear(child, rank))


def merge_adapters(model: nn.Module) -> None:
    """Then they cost nothing to run, and can no longer be trained."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, AdaptedLinear):
                setattr(module, name, child.merged())
