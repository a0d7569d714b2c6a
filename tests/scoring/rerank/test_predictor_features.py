"""The reranking features l2r, r2l and reverse."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from fairseq.data.data_utils import load_indexed_dataset

import fairseq_qe
from fairseq_qe import InputError
from fairseq_qe.formats.estimate import WordPair
from fairseq_qe.scoring.loading import load_predictor
from support import GRU, TINY, lines, logged, train

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def back(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("back")
    options = f"--task qe_predictor -s de -t en {GRU} --l2r-only --dropout 0 --lr 2e-2 --max-epoch 4"
    train(corpus.bin, folder, options)
    return folder / "checkpoint_last.pt"


@pytest.fixture
def files(corpus, trained, gru, back, cli, tmp_path):
    """Options that name two systems, of which the second is right, and two predictors."""
    for name, path in {"qe.pt": trained.path, "forward.pt": gru, "back.pt": back}.items():
        shutil.copy(path, tmp_path / name)
    candidates = f"--src {corpus.qe}/dev.src --candidates {corpus.qe}/dev.mt {corpus.qe}/dev.pe"
    return SimpleNamespace(candidates=candidates, tune=f"tune -m qe.pt {candidates} --ref {corpus.qe}/dev.pe")


def words(source, translation):
    return WordPair(source.split(), translation.split())


@pytest.mark.slow
def test_the_log_probs_are_those_that_training_validates_by(corpus, tmp_path):
    log = train(
        corpus.bin, tmp_path, f"--task qe_predictor --arch transformer_dlcl_small {TINY} --max-epoch 1"
    )
    sides = [lines(corpus.folder / f"parallel/valid.{lang}") for lang in ("en", "de")]
    found = load_predictor(tmp_path / "checkpoint_last.pt", CPU).log_probs(list(map(words, *sides)))
    lengths = list(map(len, load_indexed_dataset(f"{corpus.bin}/valid.en-de.de")))
    bits = -np.average(found, axis=0, weights=lengths) / np.log(2)
    assert bits.tolist() == pytest.approx(
        [logged(log)[f"{name}_nll_loss"] for name in ("l2r", "r2l")], abs=2e-3
    )


def test_a_lines_log_probs_do_not_depend_on_its_batch(corpus, predictor):
    model = load_predictor(predictor, CPU)
    pairs = [words(corpus.src[i // 3], mt) for i, mt in enumerate(corpus.mt[:9])]
    pairs += [words("", "Hunde"), words("dogs", ""), words("dogs " * 2000, "Hunde " * 2000)]
    together = model.log_probs(pairs)
    assert all(len(row) == 2 and max(row) < 0 for row in together)
    assert together == [pytest.approx(model.log_probs([pair])[0], abs=1e-4) for pair in pairs]


def test_the_tuned_mix_carries_its_predictors_and_they_find_the_right_lines(
    files, cli, corpus, tmp_path, caplog
):
    predictors = "--predictor forward.pt --reverse-predictor back.pt"
    tuned = cli(f"{files.tune} {predictors} --features l2r reverse -o mix.json")
    assert tuned.status == 0, tuned.err
    assert "l2r: weight " in caplog.text and "reverse: weight " in caplog.text
    stored = json.loads((tmp_path / "mix.json").read_text())
    assert {role: entry["model"] for role, entry in stored["predictors"].items()} == {
        "forward": "forward.pt",
        "reverse": "back.pt",
    }
    assert stored["mix"]["quality"] == 0

    chosen, right = (
        cli(f"rerank -m mix.json {files.candidates} --qe-out ranks").lines,
        lines(corpus.qe / "dev.pe"),
    )
    assert sum(map(str.__eq__, chosen, right)) > sum(map(str.__eq__, corpus.mt, right)) + 10
    rankings = fairseq_qe.load("mix.json").rerank(corpus.src, zip(corpus.mt, right, strict=True))
    assert [ranking.best for ranking in rankings] == chosen
    first = json.loads(lines(tmp_path / "ranks")[0])["candidates"][0]
    [[expected]] = load_predictor("back.pt", CPU).log_probs([words(first["text"], corpus.src[0])])
    assert first["reverse"] == pytest.approx(expected, abs=1e-4)

    assert "back.pt" in cli(f"rerank -m mix.json {files.candidates} -o back.pt").err
    shutil.copy("forward.pt", "back.pt")
    with pytest.raises(InputError, match=r"back\.pt has changed"):
        fairseq_qe.load("mix.json")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--features l2r", "l2r needs --predictor"),
        ("--predictor back.pt", "translates de-en, and not en-de"),
        ("--reverse-predictor forward.pt", "translates en-de, and not de-en"),
        ("--predictor qe.pt", "qe.pt: not a predictor"),
        ("--predictor none.pt", "none.pt: No such file"),
    ],
)
def test_a_wrong_predictor_is_refused(files, cli, tmp_path, options, message):
    result = cli(f"{files.tune} {options} -o mix.json")
    assert result.status and message in result.err
    assert not (tmp_path / "mix.json").exists()
