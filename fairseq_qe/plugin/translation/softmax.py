"""Sums over the whole vocabulary, computed a few rows at a time so that the logits are never all held."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from fairseq_qe.network.precision import no_autocast, product_dtype


def _chunks(states: Tensor, weight: Tensor) -> list[slice]:
    """Row ranges whose logits fit a CPU's cache, or keep a GPU busy."""
    rows = max(128, (1 << 21 if states.is_cpu else 1 << 27) // len(weight))
    return [slice(start, start + rows) for start in range(0, len(states), rows)]


def linear_cross_entropy(
    states: Tensor, weight: Tensor, targets: Tensor, smoothing: float = 0.0
) -> tuple[Tensor, Tensor]:
    """The summed loss of ``states @ weight.T`` in float32: with label smoothing, and without.

    Args:
        states: (tokens, width)
        weight: (vocabulary, width)
        targets: (tokens,)
    """
    dtype = product_dtype(states)
    with no_autocast(states):
        return _LinearCrossEntropy.apply(states, weight, targets, smoothing, dtype, torch.is_grad_enabled())


class _LinearCrossEntropy(torch.autograd.Function):
    """Takes the gradients in the forward pass, while each chunk's logits are at hand."""

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, weight: Tensor, targets: Tensor, smoothing: float, dtype: Any, train: bool
    ) -> tuple[Tensor, Tensor]:
        # The smoothing term is linear in the logits, so it needs only their sum over the vocabulary.
        state_sum, mean_row = states.sum(dim=0, dtype=torch.float32), weight.mean(dim=0, dtype=torch.float32)
        states_gradient = (-smoothing * mean_row).repeat(len(states), 1)
        weight_gradient = (-smoothing / len(weight) * state_sum).repeat(len(weight), 1)
        normalisers, target_logits = state_sum.new_zeros(()), state_sum.new_zeros(())
        states, weight = states.to(dtype), weight.to(dtype)
        for rows in _chunks(states, weight):
            logits, target = (states[rows] @ weight.T).float(), targets[rows, None]
            error = logits.softmax(dim=1)
            normalisers += (logits.amax(dim=1) - error.amax(dim=1).log()).sum()
            target_logits += logits.gather(1, target).sum()
            if train:
                error = error.scatter_(1, target, error.gather(1, target) - (1 - smoothing)).to(dtype)
                states_gradient[rows] += error @ weight
                weight_gradient += error.T @ states[rows]
        ctx.save_for_backward(states_gradient, weight_gradient)
        nll = normalisers - target_logits
        ctx.mark_non_differentiable(nll)
        return (1 - smoothing) * nll + smoothing * (normalisers - state_sum @ mean_row), nll

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        states_gradient, weight_gradient = ctx.saved_tensors
        return states_gradient * gradient, weight_gradient * gradient, None, None, None, None


@torch.no_grad()
def distribution_statistics(states: Tensor, weight: Tensor) -> Tensor:
    """For each row of ``states @ weight.T``: the best logit, the log-normaliser and the entropy.

    Returns:
        (tokens, 3), in float32.
    """
    dtype = product_dtype(states)
    result = states.new_empty(len(states), 3, dtype=torch.float32)
    with no_autocast(states):
        states, weight = states.to(dtype), weight.to(dtype)
        for rows in _chunks(states, weight):
            logits = (states[rows] @ weight.T).float()
            best, probabilities = logits.amax(dim=1), logits.softmax(dim=1)
            log_normaliser = best - probabilities.amax(dim=1).log()
            entropy = log_normaliser - probabilities.mul_(logits).sum(dim=1)
            result[rows] = torch.stack([best, log_normaliser, entropy], dim=1)
    return result
