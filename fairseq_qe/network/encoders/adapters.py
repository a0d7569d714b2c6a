"""Low-rank adapters (Hu et al., 2022): a small trained change to each frozen linear layer."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_qe.network.precision import product_dtype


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
        self._converted: tuple[object, Tensor] | None = None

    def forward(self, x: Tensor) -> Tensor:
        dtype = product_dtype(x)
        rows = x.flatten(0, -2).to(dtype)
        result = functional.linear(rows, self._weight_in(dtype), self.bias)
        result.addmm_(functional.linear(rows, self.down), self.up.T.to(dtype))
        return result.unflatten(0, x.shape[:-1])

    def _weight_in(self, dtype: torch.dtype) -> Tensor:
        """The weight in this type. A frozen one is converted once, and not at each step as autocast would."""
        if self.weight.requires_grad or self.weight.dtype == dtype:
            return self.weight
        state = (dtype, self.weight.data_ptr(), self.weight._version)
        if self._converted is None or self._converted[0] != state:
            self._converted = (state, self.weight.to(dtype))
        return self._converted[1]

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
