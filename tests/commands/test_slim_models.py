"""Adapters, slim files, and pairs that a model was not trained on."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st

import fairseq_qe
from fairseq_qe import InputError
from fairseq_qe.cli.main import main
from fairseq_qe.models.checkpoint import read_checkpoint
from fairseq_qe.models.slim_files import BACKBONE_VARIABLE
from fairseq_qe.modules.adapters import AdaptedLinear
from support import logged, numbers, on_encoders, train

START = "--task quality_estimation --arch qe_cross_encoder --langs en-de --max-update 1 --start-from"


@pytest.fixture(scope="module")
def slim(corpus, encoders, tmp_path_factory):
    folder = tmp_path_factory.mktemp("slim")
    options = f"{on_encoders('qe_cross_encoder', encoders)} --adapter-rank 2 --other-languages en,de,nl"
    log = train(corpus.qe, folder, f"{options} --max-epoch 2")
    checkpoint, path = folder / "checkpoint_last.pt", folder / "model.safetensors"
    assert main(["export", "--model", str(checkpoint), "--out", str(path)]) == 0
    return SimpleNamespace(checkpoint=checkpoint, path=path, log=log)


def scores(path, corpus):
    return np.concatenate(list(map(numbers, fairseq_qe.load(path).score(corpus.src, corpus.mt))))


@given(st.integers(1, 5), st.integers(1, 5), st.integers(1, 5), st.booleans())
def test_an_adapter_starts_as_its_layer_and_merges_into_one(inputs, outputs, rank, bias):
    torch.manual_seed(1)
    layer, x = torch.nn.Linear(inputs, outputs, bias), torch.randn(3, inputs)
    adapted = AdaptedLinear(layer, rank)
    assert adapted(x).equal(layer(x))
    torch.nn.init.normal_(adapted.up)
    torch.testing.assert_close(adapted.merged()(x), adapted(x))


def test_a_slim_file_holds_only_what_was_trained_and_scores_alike(slim, corpus):
    weights = safetensors.torch.load_file(slim.path)
    inside = {key.rpartition(".")[2] for key in weights if ".model." in key}
    assert inside == {"down", "up"} and all(
        value.any() for key, value in weights.items() if key.endswith(".up")
    )
    np.testing.assert_allclose(scores(slim.path, corpus), scores(slim.checkpoint, corpus), atol=1e-3)
    found = [e.hter for e in fairseq_qe.load(slim.path).score(corpus.src, corpus.mt, tokenized=True)]
    assert np.corrcoef(found, np.loadtxt(corpus.qe / "dev.hter"))[0, 1] == pytest.approx(
        logged(slim.log)["pearson"], abs=5e-3
    )


def test_a_fully_trained_model_has_a_slim_form_too(checkpoints, encoders, corpus, tmp_path, capsys):
    command = f"export --out {tmp_path}/m.safetensors --model {checkpoints['qe_cross_encoder']}"
    assert main(command.split()) == 1
    assert main(f"{command} --backbone {encoders}/bert".split()) == 1
    assert "is not its backbone" in capsys.readouterr().err
    assert main(f"{command} --backbone {encoders}/xlm-roberta".split()) == 0
    expected = scores(checkpoints["qe_cross_encoder"], corpus)
    np.testing.assert_allclose(scores(tmp_path / "m.safetensors", corpus), expected, atol=1e-3)


def test_the_backbone_may_move_but_not_change(slim, encoders, corpus, tmp_path, monkeypatch):
    expected, folder = (
        scores(slim.path, corpus),
        shutil.copytree(encoders / "xlm-roberta", tmp_path / "moved"),
    )
    monkeypatch.setenv(BACKBONE_VARIABLE, str(folder))
    assert (scores(slim.path, corpus) == expected).all()
    weights = safetensors.torch.load_file(encoders / "xlm-roberta/model.safetensors")
    weights[next(key for key in weights if key.endswith("query.weight"))][1, 2] += 1e-4
    safetensors.torch.save_file(weights, folder / "model.safetensors")
    with pytest.raises(InputError, match="has other weights"):
        fairseq_qe.load(slim.path)
    monkeypatch.setenv(BACKBONE_VARIABLE, str(tmp_path / "gone"))
    with pytest.raises(InputError, match=f"no such file or folder; {BACKBONE_VARIABLE}"):
        fairseq_qe.load(slim.path)


def test_damaged_foreign_and_newer_files(slim, encoders, tmp_path):
    newer = safetensors.torch.save({}, {"fairseq_qe": json.dumps({"format": 2})})
    for message, content in {
        "truncated": slim.path.read_bytes()[:-10],
        "not a model from": (encoders / "bert/model.safetensors").read_bytes(),
        "has format 2": newer,
    }.items():
        (path := tmp_path / "m.safetensors").write_bytes(content)
        with pytest.raises(InputError, match=message):
            fairseq_qe.load(path)


def test_fine_tuning_starts_from_the_slim_file_and_resumes_without_it(slim, corpus, tmp_path):
    start = shutil.copy(slim.path, tmp_path / "start.safetensors")
    options = f"{START} {start} --lr 1e-9 --head-lr 1e-9 --outputs hter,mt,gaps,src"
    train(corpus.qe, tmp_path, options)
    start.unlink()
    before, after = (
        read_checkpoint(path)["model"] for path in (slim.checkpoint, tmp_path / "checkpoint_last.pt")
    )
    torch.testing.assert_close(after, {key: before[key] for key in after}, atol=1e-3, rtol=0)
    assert logged(train(corpus.qe, tmp_path, f"{options} --max-update 2"))["num_updates"] == 2
    with pytest.raises(InputError, match="give it as --start-from"):
        train(
            corpus.qe, tmp_path / "other", f"{START.replace('start-from', 'finetune-from-model')} {slim.path}"
        )


def test_an_untrained_pair_gets_one_notice_and_an_unknown_language_is_refused(slim, caplog):
    model = fairseq_qe.load(slim.path)
    for _ in range(2):
        assert model.score(["two dogs."], ["twee honden."], "en-nl")[0].mt.words == ["twee", "honden", "."]
    assert caplog.text.count("was trained on en-de, not en-nl") == 1
    with pytest.raises(InputError, match="cannot read bo"):
        model.score(["རྟ།"], ["Pferd"], "bo-de")
