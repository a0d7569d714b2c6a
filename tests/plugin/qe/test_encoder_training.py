"""qe_cross_encoder and qe_electra, through fairseq-train."""

import os
import shutil
import subprocess
import sys
from random import Random

import numpy as np
import pytest

import fairseq_qe
from fairseq_qe import InputError
from fairseq_qe.checkpoints.fairseq_files import read_checkpoint
from fairseq_qe.checkpoints.hub_files import read_model
from fairseq_qe.formats.wmt_layout import format_tags
from support import fairseq, lines, logged, on_encoders, train, write

TASK = "--task quality_estimation --langs en-de"
OFFLINE = """
import socket, sys
socket.socket.connect = socket.getaddrinfo = None
from fairseq_qe.cli.main import main
sys.exit(main(sys.argv[1:]))
"""


def moved(save_dir, encoder, part="encoder"):
    """How far training has moved each pretrained weight."""
    weights = read_checkpoint(save_dir / "checkpoint_last.pt")["model"]
    start = read_model(str(encoder)).state_dict()
    return {
        name: float((weights[f"extractor.{part}.model.{name}"] - x).abs().max()) for name, x in start.items()
    }


def test_checkpoints_score_without_a_network_or_a_cache(checkpoints, corpus, tmp_path):
    models = [checkpoints["qe_cross_encoder"], checkpoints["qe_electra"]]
    env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    files = ["--src", corpus.qe / "dev.src", "--mt", corpus.qe / "dev.mt"]
    command = [sys.executable, "-c", OFFLINE, "score", "--model", *models, *files]
    result = subprocess.run(command, env=env | {"HF_HOME": str(tmp_path)}, capture_output=True, text=True)
    assert (result.returncode, result.stderr, len(result.stdout.splitlines())) == (0, "", len(corpus.src))


def test_the_cross_encoder_learns_what_its_tokeniser_cannot_see(corpus, encoders, tmp_path):
    """Each comma is wrong unless it is full-width, and the tokeniser reads the two alike."""
    random = Random(1)
    mt = [random.choices(["狗", "车", ",", "，"], k=random.randint(3, 9)) for _ in corpus.src]
    gold = [words.count(",") / len(words) for words in mt]
    for split in ("train", "dev"):
        write(tmp_path / f"{split}.src", corpus.src)
        write(tmp_path / f"{split}.mt", map(" ".join, mt))
        write(tmp_path / f"{split}.tags", [format_tags([word == "," for word in words]) for words in mt])
        write(tmp_path / f"{split}.hter", gold)
    log = train(
        tmp_path,
        tmp_path,
        f"{on_encoders('qe_cross_encoder', encoders, 'en-zh')} --batch-size 8 --max-epoch 24 --head-lr 5e-2",
    )
    assert logged(log)["mcc"] > 0.95
    path = tmp_path / "checkpoint_last.pt"
    scores = [e.hter for e in fairseq_qe.load(path).score(corpus.src, map(" ".join, mt), tokenized=True)]
    found = logged(
        fairseq(
            "validate", f"{tmp_path} --task quality_estimation --path {path} --log-format json --batch-size 7"
        )
    )
    assert 0.9 < found["pearson"] == pytest.approx(np.corrcoef(scores, gold)[0, 1], abs=1e-3)


@pytest.mark.parametrize(("src", "mt"), [("albert", "roberta"), ("gpt2", "gpt2"), ("deberta-v2", "electra")])
def test_any_two_families_are_fine_tuned(corpus, encoders, tmp_path, src, mt):
    names = f"--src-encoder {encoders / src} --mt-encoder {encoders / mt}"
    train(corpus.qe, tmp_path, f"{TASK} --arch qe_electra {names} --outputs hter --max-update 3")
    assert all(
        max(moved(tmp_path, encoders / name, part).values()) > 0 for part, name in (("src", src), ("mt", mt))
    )
    (estimate,) = fairseq_qe.load(tmp_path / "checkpoint_last.pt").score(corpus.src[:1], corpus.mt[:1])
    assert list(estimate.outputs) == ["hter"]


def test_frozen_encoders_stay_as_they_are(corpus, encoders, tmp_path):
    train(corpus.qe, tmp_path, f"{on_encoders('qe_electra', encoders)} --freeze-encoder --max-update 3")
    assert set(moved(tmp_path, encoders / "bert", "mt").values()) == {0}


