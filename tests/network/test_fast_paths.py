"""Scoring's short cuts give what the plain model gives."""

import hashlib
import json
import shutil
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel

import fairseq_qe
from fairseq_qe import InputError
from fairseq_qe.checkpoints import backbones, hub_files
from fairseq_qe.network.batch import collate
from fairseq_qe.network.encoders.bert import PackedBert, is_plain_bert
from fairseq_qe.network.encoders.packed import Packing
from fairseq_qe.network.precision import PRECISION_VARIABLE, choose_precision
from fairseq_qe.plugin.predictor.prefix_tree import prefix_trees
from fairseq_qe.scoring.batching import plan_batches
from fairseq_qe.tokens.codec import Encoded
from fairseq_qe.tokens.windows import Example
from support import NEEDS_GPU, numbers
from toy_encoders import FAMILIES

BERTS = ["bert", "electra", "electra-generator", "xlm-roberta", "camembert", "roberta"]
# Few symbols, so that sources recur and translations begin or end alike.
BEAMS = st.lists(
    st.tuples(st.lists(st.integers(5, 6), min_size=1, max_size=2), st.lists(st.integers(5, 7), max_size=6)),
    min_size=1,
    max_size=8,
)


def examples(lines):
    return [Example(*(Encoded(ids, [1] * len(ids)) for ids in line)) for line in lines]


@pytest.mark.parametrize("name", FAMILIES)
def test_our_bert_has_the_states_of_transformers(encoders, name):
    files, weights = hub_files.read_encoder(str(encoders / name), None)
    settings = json.loads(files["config"])
    assert is_plain_bert(settings) == (name in BERTS)
    if name not in BERTS:
        return
    model, reference = PackedBert(settings), AutoModel.from_pretrained(encoders / name).eval()
    model.load_state_dict(weights)
    for layer in model.encoder.layer:
        layer.fuse()
    rows = [torch.arange(5, 9), torch.arange(20, 24), torch.arange(7, 16)]
    types = [(row > 7).long() * (settings["type_vocab_size"] > 1) for row in rows]
    packing = Packing(torch.tensor(list(map(len, rows))), 9)
    found = model(packing, model.get_input_embeddings()(torch.cat(rows)), torch.cat(types))
    expected = [
        reference(row[None], token_type_ids=kinds[None], output_hidden_states=True).hidden_states[1:]
        for row, kinds in zip(rows, types, strict=True)
    ]
    for ours, theirs in zip(found, zip(*expected, strict=True), strict=True):
        torch.testing.assert_close(ours, torch.cat(theirs, dim=1)[0], atol=1e-5, rtol=0)


def test_only_the_known_tokeniser_is_read_without_transformers(encoders, monkeypatch):
    folder = encoders / "xlm-roberta"
    files, expected = hub_files.read_encoder(str(folder), None)
    assert backbones._read_directly(str(folder), json.loads(files["config"]), True) is None
    digest = hashlib.sha256((folder / "tokenizer.json").read_bytes()).hexdigest()
    monkeypatch.setitem(backbones.KNOWN_TOKENISERS, digest, next(iter(backbones.KNOWN_TOKENISERS.values())))
    vocabulary, weights = backbones._read_directly(str(folder), json.loads(files["config"]), True)
    torch.testing.assert_close(weights, dict(expected), atol=0, rtol=0)
    assert vocabulary["frame"] == files["vocabulary"]["frame"]


def test_an_encoder_scores_without_importing_fairseq_or_transformers(checkpoints):
    code = (
        "import sys, fairseq_qe; fairseq_qe.load(sys.argv[1]).score(['two dogs'], ['zwei Hunde']);"
        "sys.exit(str({'fairseq', 'transformers'} & sys.modules.keys()).removeprefix('set()') or None)"
    )
    assert subprocess.run([sys.executable, "-c", code, checkpoints["qe_cross_encoder"]]).returncode == 0


@given(BEAMS)
def test_a_beam_has_the_features_of_its_lines_alone(model, lines):
    extractor = model.ensemble.members[0].network.extractor
    with torch.no_grad():
        together = extractor(collate(examples(lines))["parts"][0]).mt
        for found, line in zip(together, examples(lines), strict=True):
            (alone,) = extractor(collate([line])["parts"][0]).mt
            torch.testing.assert_close(found[: len(alone)], alone, atol=1e-4, rtol=0)


