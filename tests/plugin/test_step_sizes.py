"""Each kind of mixed precision takes the steps that fp32 takes, with each optimiser."""

import copy
from functools import partial
from unittest import mock

import pytest
import torch
from fairseq import optim
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.options import get_training_parser, parse_args_and_arch

import fairseq_qe.plugin  # noqa: F401
from support import NEEDS_GPU, QE, logged, train

pytestmark = pytest.mark.slow

WRAPPERS = {
    "--amp": "AMPOptimizer",
    "--fp16": "FP16Optimizer",
    "--memory-efficient-fp16": "MemoryEfficientFP16Optimizer",
}
OPTIMISERS = ["qe_adam", "rmsprop", "adam", "sgd"]
# fp16 cannot hold one step of this size on a weight of 1, nor the smallest of these gradients unscaled.
RATE, GRADIENTS = 1e-4, torch.tensor([1e-2, -1e-5, 4e-8])


def build(flag, name, device):
    """Weights, and their optimiser as fairseq's trainer builds it."""
    rate = 1 if name == "sgd" else RATE
    options = f"data --arch transformer --optimizer {name} --lr {rate}"
    options += " --fp16-init-scale 65536 --fp16-no-flatten-grads"
    cfg = convert_namespace_to_omegaconf(
        parse_args_and_arch(get_training_parser(), f"{options} {flag}".split())
    )
    dtype = torch.float16 if "fp16" in flag else torch.float32
    weights = torch.nn.Parameter(torch.tensor([[1.0] * 3, [0.0] * 3], dtype=dtype, device=device))
    if not flag:
        return weights, optim.build_optimizer(cfg.optimizer, [weights])
    with mock.patch("torch.cuda.amp.GradScaler", partial(torch.amp.GradScaler, device)):
        return weights, getattr(optim, WRAPPERS[flag]).build_optimizer(cfg, [weights])


def take_steps(weights, optimizer, steps):
    for _ in range(steps):
        optimizer.zero_grad()
        optimizer.backward((weights.float() * GRADIENTS.to(weights.device)).sum() * 2)
        optimizer.multiply_grads(1 / 2)
        optimizer.clip_grad_norm(1.0)
        optimizer.step()
    return weights.detach().float().cpu()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
@pytest.mark.parametrize("name", OPTIMISERS)
@pytest.mark.parametrize("flag", WRAPPERS)
def test_the_weights_move_as_far_as_in_fp32(flag, name, device):
    found, expected = (take_steps(*build(own, name, device), 40) for own in (flag, ""))
    # Only the rounding of the result to fp16 may differ.
    torch.testing.assert_close(found[0], expected[0], rtol=0, atol=5e-4)
    torch.testing.assert_close(found[1], expected[1], rtol=0.01, atol=6e-8)
    assert expected[0, 0] < 1 - 3e-3


@pytest.mark.parametrize("name", ["qe_adam", "rmsprop", "adam"])
def test_memory_efficient_fp16_resumes_with_its_state_in_fp32_and_keeps_no_fp32_weights(name):
    weights, optimizer = build("--memory-efficient-fp16", name, "cpu")
    take_steps(weights, optimizer, 5)
    resumed_weights, resumed = build("--memory-efficient-fp16", name, "cpu")
    resumed_weights.data.copy_(weights)
    resumed.load_state_dict(copy.deepcopy(optimizer.state_dict()))
    torch.testing.assert_close(
        take_steps(resumed_weights, resumed, 5)[1], take_steps(weights, optimizer, 5)[1], rtol=0.01, atol=0
    )
    assert all(own.grad is None and own.untyped_storage().nbytes() == 4 for own in resumed.params)


def test_memory_efficient_fp16_trains_each_part_at_its_own_rate(corpus, predictor, tmp_path):
    options = f"{QE} --langs en-de --predictor {predictor} --predictor-lr 3e-4"
    options += " --predictor-dropout 0 --estimator-dropout 0"
    full = logged(train(corpus.qe, tmp_path / "fp32", f"{options} --max-update 6"))
    options += " --memory-efficient-fp16 --fp16-init-scale 4"
    train(corpus.qe, tmp_path / "half", f"{options} --max-update 3")
    assert logged(train(corpus.qe, tmp_path / "half", f"{options} --max-update 6"))["loss"] == pytest.approx(
        full["loss"], rel=0.01
    )
