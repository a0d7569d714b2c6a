"""Sums over the whole vocabulary, computed a few rows at a time so that the logits are never all held."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from fairseq_qe.network.precision import no_autocast, product_dtype

# How many logits are held at once.
_CPU_LOGITS = 1 << 21
_GPU_LOGITS = 1 << 27


def _row_chunks(states: Tensor, weight: Tensor) -> list[slice]:
    """Return ranges of rows whose logits fit a CPU's cache, or keep a GPU busy."""
    logit_count = _CPU_LOGITS if states.is_cpu else _GPU_LOGITS
    rows = max(128, logit_count // len(weight))
    return [slice(start, start + rows) for start in range(0, len(states), rows)]


def linear_cross_entropy(
    states: Tensor, weight: Tensor, targets: Tensor, smoothing: float = 0.0
) -> tuple[Tensor, Tensor]:
    """Return the summed cross-entropy of ``states @ weight.T`` in float32: with label smoothing, and without.

    Args:
        states: (tokens, width)
        weight: (vocabulary, width)
        targets: (tokens,)
    """
    dtype = product_dtype(states)
    with no_autocast(states):
        return _LinearCrossEntropy.apply(states, weight, targets, smoothing, dtype, torch.is_grad_enabled())


class _LinearCrossEntropy(torch.autograd.Function):
    """Computes the gradients already in the forward pass, while each chunk's logits are at hand."""

    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        weight: Tensor,
        targets: Tensor,
        smoothing: float,
        dtype: torch.dtype,
        needs_gradients: bool,
    ) -> tuple[Tensor, Tensor]:
        # The smoothing term is linear in the logits, so it needs only their sum over the vocabulary.
        state_sum = states.sum(dim=0, dtype=torch.float32)
        mean_row = weight.mean(dim=0, dtype=torch.float32)
        states_gradient = (-smoothing * mean_row).repeat(len(states), 1)
        weight_gradient = (-smoothing / len(weight) * state_sum).repeat(len(weight), 1)
        log_normaliser_sum = state_sum.new_zeros(())
        target_logit_sum = state_sum.new_zeros(())
        states = states.to(dtype)
        weight = weight.to(dtype)
        for rows in _row_chunks(states, weight):
            logits = (states[rows] @ weight.T).float()
            target = targets[rows, None]
            probabilities = logits.softmax(dim=1)
            log_normaliser_sum += (logits.amax(dim=1) - probabilities.amax(dim=1).log()).sum()
            target_logit_sum += logits.gather(1, target).sum()
            if needs_gradients:
                target_gradient = probabilities.gather(1, target) - (1 - smoothing)
                logits_gradient = probabilities.scatter_(1, target, target_gradient).to(dtype)
                states_gradient[rows] += logits_gradient @ weight
                weight_gradient += logits_gradient.T @ states[rows]
        ctx.save_for_backward(states_gradient, weight_gradient)
        nll = log_normaliser_sum - target_logit_sum
        ctx.mark_non_differentiable(nll)
        uniform_loss = log_normaliser_sum - state_sum @ mean_row
        return (1 - smoothing) * nll + smoothing * uniform_loss, nll

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        states_gradient, weight_gradient = ctx.saved_tensors
        return states_gradient * gradient, weight_gradient * gradient, None, None, None, None


@torch.no_grad()
def distribution_statistics(states: Tensor, weight: Tensor) -> Tensor:
    """Compute the best logit, the log-normaliser and the entropy of each row of ``states @ weight.T``.

    Returns:
        (tokens, 3), in float32.
    """
    dtype = product_dtype(states)
    result = states.new_empty(len(states), 3, dtype=torch.float32)
    with no_autocast(states):
        states = states.to(dtype)
        weight = weight.to(dtype)
        for rows in _row_chunks(states, weight):
            logits = (states[rows] @ weight.T).float()
            best = logits.amax(dim=1)
            probabilities = logits.softmax(dim=1)
            log_normaliser = best - probabilities.amax(dim=1).log()
            entropy = log_normaliser - probabilities.mul_(logits).sum(dim=1)
            result[rows] = torch.stack([best, log_normaliser, entropy], dim=1)
    return result
