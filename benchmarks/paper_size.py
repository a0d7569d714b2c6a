"""Each model's training speed and memory on a GPU at its paper's size, in fp32, --fp16 and --amp.

    python benchmarks/paper_size.py FOLDER --bin DATA_BIN --text PREFIX --qe QE_FOLDER

DATA_BIN is from ``fairseq-qe prepare``; a copy's dictionaries are filled up to 32,000 symbols. PREFIX is raw
parallel text. Weights are random. All runs are set up together, which takes much memory, and then
each is timed alone. A model's three runs see the same batches.
"""

import argparse
import logging
import multiprocessing
import os
import shutil
import sys
import time
from pathlib import Path
from typing import Any

import torch
from fairseq.trainer import Trainer
from fairseq_cli import train

import fairseq_qe.plugin  # noqa: F401

PRECISIONS = {"fp32": "", "--fp16": "--fp16 --fp16-init-scale 8", "--amp": "--amp --amp-init-scale 8"}
COMMON = (
    "--clip-norm 1 --lr 1e-4 --lr-scheduler inverse_sqrt --warmup-init-lr 1e-7 --warmup-updates 30 "
    "--num-workers 0 --disable-validation --log-format none --distributed-world-size 1"
)
WARM_UP, SYMBOLS = 3, 32_000
# A forked process has the imports already.
PROCESSES = multiprocessing.get_context("fork")


def pretraining(args: argparse.Namespace) -> dict[str, str]:
    predictor = f"{args.folder}/bin --task qe_predictor --max-tokens 4096"
    electra = f". --task electra_pretraining --arch electra_base --batch-size 32 --train-subset {args.text}"
    return {
        "transformer_dlcl": f"{predictor} --arch transformer_dlcl",
        "attention_gru_700": f"{predictor} --arch attention_gru_700 --l2r-only",
        "electra_base": f"{electra} --valid-subset {args.text} --lang {args.langs.split('-')[1]}",
    }


def estimators(args: argparse.Namespace) -> dict[str, str]:
    dlcl, gru, encoder = (f"{args.folder}/{name}/checkpoint_last.pt" for name in pretraining(args))
    options = {
        "qe_predictor_estimator": f"--predictor {dlcl} --estimator-dim 512 --batch-size 32",
        "qe_unqe": f"--predictor {gru} --batch-size 32",
        "qe_ccnn": f"--predictor {gru} --mt-encoder {encoder} --optimizer rmsprop --batch-size 108",
        "qe_electra": f"--src-encoder {encoder} --mt-encoder {encoder} --batch-size 16",
        "qe_cross_encoder": f"--encoder {encoder} --batch-size 16",
    }
    task = f"{args.qe} --task quality_estimation --langs {args.langs}"
    return {arch: f"{task} --arch {arch} {own}" for arch, own in options.items()}


def fairseq_train(options: str) -> None:
    logging.disable(logging.INFO)
    sys.argv = ["fairseq-train", *options.split(), *COMMON.split()]
    train.cli_main()


def measure(title: str, options: str, updates: int, ready: Any, turn: Any, next_turn: Any) -> None:
    """Takes over at the trainer's first step, and prints a row."""
    step, times, losses = Trainer.train_step, list[float](), list[float]()

    def timed_step(trainer: Trainer, samples: Any, *again: Any) -> Any:
        if again:  # --amp repeats a step that overflows.
            return step(trainer, samples, *again)
        if not times:
            ready.set()
            turn.wait()
        log = step(trainer, samples)
        torch.cuda.synchronize()
        times.append(time.perf_counter())
        if log:  # A step that is given up has none.
            losses.append(float(log["loss"]))
        if len(times) == WARM_UP + updates:
            pace, peak = (times[-1] - times[WARM_UP - 1]) / updates, torch.cuda.max_memory_allocated() / 1e9
            print(f"{title:33}{1000 * pace:9.0f}{peak:9.1f}{losses[-1]:11.3f}{len(times) - len(losses):11}")
            raise SystemExit
        return log

    Trainer.train_step = timed_step
    torch.cuda.reset_peak_memory_stats = lambda device=None: None  # The trainer calls it at every step.
    try:
        fairseq_train(f"{options} --no-save")
    finally:
        ready.set()
        turn.wait()
        next_turn.set()


def write_starts(args: argparse.Namespace) -> None:
    """The data with full dictionaries, and the checkpoints that the QE models start from."""
    for path in Path(shutil.copytree(args.bin, f"{args.folder}/bin")).glob("dict.*.txt"):
        known = path.read_bytes()
        path.write_bytes(known + b"".join(b"unused%d 1\n" % i for i in range(known.count(b"\n"), SYMBOLS)))
    save = f"--max-update 1 --no-save-optimizer-state --no-epoch-checkpoints --save-dir {args.folder}"
    runs = [f"{options} {save}/{name}" for name, options in pretraining(args).items()]
    processes = [PROCESSES.Process(target=fairseq_train, args=[options]) for options in runs]
    for process in processes:
        process.start()
    for process in processes:
        process.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", help="a new one, or that of an earlier run")
    for name in ("--bin", "--text", "--qe"):
        parser.add_argument(name, required=True)
    parser.add_argument("--langs", default="en-zh")
    parser.add_argument("--updates", type=int, default=12, help="to time; 0 only fills the folder")
    args = parser.parse_args()
    if not os.path.exists(args.folder):
        write_starts(args)
    if not args.updates:
        return

    runs = {
        f"{name:25}{precision}": f"{options} {flags} --save-dir {args.folder}/{name}{precision}"
        for name, options in (pretraining(args) | estimators(args)).items()
        for precision, flags in PRECISIONS.items()
    }
    ready, turns = ([PROCESSES.Event() for _ in range(count)] for count in (len(runs), len(runs) + 1))
    for i, run in enumerate(runs.items()):
        PROCESSES.Process(target=measure, args=[*run, args.updates, ready[i], *turns[i : i + 2]]).start()
    for event in ready:
        event.wait()
    print(f"{'':33}ms/update  peak GB  last loss    skipped", flush=True)
    turns[0].set()
    turns[-1].wait()


if __name__ == "__main__":
    main()
