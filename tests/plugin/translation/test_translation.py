"""Stock fairseq commands with our translation models and predictors."""

import math
import subprocess
import sys

import pytest

from fairseq_qe.checkpoints.fairseq_files import read_checkpoint
from fairseq_qe.demo.steps import user_dir
from fairseq_qe.errors import InputError
from support import TINY, fairseq, logged, train


@pytest.fixture(scope="module")
def translator(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("translator")
    log = train(corpus.bin, folder, f"--arch transformer_dlcl {TINY} --optimizer adam --max-epoch 1")
    return folder / "checkpoint_last.pt", logged(log)


def test_validate_repeats_the_loss_of_training(corpus, translator):
    path, at_training = translator
    log = fairseq(
        "validate", f"{corpus.bin} --task translation --path {path} --log-format json --batch-size 16"
    )
    assert logged(log)["loss"] == pytest.approx(at_training["loss"], abs=2e-3)


def test_generate_gives_hypotheses_and_alignments(corpus, translator):
    options = f"{corpus.bin} --path {translator[0]} --gen-subset valid --max-len-b 6 --print-alignment"
    kinds = [line[:2] for line in fairseq("generate", options)]
    assert kinds.count("H-") == kinds.count("A-") == len(corpus.src)


@pytest.mark.slow
def test_interactive_in_a_new_process_from_another_folder(corpus, translator, tmp_path):
    options = f"{corpus.bin} --path {translator[0]} --cpu --max-len-b 6 --bpe subword_nmt"
    options += f" --bpe-codes {corpus.bin}/subwords.en.codes --user-dir {user_dir()}"
    command = [sys.executable, "-m", "fairseq_cli.interactive", *options.split()]
    result = subprocess.run(command, input="two dogs .\n", capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "\nD-0\t" in result.stdout


def test_one_run_trains_both_predictors(corpus, tmp_path):
    train(corpus.bin, tmp_path, f"--task qe_predictor --arch transformer_dlcl_small {TINY} --max-epoch 6")
    predictor = tmp_path / "checkpoint_last.pt"
    options = f"{corpus.bin} --task qe_predictor --path {predictor} --log-format json --batch-size 16"
    losses = logged(fairseq("validate", options))
    uniform = math.log2(len(read_checkpoint(predictor)["model"]["decoder.embed_tokens.weight"]))
    assert losses["l2r_nll_loss"] != losses["r2l_nll_loss"]
    assert max(losses["l2r_nll_loss"], losses["r2l_nll_loss"]) < uniform - 0.5


@pytest.mark.parametrize(
    ("option", "parts"),
    [
        ("", {"encoder", "decoder", "r2l_encoder", "r2l_decoder"}),
        ("--share-encoder", {"encoder", "decoder", "r2l_decoder"}),
        ("--l2r-only", {"encoder", "decoder"}),
    ],
)
def test_predictor_layouts(corpus, tmp_path, option, parts):
    train(corpus.bin, tmp_path, f"--task qe_predictor --arch transformer_dlcl {TINY} {option} --max-update 1")
    assert {name.split(".")[0] for name in read_checkpoint(tmp_path / "checkpoint_last.pt")["model"]} == parts


def test_another_loss_is_refused(corpus, tmp_path):
    options = f"--task qe_predictor --arch transformer_dlcl {TINY} --criterion cross_entropy"
    with pytest.raises(InputError, match="leave out --criterion"):
        train(corpus.bin, tmp_path, options)