def test_a_shared_prefix_is_read_once_for_each_source():
    rows = torch.tensor([[2, 5, 6, 7], [2, 5, 6, 8], [2, 5, 1, 1], [2, 5, 6, 7]])
    trees = prefix_trees(rows, torch.tensor([0, 0, 0, 1]), pad=1)
    assert trees.tokens.tolist() == [[2, 5, 6, 7, 8], [2, 5, 6, 7, 1]]
    assert trees.depths[0].tolist() == [0, 1, 2, 3, 3]
    assert trees.mask[0, 0, 4].isfinite().tolist() == [True, True, True, False, True]


@given(BEAMS)
def test_batches_have_each_line_once_and_keep_a_source_together(model, lines):
    with mock.patch("fairseq_qe.scoring.batching._CPU_STATES", 600):
        batches = plan_batches(
            examples(lines), model.ensemble.members[0].network.extractor, torch.device("cpu")
        )
    order = [index for batch in batches for index in batch]
    assert sorted(order) == list(range(len(lines)))
    sources = [lines[index][0] for index in order]
    assert sources == sorted(sources, key=sources.index)


def test_threads_give_the_same_scores_and_leave_torch_as_it_was(system, corpus):
    expected, before = system.model.score(corpus.src, corpus.mt), torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        with mock.patch("fairseq_qe.scoring.batching._CPU_STATES", 2000):
            found = system.model.score(corpus.src, corpus.mt)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(numbers(one), numbers(other), atol=1e-4)


def test_a_loaded_model_outlives_its_file(system, corpus, tmp_path):
    path = shutil.copy(system.path, tmp_path / "model.pt")
    model = fairseq_qe.load(path, device="cpu")
    with open(path, "r+b") as file:
        file.write(bytes(path.stat().st_size))
    found, expected = (m.score(corpus.src[:1], corpus.mt[:1])[0] for m in (model, system.model))
    assert found.to_json() == expected.to_json()


@pytest.mark.parametrize(
    ("native", "variable", "given", "chosen"),
    [
        (False, "", None, "fp32"),
        (True, "", None, "bf16"),
        (True, "fp32", None, "fp32"),
        (True, "fp32", "auto", "bf16"),
        (False, "", "bf16", "bf16"),
    ],
)
def test_the_default_is_bf16_only_where_it_is_native(monkeypatch, native, variable, given, chosen):
    monkeypatch.setenv(PRECISION_VARIABLE, variable)
    monkeypatch.setattr("fairseq_qe.network.precision.cpu_has_bf16", lambda: native)
    assert choose_precision("cpu", given)[1] == chosen


def test_an_unknown_precision_names_where_it_came_from(monkeypatch):
    monkeypatch.setenv(PRECISION_VARIABLE, "half")
    with pytest.raises(InputError, match=f"{PRECISION_VARIABLE} 'half'"):
        choose_precision("cpu", None)


def test_the_heads_stay_in_fp32(system):
    network = fairseq_qe.load(system.path, device="cpu", precision="bf16").ensemble.members[0].network
    assert {weight.dtype for weight in network.estimator.parameters()} == {torch.float32}
    assert torch.bfloat16 in {weight.dtype for weight in network.extractor.parameters()}


@pytest.mark.parametrize("width", [pytest.param(width, marks=NEEDS_GPU) for width in (32, 64)])
def test_attention_without_padding_on_a_gpu_follows_the_cpu(width):
    lengths = torch.tensor([5, 1, 130, 17])
    inputs = torch.randn(3, int(lengths.sum()), 4, width, generator=torch.Generator().manual_seed(0))
    results = []
    for x in (inputs.cuda().half().requires_grad_(), inputs.requires_grad_()):
        context = Packing(lengths.to(x.device), 130).attend(*x)
        context.square().sum().backward()
        results.append([context.float().cpu(), x.grad.float().cpu()])
    torch.testing.assert_close(*results, atol=0.03, rtol=0.02)
