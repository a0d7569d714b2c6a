"""Low-rank adapters (Hu et al., 2022): a small trained change to each frozen linear layer."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class AdaptedLinear(nn.Module):
    """A linear layer plus a low-rank change, ``up @ down``, which starts at zero.

    ``weight`` and ``bias`` are those of the layer that it replaces, and keep their names.
    """

    def __init__(self, linear: nn.Linear, rank: int) -> None:
        super().__init__()
        self.weight = linear.weight
        self.bias = linear.bias
        self.down = nn.Parameter(nn.init.kaiming_uniform_(torch.empty(rank, linear.in_features), a=5**0.5))
        self.up = nn.Parameter(torch.zeros(linear.out_features, rank))

    def forward(self, x: Tensor) -> Tensor:
        change = functional.linear(functional.linear(x, self.down), self.up)
        return functional.linear(x, self.weight, self.bias) + change

    @torch.no_grad()
    def merged(self) -> nn.Linear:
        """Return a plain linear layer whose weight includes the low-rank change."""
        return linear_from_weights(self.weight.addmm(self.up, self.down), self.bias)


def linear_from_weights(weight: Tensor, bias: Tensor | None) -> nn.Linear:
    """Build a linear layer from these weights, without spending time on a random initialisation."""
    linear = nn.Linear(weight.size(1), len(weight), bias=False, device="meta")
    linear.weight = nn.Parameter(weight)
    if bias is not None:
        linear.bias = nn.Parameter(bias)
    return linear


def add_adapters(model: nn.Module, rank: int) -> None:
    """Replace every linear layer of the model with an :class:`AdaptedLinear`."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, nn.Linear):
                setattr(module, name, AdaptedLinear(child, rank))


def merge_adapters(model: nn.Module) -> None:
    """Fold every adapter into its layer's weight. It then costs nothing to run, but cannot be trained."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, AdaptedLinear):
                setattr(module, name, child.merged())