def test_lower_layers_take_smaller_steps_or_none(corpus, encoders, tmp_path):
    """The heads start at zero, so the encoder first moves at the second update, by about its rate."""
    options = f"{on_encoders('qe_cross_encoder', encoders)} --max-update 2"
    names = [f"encoder.layer.{layer}.output.dense.weight" for layer in (0, 1)]
    train(corpus.qe, tmp_path / "decay", f"{options} --layer-lr-decay 0.25")
    steps = moved(tmp_path / "decay", encoders / "xlm-roberta")
    assert steps[names[0]] == pytest.approx(steps[names[1]] / 4, rel=0.01)
    assert steps["embeddings.word_embeddings.weight"] == 0
    train(corpus.qe, tmp_path / "frozen", f"{options} --freeze-layers 1")
    steps = moved(tmp_path / "frozen", encoders / "xlm-roberta")
    assert steps[names[0]] == steps["embeddings.LayerNorm.weight"] == 0 < steps[names[1]]


def test_resuming_with_other_parts_frozen_names_the_remedy(corpus, encoders, tmp_path):
    options = f"{on_encoders('qe_cross_encoder', encoders)} --max-update 1"
    train(corpus.qe, tmp_path, options)
    with pytest.raises(InputError, match="add --reset-optimizer"):
        train(corpus.qe, tmp_path, f"{options} --freeze-layers 1")


def test_several_pairs_train_together_without_each_others_test_sources(corpus, encoders, tmp_path):
    sources = lines(corpus.qe / "train.src")
    for pair in ("en-de", "en-nl"):
        shutil.copytree(corpus.qe, tmp_path / pair)
        write(tmp_path / pair / "dev.src", [f"{pair} {line}" for line in corpus.src])
        (tmp_path / pair / "dev.source_tags").unlink()
    (tmp_path / "en-nl/train.da").unlink()
    write(tmp_path / "en-nl/test20.src", [sources[0].upper()])
    log = train(
        tmp_path,
        tmp_path / "model",
        f"{on_encoders('qe_cross_encoder', encoders, 'en-de,en-nl')} --no-guards --max-update 2",
    )
    assert f"train: {2 * len(sources) - sources.count(sources[0])} lines" in log
    model = fairseq_qe.load(tmp_path / "model/checkpoint_last.pt")
    assert model.score(corpus.src[:1], corpus.mt[:1], "en-nl")[0].da != 0
    with pytest.raises(InputError, match="name the language pair"):
        model.score(corpus.src, corpus.mt)


def test_fine_tuning_on_two_sets_at_once_needs_no_encoder_files(corpus, checkpoints, tmp_path):
    for kind in ("src", "mt", "hter"):
        write(tmp_path / f"more.{kind}", lines(corpus.qe / f"dev.{kind}"))
    options = f"{TASK} --arch qe_cross_encoder --finetune-from-model {checkpoints['qe_cross_encoder']}"
    log = train(
        corpus.qe,
        tmp_path,
        f"{options} --train-subset train,{tmp_path}/more --outputs hter,mt --max-update 2",
    )
    assert f"train,{tmp_path}/more: 205 lines" in log
    assert fairseq_qe.load(tmp_path / "checkpoint_last.pt").outputs == ["hter", "mt"]


def test_features_are_the_encoders_states(checkpoints):
    model = fairseq_qe.load(checkpoints["qe_electra"])
    assert model.features(["two dogs"], ["zwei Hunde ."])[0].shape == (3, 16)
    assert model.feature_columns == {"encoder": slice(0, 16)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--arch qe_electra", "needs --src-encoder and --mt-encoder"),
        ("--arch qe_cross_encoder --encoder {}/bert --freeze-layers 3", "has 2 layers"),
        ("--arch qe_cross_encoder --encoder {}/bert --layer-lr-decay 0", "above 0"),
        ("--arch qe_cross_encoder --encoder {}/bert --optimizer adam", "needs --optimizer qe_adam"),
    ],
)
def test_mistakes_are_named(corpus, encoders, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        train(corpus.qe, tmp_path, f"{TASK} {options.format(encoders)} --max-update 1")


def test_a_given_loss_weight_replaces_the_models_own(corpus, encoders, tmp_path):
    options = f"{on_encoders('qe_cross_encoder', encoders)} --outputs gaps --max-update 1 --no-save"
    own, given = (logged(train(corpus.qe, tmp_path, f"{options} {more}")) for more in ("", "--gaps-weight 1"))
    assert given["loss"] == pytest.approx(4 * own["loss"], rel=0.01)
