"""Dynamic linear combination of layers (Wang et al., ACL 2019)."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from fairseq_qe.network.precision import no_autocast


class LayerCombiner(nn.Module):
    """Feeds each layer a learned sum of the embeddings and all earlier layers' normalised outputs.

    Row r of ``weight`` mixes the input of layer r + 1, and its last row mixes the stack's output. Entries
    above the diagonal are unused.
    """

    def __init__(self, layers: int, norm: Callable[[], nn.Module]) -> None:
        super().__init__()
        lower_triangle = torch.ones(layers + 1, layers + 1).tril()
        self.weight = nn.Parameter(lower_triangle / lower_triangle.sum(dim=1, keepdim=True))
        self.norms = nn.ModuleList(norm() for _ in range(layers))

    def forward(self, x: Tensor, layers: Iterable[Callable[[Tensor], Tensor]]) -> Tensor:
        history = _History(len(self.weight), x)
        x = _Combine.apply(x, self.weight, history, 0)
        for row, (layer, norm) in enumerate(zip(layers, self.norms, strict=True), 1):
            x = _Combine.apply(norm(layer(x)), self.weight, history, row)
        return x


class _History:
    """One pass's layer outputs, and the gradients of their sums, each held once as a row of a matrix."""

    def __init__(self, rows: int, like: Tensor) -> None:
        self.outputs = like.new_empty(rows, like.numel())
        self.gradients: Tensor | None = None


class _Combine(torch.autograd.Function):
    """Adds an output to the history, and returns that row's weighted sum.

    Stacking the history anew for each layer would keep O(L²) copies for the backward pass. Here each step
    is one matrix-vector product on a shared buffer. Output r enters the graph only through step r, whose
    backward runs after that of every later step, and so can collect its gradient from all of their sums.
    """

    @staticmethod
    def forward(ctx: Any, output: Tensor, weight: Tensor, history: _History, row: int) -> Tensor:
        ctx.save_for_backward(weight)
        ctx.history = history
        ctx.row = row
        outputs = history.outputs[: row + 1]
        outputs[row].view(output.shape).copy_(output)
        mixed = outputs.new_empty(output.shape)
        with no_autocast(output):
            torch.mm(weight[row : row + 1, : row + 1].to(outputs), outputs, out=mixed.view(1, -1))
        return mixed

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        (weight,) = ctx.saved_tensors
        history, row = ctx.history, ctx.row
        if history.gradients is None:
            history.gradients = torch.empty_like(history.outputs)
        # The gradients of this step's sum, and of every later step's.
        sum_gradients = history.gradients[row:]
        sum_gradients[0].view(gradient.shape).copy_(gradient)
        weight_gradient = torch.zeros_like(weight)
        with no_autocast(gradient):
            weight_gradient[row, : row + 1] = history.outputs[: row + 1] @ sum_gradients[0]
            output_gradient = (weight[row:, row].to(sum_gradients) @ sum_gradients).view(gradient.shape)
        if row == 0:
            history.gradients = None
        return output_gradient, weight_gradient, None, None
