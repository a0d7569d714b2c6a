"""Frozen linear layers in 8-bit integers."""

import copy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import fairseq_qe
from fairseq_qe import InputError
from fairseq_qe.checkpoints.fairseq_files import read_checkpoint
from fairseq_qe.network.encoders.adapters import AdaptedLinear
from fairseq_qe.network.encoders.int8 import Int8Linear
from support import logged, numbers, on_encoders, train


def error(found, expected):
    return ((found - expected).norm() / expected.norm()).item()


@given(st.integers(16, 70), st.integers(16, 70), st.booleans(), st.booleans(), st.integers(0, 99))
def test_a_layer_and_its_gradients_follow_fp32_beside_a_huge_channel(inputs, outputs, bias, trained, seed):
    torch.manual_seed(seed)
    exact = AdaptedLinear(torch.nn.Linear(inputs, outputs, bias).requires_grad_(False), 2)
    torch.nn.init.normal_(exact.up, std=0.3).requires_grad_(trained)
    sample, x = torch.randn(2, 3, 20, inputs) + 200 * torch.eye(inputs)[0]
    quick, gradient, results = Int8Linear(copy.deepcopy(exact), sample[0]), torch.randn(3, 20, outputs), []
    for layer in (quick, exact):
        y = layer(own := x.clone().requires_grad_())
        y.backward(gradient)
        results.append([y - y.mean(dim=(0, 1)), own.grad, *[layer.up.grad, layer.down.grad] * trained])
    assert max(map(error, *results)) < 0.04
    assert quick.state_dict().keys() == exact.state_dict().keys()


def test_the_largest_products_do_not_overflow_and_zeros_stay_zero():
    layer = torch.nn.Linear(64, 2, bias=False)
    layer.weight.data = torch.tensor([[1.0], [-1.0]]).repeat(1, 64)
    x = torch.tensor([[1.0], [-1.0], [0.0]]).repeat(1, 64)
    torch.testing.assert_close(Int8Linear(layer, x)(x), layer(x))


@pytest.mark.parametrize("arch", ["qe_cross_encoder", "qe_electra", "qe_ccnn"])
def test_scores_follow_fp32_and_not_the_batch(arch, checkpoints, corpus):
    def scores(model, count=None):
        return np.concatenate(list(map(numbers, model.score(corpus.src[:count], corpus.mt[:count]))))

    quick = fairseq_qe.load(checkpoints[arch], precision="int8")
    found, expected = scores(quick), scores(fairseq_qe.load(checkpoints[arch], device="cpu"))
    assert 0 < abs(found - expected).mean() < 0.005
    alone = scores(quick, 1)
    np.testing.assert_allclose(alone, found[: len(alone)], atol=1e-4)


def test_a_model_without_an_encoder_is_refused(trained):
    with pytest.raises(InputError, match="a qe_predictor_estimator has none"):
        fairseq_qe.load(trained.path, precision="int8")


def test_adapters_train_and_resume_as_in_fp32(corpus, encoders, tmp_path):
    options = f"{on_encoders('qe_cross_encoder', encoders)} --adapter-rank 2 --freeze-layers 1 --max-update"
    expected = logged(train(corpus.qe, tmp_path / "fp32", f"{options} 8"))
    train(corpus.qe, tmp_path / "int8", f"{options} 3 --cpu-int8")
    found = logged(train(corpus.qe, tmp_path / "int8", f"{options} 8 --cpu-int8"))
    assert found["loss"] == pytest.approx(expected["loss"], rel=0.01)
    exact, quick = (read_checkpoint(tmp_path / f"{n}/checkpoint_last.pt")["model"] for n in ("fp32", "int8"))
    changed = {
        key.rpartition(".")[2] for key in exact if ".model." in key and not exact[key].equal(quick[key])
    }
    assert changed == {"down", "up"}
