import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from fairseq_qe.network.dropout import dropout
from fairseq_qe.network.estimators.gru import BiGRU
from fairseq_qe.network.sequences import length_mask, reverse
from fairseq_qe.plugin.translation.softmax import distribution_statistics, linear_cross_entropy

LENGTHS = st.lists(st.integers(1, 6), min_size=1, max_size=4)


@given(LENGTHS)
def test_reverse_leaves_padding_alone(lengths):
    rows = [[10 * i + t for t in range(6)] for i in range(len(lengths))]
    expected = [row[:n][::-1] + row[n:] for row, n in zip(rows, lengths, strict=True)]
    assert reverse(torch.tensor(rows), torch.tensor(lengths)).tolist() == expected


@given(LENGTHS)
def test_bigru_equals_a_packed_gru(lengths):
    torch.manual_seed(0)
    ours, packed = BiGRU(3, 4, 2, 0.0), nn.GRU(3, 4, 2, batch_first=True, bidirectional=True)
    for name, parameter in packed.named_parameters():
        kind, _, layer = name.removesuffix("_reverse").rpartition("_l")
        gru = (ours.backwards if name.endswith("reverse") else ours.forwards)[int(layer)]
        parameter.data.copy_(getattr(gru, f"{kind}_l0"))
    x, lengths = torch.randn(len(lengths), max(lengths), 3), torch.tensor(lengths)
    expected, _ = pad_packed_sequence(packed(pack_padded_sequence(x, lengths, True, False))[0], True)
    real = length_mask(lengths, x.size(1))
    torch.testing.assert_close(ours(x, lengths)[real], expected[real])


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_chunked_loss_and_its_gradients_equal_torchs(smoothing):
    torch.manual_seed(0)
    states, weight = torch.randn(300, 8, requires_grad=True), torch.randn(20_000, 8, requires_grad=True)
    targets = torch.randint(20_000, (300,))
    loss, nll = linear_cross_entropy(states, weight, targets, smoothing)
    expected = functional.cross_entropy(
        states @ weight.T, targets, reduction="sum", label_smoothing=smoothing
    )
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(nll, functional.cross_entropy(states @ weight.T, targets, reduction="sum"))
    gradients = (torch.autograd.grad(3 * y, [states, weight]) for y in (loss, expected))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


def test_distribution_statistics():
    torch.manual_seed(0)
    states, weight = torch.randn(200, 8), torch.randn(20_000, 8)
    logits = states @ weight.T
    entropy = torch.distributions.Categorical(logits=logits).entropy()
    expected = torch.stack([logits.amax(1), logits.logsumexp(1), entropy], dim=1)
    torch.testing.assert_close(distribution_statistics(states, weight), expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("p", [0.05, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(p):
    torch.manual_seed(0)
    x = dropout(torch.ones(100_001, 2), p)
    assert (x == 0).float().mean(0).tolist() == pytest.approx([p, p], abs=0.01)
    assert x.mean().item() == pytest.approx(1, abs=0.01)
