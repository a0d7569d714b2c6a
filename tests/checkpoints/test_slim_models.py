"""Adapters, slim files, and pairs that a model was not trained on."""

import json
import shutil
from unittest import mock

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

import fairseq_qe
from fairseq_qe import InputError
from fairseq_qe.checkpoints import backbones
from fairseq_qe.checkpoints.fairseq_files import read_checkpoint
from fairseq_qe.checkpoints.slim_files import BACKBONE_VARIABLE
from fairseq_qe.cli.main import main
from fairseq_qe.network.encoders.adapters import AdaptedLinear
from support import lines, logged, numbers, on_encoders, train

START = "--task quality_estimation --arch qe_cross_encoder --langs en-de --max-update 1 --start-from"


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


@pytest.mark.slow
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


def test_the_built_in_model_is_the_default_and_has_a_name(slim, corpus, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(fairseq_qe.builtin.FILES, "builtin", own := str(shutil.copy(slim.path, tmp_path)))
    monkeypatch.chdir(tmp_path)
    src, mt, pe = (f"{corpus.qe}/dev.{end}" for end in ("src", "mt", "pe"))
    for command in (f"score --mt {mt}", f"rerank --candidates {mt} {pe}", f"compare --mt {mt} {pe}"):
        printed = set()
        for model in ("", "--model builtin", f"--model {slim.path}"):
            assert main(f"{command} --src {src} {model}".split()) == 0
            printed.add(capsys.readouterr().out)
        assert len(printed) == 1
    assert main(f"filter --src {src} --mt {mt} --keep 0.2 --out best".split()) == 0
    assert len(lines(tmp_path / "best.de")) == 9
    assert main(f"score --src {src} --mt {mt} --out {own}".split()) == 1
    assert main(f"tune --gold {corpus.qe}/dev --out tuned.json".split()) == 0
    assert json.loads((tmp_path / "tuned.json").read_text())["members"][0]["model"] == "builtin"
    assert (scores("tuned.json", corpus) == scores(slim.path, corpus)).all()
    assert fairseq_qe.load().outputs == fairseq_qe.load(slim.path).outputs
    assert logged(train(corpus.qe, tmp_path / "mine", f"{START} builtin"))["num_updates"] == 1


def test_a_downloaded_backbone_is_read_without_asking_the_hub(slim, encoders, corpus, tmp_path, monkeypatch):
    expected, entry = scores(slim.path, corpus), tmp_path / "models--some--encoder"
    snapshot = shutil.copytree(encoders / "xlm-roberta", entry / "snapshots/abc")
    (entry / "refs").mkdir()
    (entry / "refs/main").write_text("abc")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv(BACKBONE_VARIABLE, "some/encoder")
    with mock.patch.object(backbones, "read_encoder", wraps=backbones.read_encoder) as read:
        assert (scores(slim.path, corpus) == expected).all()
        (snapshot / "model.safetensors").unlink()
        with pytest.raises(InputError, match="did not load from the hub"):
            fairseq_qe.load(slim.path)
    assert [call.args[0] for call in read.call_args_list] == [str(snapshot), "some/encoder"]


def test_hter_rises_only_where_da_is_under_gross_da(corpus, encoders, slim, tmp_path):
    one_window = [[" ".join(line.split()[:2]) for line in side] for side in (corpus.src, corpus.mt)]
    plain = fairseq_qe.load(slim.checkpoint).score(*one_window)
    hter, da = np.array([[e.hter, e.da] for e in plain]).T
    options = f"{on_encoders('qe_cross_encoder', encoders)} --adapter-rank 2 --max-epoch 2"
    train(corpus.qe, tmp_path, f"{options} --gross-da={np.median(da)}")
    found = [e.hter for e in fairseq_qe.load(tmp_path / "checkpoint_last.pt").score(*one_window)]
    np.testing.assert_allclose(logit(found) - logit(hter), 1.2 * (np.median(da) - da).clip(0), atol=1e-3)
