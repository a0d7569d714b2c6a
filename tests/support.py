"""Runs fairseq's commands in this process, which saves seconds of imports for each."""

import io
import json
import logging
import sys
from contextlib import redirect_stdout
from importlib import import_module
from unittest import mock

import numpy as np
import pytest
import torch

from fairseq_qe.demo.steps import user_dir
from toy_files import write as write

TINY = (
    "--encoder-layers 2 --decoder-layers 2 --encoder-embed-dim 16 --encoder-ffn-embed-dim 32 "
    "--encoder-attention-heads 2 --decoder-embed-dim 16 --decoder-ffn-embed-dim 32 "
    "--decoder-attention-heads 2"
)
TRAIN = "--num-workers 0 --no-epoch-checkpoints --log-format json --batch-size 32 --lr 3e-3"
QE = "--task quality_estimation --arch qe_predictor_estimator --estimator-dim 12"
ELECTRA = (
    "--task electra_pretraining --arch electra_small --lang de --vocabulary-size 200 --encoder-layers 2 "
    "--generator-layers 1 --encoder-dim 32 --generator-dim 24 --embedding-dim 16"
)
ALBERT = (
    "--task albert_pretraining --arch albert_small --lang bo --max-length 11 --encoder-layers 1 "
    "--encoder-dim 32 --embedding-dim 16 --lr 1e-3"
)
GRU = "--arch attention_gru --embed-dim 12 --hidden-dim 16 --readout-dim 20"
SYSTEMS = ["qe_predictor_estimator", "qe_cross_encoder", "qe_electra", "qe_unqe", "qe_ccnn"]
NEEDS_GPU = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]


def on_gru(arch, predictor, encoders):
    """The options of UNQE or CCNN."""
    bert = f"--mt-encoder {encoders}/bert --optimizer rmsprop" * (arch == "qe_ccnn")
    return (
        f"--task quality_estimation --arch {arch} --langs en-de "
        f"--predictor {predictor} --estimator-dim 8 {bert}"
    )


def on_encoders(arch, folder, langs="en-de"):
    """The options of a QE system on the tiny encoders."""
    names = f"--src-encoder {folder}/electra --mt-encoder {folder}/bert"
    if arch == "qe_cross_encoder":  # With the options that are off by default, since stored models have them.
        names = f"--encoder {folder}/xlm-roberta --mix-layers --score-from-tags --word-priors"
    return f"--task quality_estimation --arch {arch} --langs {langs} {names} --head-lr 1e-2"


class _Lines(logging.Handler):
    def __init__(self):
        super().__init__()
        self.lines = []

    def emit(self, record):
        self.lines.append(record.getMessage())


def fairseq(command, options, cpu=True):
    """What the command printed and logged."""
    module = import_module(f"fairseq_cli.{command}")
    vars(import_module("fairseq.checkpoint_utils").save_checkpoint).pop("best", None)
    import_module("fairseq.logging.metrics").reset()
    argv = [command, *options.split(), "--user-dir", user_dir(), *["--cpu"] * cpu]
    if command == "train":
        argv += ["--distributed-world-size", "1"]
    else:  # A data worker's process can take five seconds to end.
        argv[1:1] = ["--num-workers", "0"]
    log, root = _Lines(), logging.getLogger()
    with (
        mock.patch.object(sys, "argv", argv),
        mock.patch.object(root, "handlers", [log]),
        mock.patch.object(module, "reset_logging", create=True),
        redirect_stdout(io.StringIO()) as out,
    ):
        level = root.level
        root.setLevel(logging.INFO)
        try:
            module.cli_main()
        finally:
            root.setLevel(level)
    return log.lines + out.getvalue().splitlines()


def train(data, save_dir, options, cpu=True):
    return fairseq("train", f"{data} {TRAIN} --save-dir {save_dir} {options}", cpu)


def logged(lines, subset="valid"):
    """The last summary of a subset."""
    rows = [
        json.loads(line) for line in lines if line.startswith('{"epoch"') or line.startswith(f'{{"{subset}')
    ]
    row = [row for row in rows if f"{subset}_loss" in row][-1]
    return {key.removeprefix(f"{subset}_"): float(value) for key, value in row.items()}


def lines(path):
    return path.read_text(encoding="utf-8").splitlines()


def numbers(estimate):
    """Every score and probability of an estimate."""
    return np.concatenate(
        [list(estimate.scores.values()), *(tags.p_bad for tags in estimate.tagged.values())]
    )


def check_stored_scores(model, path):
    """The model must give the numbers and the tags that an earlier release wrote to this file."""
    for row in map(json.loads, lines(path)):
        (estimate,) = model.score([row["src"]], [row["mt"]], row["langs"])
        np.testing.assert_allclose(numbers(estimate), row["numbers"], atol=1e-5)
        assert estimate.mt.tags == row["tags"]


def judge_options(encoders):
    return (
        f"--task quality_estimation --arch qe_judge --langs en-de --encoder {encoders}/bert "
        f"--aligner {encoders}/electra --hint-layer 1 --adapter-rank 2 --head-lr 1e-2 "
        "--other-languages en,de,fr,zh"
    )
