"""Frozen linear layers in 8-bit integers, for a CPU.

Plain dynamic quantisation ruins XLM-R: a few of its channels are far larger than the rest, and would set the
quantisation step for all. So each input channel is centred and rescaled, and the weights are rescaled to
match. Each token has its own step, so that a line's result does not depend on its batch.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders.adapters import AdaptedLinear
from fairseq_qe.network.precision import no_autocast

# Without VNNI, a CPU adds each two products in 16 bits: 2 * 255 * 64 still fits.
_WEIGHT_LEVELS = 64
# Inputs are unsigned bytes, in which this value stands for 0.
_ZERO_POINT = 128
_EPSILON = 1e-20


class _QuantisedMatrix:
    """A weight matrix in int8, with a quantisation step for each row."""

    def __init__(self, weight: Tensor) -> None:
        self._steps = weight.abs().amax(dim=1).clamp(min=_EPSILON) / _WEIGHT_LEVELS
        self._zero_points = torch.zeros(len(weight), dtype=torch.long)
        quantised = (weight / self._steps[:, None]).round_().to(torch.int8).contiguous()
        self._packed = torch.ops.onednn.qlinear_prepack(quantised, None)

    def multiply(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Return ``x @ weight.T`` as a matrix and a factor for each of its rows. This overwrites ``x``."""
        largest = torch.maximum(x.amax(-1, keepdim=True), -x.amin(-1, keepdim=True))
        steps = largest.clamp_(min=_EPSILON) / (_ZERO_POINT - 1)
        quantised = x.mul_(1 / steps).add_(_ZERO_POINT + 0.5).to(torch.uint8)
        weight = (self._packed, self._steps, self._zero_points)
        product = torch.ops.onednn.qlinear_pointwise(
            quantised, 1.0, _ZERO_POINT, *weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product, steps


class Int8Linear(nn.Module):
    """An int8 approximation of a linear layer, calibrated on the inputs in ``sample``.

    The layer's parameters keep their names. Adapters that are being trained stay in fp32, beside the weight.
    """

    def __init__(self, layer: nn.Linear | AdaptedLinear, sample: Tensor) -> None:
        super().__init__()
        for name, parameter in layer._parameters.items():
            self.register_parameter(name, parameter)
        self._trains_adapter = isinstance(layer, AdaptedLinear) and layer.up.requires_grad
        if isinstance(layer, AdaptedLinear) and not self._trains_adapter:
            layer = layer.merged()
        self._weight = layer.weight.detach()
        centre = sample.mean(dim=0)
        input_spread = (sample - centre).square().mean(dim=0).sqrt()
        input_spread = input_spread + input_spread.mean() / 4 + _EPSILON
        weight_spread = self._weight.square().mean(dim=0).sqrt().add(_EPSILON)
        # Inputs are multiplied by the gain and weights are divided by it, which gives both the same spread.
        self._gain = (weight_spread / input_spread).sqrt()
        self._shift = -centre * self._gain
        self._bias = functional.linear(centre, self._weight, layer.bias).detach()
        self._matrix = _QuantisedMatrix(self._weight / self._gain)

    def forward(self, x: Tensor) -> Tensor:
        with no_autocast(x):
            rows = x.flatten(0, -2).float()
            result: Tensor = _Int8Product.apply(rows, self)
            if self._trains_adapter:
                result.addmm_(functional.linear(rows, self.get_parameter("down")), self.get_parameter("up").T)
        return result.unflatten(0, x.shape[:-1])

    @cached_property
    def _transposed(self) -> _QuantisedMatrix:
        return _QuantisedMatrix(self._weight.T)


class _Int8Product(torch.autograd.Function):
    """The matrix product of an :class:`Int8Linear`. The backward pass is in int8 too."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: Int8Linear) -> Tensor:
        ctx.layer = layer
        product, steps = layer._matrix.multiply(torch.addcmul(layer._shift, x, layer._gain))
        return torch.addcmul(layer._bias, product, steps, out=product)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        gradient = gradient.clone(memory_format=torch.contiguous_format)
        product, steps = ctx.layer._transposed.multiply(gradient)
        return product.mul_(steps), None


@torch.no_grad()
def use_int8(model: nn.Module, run: Callable[[], object]) -> None:
    """Replace each frozen linear layer that ``run`` calls with an int8 one, calibrated on that call."""
    if not torch.backends.mkldnn.is_available():
        raise InputError("int8 needs a build of torch with oneDNN, as on x86 CPUs")
    samples: dict[nn.Module, list[Tensor]] = defaultdict(list)

    def record_input(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        samples[layer].append(inputs[0].flatten(0, -2))

    hooks = [
        layer.register_forward_pre_hook(record_input)
        for layer in model.modules()
        if isinstance(layer, nn.Linear | AdaptedLinear) and not layer.weight.requires_grad
    ]
    run()
    for hook in hooks:
        hook.remove()
    for module in list(model.modules()):
        for name, child in module.named_children():
            if child in samples:
                setattr(module, name, Int8Linear(child, torch.cat(samples.pop(child))))  # type: ignore[arg-type]
