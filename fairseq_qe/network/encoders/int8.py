"""Frozen linear layers in 8-bit integers, for a CPU.

Plain dynamic quantisation ruins XLM-R: a few of its channels are far larger than the rest, and would set the
step for all. So each input channel is centred, and shares its range with the weights. Each token has its own
step, so that a line's result does not depend on its batch.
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
_ZERO = 128
_TINY = 1e-20


class _Matrix:
    def __init__(self, weight: Tensor) -> None:
        self._steps = weight.abs().amax(dim=1).clamp(min=_TINY) / _WEIGHT_LEVELS
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        whole = (weight / self._steps[:, None]).round_().to(torch.int8).contiguous()
        self._packed = torch.ops.onednn.qlinear_prepack(whole, None)

    def times(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """``x @ weight.T``, as a matrix and a factor for each of its rows. It overwrites ``x``."""
        steps = torch.maximum(x.amax(-1, True), -x.amin(-1, True)).clamp_(min=_TINY) / (_ZERO - 1)
        whole = x.mul_(1 / steps).add_(_ZERO + 0.5).to(torch.uint8)
        weight = self._packed, self._steps, self._zeros
        product = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, _ZERO, *weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product, steps


class Int8Linear(nn.Module):
    """Nearly the layer that it replaces, for inputs like ``sample``. Its parameters keep their names.

    Adapters that are being trained stay in fp32, beside the weight.
    """

    def __init__(self, layer: nn.Linear | AdaptedLinear, sample: Tensor) -> None:
        super().__init__()
        for name, parameter in layer._parameters.items():
            self.register_parameter(name, parameter)
        self._adapts = isinstance(layer, AdaptedLinear) and layer.up.requires_grad
        linear = layer.merged() if isinstance(layer, AdaptedLinear) and not self._adapts else layer
        self._weight, centre = linear.weight.detach(), sample.mean(dim=0)
        spread = (sample - centre).square().mean(dim=0).sqrt()
        spread = spread + spread.mean() / 4 + _TINY
        self._gain = (self._weight.square().mean(dim=0).sqrt().add(_TINY) / spread).sqrt()
        self._shift = -centre * self._gain
        self._bias = functional.linear(centre, self._weight, linear.bias).detach()
        self._matrix = _Matrix(self._weight / self._gain)

    def forward(self, x: Tensor) -> Tensor:
        with no_autocast(x):
            rows = x.flatten(0, -2).float()
            result: Tensor = _Product.apply(rows, self)
            if self._adapts:
                result.addmm_(functional.linear(rows, self.get_parameter("down")), self.get_parameter("up").T)
        return result.unflatten(0, x.shape[:-1])

    @cached_property
    def _transposed(self) -> _Matrix:
        return _Matrix(self._weight.T)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: Int8Linear) -> Tensor:
        ctx.layer = layer
        product, steps = layer._matrix.times(torch.addcmul(layer._shift, x, layer._gain))
        return torch.addcmul(layer._bias, product, steps, out=product)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        product, steps = ctx.layer._transposed.times(gradient.clone(memory_format=torch.contiguous_format))
        return product.mul_(steps), None


@torch.no_grad()
def use_int8(model: nn.Module, run: Callable[[], object]) -> None:
    """Replace each frozen linear layer that ``run`` calls, fitted to the inputs that it gets there."""
    if not torch.backends.mkldnn.is_available():
        raise InputError("int8 needs a build of torch with oneDNN, as on x86 CPUs")
    samples: dict[nn.Module, list[Tensor]] = defaultdict(list)
    hooks = [
        layer.register_forward_pre_hook(lambda layer, inputs: samples[layer].append(inputs[0].flatten(0, -2)))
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
