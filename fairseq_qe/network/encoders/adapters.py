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
        self.down = nn.Parameter(_random_rows(rank, linear.in_features))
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


def _random_rows(rank: int, width: int) -> Tensor:
    return nn.init.kaiming_uniform_(torch.empty(rank, width), a=5**0.5)


def with_higher_rank(weights: dict[str, Tensor], rank: int) -> dict[str, Tensor]:
    """Return a model's weights with its adapters widened to this rank. Their effect stays the same."""
    widened = dict(weights)
    for name, value in weights.items():
        if name.endswith(".down") and len(value) < rank:
            widened[name] = torch.cat([value, _random_rows(rank - len(value), value.size(1))])
        elif name.endswith(".up"):
            widened[name] = functional.pad(value, (0, rank - value.size(1)))
    return widened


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
