import random
from argparse import Namespace
from types import SimpleNamespace

import pytest
import torch
from fairseq.data import Dictionary
from fairseq.models import ARCH_CONFIG_REGISTRY
from fairseq.models.transformer import TransformerModel
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

import fairseq_qe.plugin  # noqa: F401
from fairseq_qe.errors import InputError
from fairseq_qe.plugin.translation.dlcl import LayerCombiner
from fairseq_qe.plugin.translation.transformer_dlcl import DLCLTransformerModel


def build(model_class=DLCLTransformerModel, **options):
    dictionary = Dictionary()
    for symbol in "abcdefgh":
        dictionary.add_symbol(symbol)
    sizes = {"encoder_embed_dim": 32, "encoder_ffn_embed_dim": 32, "encoder_layers": 3, "decoder_layers": 3}
    sizes |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
    sizes |= {"dropout": 0.0, "attention_dropout": 0.0, "activation_dropout": 0.0}
    torch.manual_seed(0)
    task = SimpleNamespace(source_dictionary=dictionary, target_dictionary=dictionary)
    return model_class.build_model(Namespace(**sizes | options), task)


def test_rows_start_as_averages():
    assert LayerCombiner(2, nn.Identity).weight.tolist() == [
        [1, 0, 0],
        [0.5, 0.5, 0],
        pytest.approx([1 / 3] * 3),
    ]


@given(st.integers(1, 5), st.integers(0, 1000))
def test_combiner_and_its_gradients_follow_the_formula(depth, seed):
    torch.manual_seed(seed)
    combiner = LayerCombiner(depth, lambda: nn.LayerNorm(4)).double()
    layers = nn.ModuleList(nn.Linear(4, 4) for _ in range(depth)).double()
    combiner.weight.data.normal_()
    x = torch.randn(3, 2, 4, dtype=torch.float64, requires_grad=True)

    history = [x]
    for row, (layer, norm) in enumerate(zip(layers, combiner.norms, strict=True)):
        history.append(norm(layer(sum(combiner.weight[row, k] * z for k, z in enumerate(history)))))
    expected = sum(combiner.weight[depth, k] * z for k, z in enumerate(history))
    actual = combiner(x, layers)

    inputs, direction = [x, *combiner.parameters(), *layers.parameters()], torch.randn_like(x)
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(*(torch.autograd.grad(y, inputs, direction) for y in (actual, expected)))


@pytest.mark.parametrize("no_dlcl", [False, True])
def test_incremental_decoding_equals_full_decoding(no_dlcl):
    model = build(no_dlcl=no_dlcl).eval()
    for name, parameter in model.named_parameters():
        if name.endswith("combiner.weight"):
            parameter.data.normal_()
    source, target = torch.tensor([[4, 5, 6, 2], [1, 1, 7, 2]]), torch.randint(4, 12, (2, 6))
    encoded, state = model.encoder(source), {}
    steps = [model.decoder(target[:, : t + 1], encoded, incremental_state=state)[0] for t in range(6)]
    torch.testing.assert_close(torch.cat(steps, dim=1), model.decoder(target, encoded)[0], atol=1e-4, rtol=0)


def test_the_ablation_is_fairseqs_own_pre_norm_transformer():
    ours = build(no_dlcl=True).eval()
    stock = build(TransformerModel, encoder_normalize_before=True, decoder_normalize_before=True).eval()
    stock.load_state_dict(ours.state_dict())
    source, target = torch.tensor([[4, 5, 6, 2], [1, 1, 7, 2]]), torch.tensor([[2, 4, 5], [2, 6, 1]])
    torch.testing.assert_close(
        ours(source, None, target)[0], stock(source, None, target)[0], atol=1e-4, rtol=0
    )


@pytest.mark.slow
def test_thirty_layers_learn_to_reverse():
    model, rng = build(encoder_layers=30, decoder_layers=1), random.Random(0)
    optimizer = torch.optim.Adam(model.parameters(), 3e-3, betas=(0.9, 0.98), fused=True)

    def logits_and_target():
        source = torch.tensor([rng.choices(range(4, 12), k=3) for _ in range(48)])
        target = source.flip(1)
        return model(source, None, torch.cat([torch.full((48, 1), 2), target[:, :-1]], dim=1))[0], target

    for _ in range(120):
        logits, target = logits_and_target()
        optimizer.zero_grad()
        nn.functional.cross_entropy(logits.flatten(0, 1), target.flatten()).backward()
        optimizer.step()
    logits, target = logits_and_target()
    assert (logits.argmax(-1) == target).float().mean() > 0.95


def test_models_of_different_shapes_share_a_process():
    deep, shallow = build(encoder_layers=5), build(encoder_layers=1, encoder_embed_dim=8)
    stock = build(TransformerModel, encoder_layers=2)
    assert [len(model.encoder.layers[0].layers) for model in (deep, shallow)] == [5, 1]
    assert [model.cfg.encoder.layers for model in (deep, shallow, stock)] == [5, 1, 2]
    assert deep.encoder(torch.tensor([[4, 2]]))["encoder_out"][0].shape == (2, 1, 32)


def test_the_papers_preset():
    args = Namespace()
    ARCH_CONFIG_REGISTRY["transformer_dlcl"](args)
    assert (args.encoder_layers, args.decoder_layers, args.encoder_embed_dim) == (30, 6, 512)
    assert (args.encoder_ffn_embed_dim, args.encoder_attention_heads, args.no_dlcl) == (2048, 8, False)


def test_layerdrop_is_refused():
    with pytest.raises(InputError, match="--encoder-layerdrop"):
        build(encoder_layerdrop=0.1)
