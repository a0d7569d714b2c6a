"""Checkpoints of each released format keep working. Never regenerate the files; add a folder instead."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import fairseq_qe
from fairseq_qe.checkpoints.fairseq_files import FORMAT_VERSION
from support import ELECTRA, QE, check_stored_scores, lines, numbers, train

FOLDERS = [Path(__file__).parents[1] / f"stored/format{n}" for n in range(1, FORMAT_VERSION + 1)]
EXPECTED = {
    "estimator": "expected.jsonl",
    "cross_encoder": "cross_encoder.jsonl",
    "qe_electra": "qe_electra.jsonl",
    "qe_unqe": "qe_unqe.jsonl",
    "qe_ccnn": "qe_ccnn.jsonl",
    "ensemble": "ensemble.jsonl",
}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_model_gives_its_stored_scores(folder, name, tmp_path):
    rows = list(map(json.loads, lines(folder / EXPECTED[name])))
    path = folder / f"{name}.{'json' if name == 'ensemble' else 'pt'}"
    if not path.exists():  # A model with word priors is a megabyte of one number, so it is kept compressed.
        path = tmp_path / path.name
        path.write_bytes(gzip.decompress((folder / f"{name}.pt.gz").read_bytes()))
    model = fairseq_qe.load(path, device="cpu")
    estimates = model.score([row["src"] for row in rows], [row["mt"] for row in rows])
    for estimate, row in zip(estimates, rows, strict=True):
        np.testing.assert_allclose(numbers(estimate), row["numbers"], atol=1e-4)
        assert estimate.mt.tags == row["tags"]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_stored_slim_file_gives_its_stored_scores(folder, tmp_path, monkeypatch):
    path = tmp_path / "model.safetensors"
    path.write_bytes(gzip.decompress((folder / "slim/model.safetensors.gz").read_bytes()))
    monkeypatch.chdir(folder / "slim")  # It names its backbone from there.
    check_stored_scores(fairseq_qe.load(path, device="cpu"), folder / "slim/expected.jsonl")


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
@pytest.mark.parametrize(
    ("option", "name"), [("--predictor", "predictor"), ("--finetune-from-model", "estimator")]
)
def test_training_goes_on_from_a_stored_checkpoint(corpus, tmp_path, folder, option, name):
    train(corpus.qe, tmp_path, f"{QE} --langs en-de {option} {folder}/{name}.pt --max-update 1")
    assert len(fairseq_qe.load(tmp_path / "checkpoint_last.pt").outputs) == 5


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_stored_electra_trains_on_and_is_an_encoder(corpus, tmp_path, folder):
    path = folder / "electra.pt"
    train(
        corpus.folder / "parallel",
        tmp_path / "more",
        f"{ELECTRA} --finetune-from-model {path} --max-update 1",
    )
    options = f"--task quality_estimation --arch qe_cross_encoder --langs en-de --encoder {path}"
    train(corpus.qe, tmp_path, f"{options} --max-update 1")
    assert len(fairseq_qe.load(tmp_path / "checkpoint_last.pt").outputs) == 5


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_stored_mix_keeps_its_meaning(folder):
    model = fairseq_qe.load(folder / "ensemble.json")
    (ranking,) = model.rerank(["two dogs"], [["zwei Hunde"]], model_scores=[[-2]])
    expected = -ranking.qe_scores[0] - 2 * 0.012114 + np.log(10) * 0.047977
    assert ranking.scores == pytest.approx([expected])
