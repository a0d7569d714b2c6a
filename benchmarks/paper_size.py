"""Each model's training speed and memory on a GPU at its paper's size, in fp32, --fp16 and --amp.

    python benchmarks/paper_size.py FOLDER --bin DATA_BIN --text PREFIX --qe QE_FOLDER

DATA_BIN is from ``fairseq-qe prepare``, and PREFIX is raw parallel text. Weights are random. All runs are
set up together, which takes about 100 GB of memory, and then each is timed alone on the same batches.
"""

import argparse
import logging
import multiprocessing
import os
import sys
import time
from typing import Any

import torch
from fairseq.trainer import Trainer
from fairseq_cli import train

import fairseq_qe.plugin

PRECISIONS = {"fp32": "", "--fp16": "--fp16 --fp16-init-scale 8", "--amp": "--amp --amp-init-scale 8"}
COMMON = (
    "--clip-norm 1 --lr 1e-4 --lr-scheduler inverse_sqrt --warmup-init-lr 1e-7 --warmup-updates 30 "
    "--num-workers 0 --disable-validation --log-format none --distributed-world-size 1"
)
WARM_UP = 5


def pretraining(args: argparse.Namespace) -> dict[str, str]:
    predictor = f"{args.bin} --task qe_predictor --max-tokens 4096"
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


def measure(options: str, updates: int, ready: Any, alone: Any, results: Any) -> None:
    """Takes over at the trainer's first step."""
    step, times, losses = Trainer.train_step, list[float](), list[float]()

    def timed_step(trainer: Trainer, samples: Any) -> Any:
        if not times:
            ready.wait()
            alone.acquire()
        log = step(trainer, samples)
        torch.cuda.synchronize()
        times.append(time.perf_counter())
        if log:  # A step that overflows has none.
            losses.append(float(log["loss"]))
        if len(times) == WARM_UP + updates:
            milliseconds = 1000 * (times[-1] - times[WARM_UP - 1]) / updates
            results.put(
                (
                    options,
                    milliseconds,
                    torch.cuda.max_memory_allocated() / 1e9,
                    losses[-1],
                    len(times) - len(losses),
                )
            )
            alone.release()
            os._exit(0)
        return log

    Trainer.train_step = timed_step
    try:
        fairseq_train(f"{options} --no-save")
    except BaseException:
        if times:
            alone.release()
        else:
            ready.wait()
        raise


def run_all(processes: list[Any]) -> None:
    for process in processes:
        process.start()
    for process in processes:
        process.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", help="for the checkpoints that the QE models start from")
    for name in ("--bin", "--text", "--qe"):
        parser.add_argument(name, required=True)
    parser.add_argument("--langs", default="en-zh")
    parser.add_argument("--updates", type=int, default=20, help="to time; 0 only writes the checkpoints")
    args, context = parser.parse_args(), multiprocessing.get_context("fork")
    save = f"--max-update 1 --no-save-optimizer-state --no-epoch-checkpoints --save-dir {args.folder}"
    missing = {
        name: own
        for name, own in pretraining(args).items()
        if not os.path.exists(f"{args.folder}/{name}/checkpoint_last.pt")
    }
    run_all(
        [
            context.Process(target=fairseq_train, args=[f"{own} {save}/{name}"])
            for name, own in missing.items()
        ]
    )
    if not args.updates:
        return

    models = pretraining(args) | estimators(args)
    runs = {
        f"{own} {flags} --save-dir {args.folder}": (name, precision)
        for name, own in models.items()
        for precision, flags in PRECISIONS.items()
    }
    shared = context.Barrier(len(runs)), context.Lock(), context.SimpleQueue()
    run_all([context.Process(target=measure, args=[options, args.updates, *shared]) for options in runs])
    found = {
        options: figures
        for options, *figures in iter(lambda: None if shared[2].empty() else shared[2].get(), None)
    }
    print(f"fairseq_qe {fairseq_qe.__version__}, torch {torch.__version__}, {torch.cuda.get_device_name()}")
    print(f"{'':33}ms/update  peak GB  last loss  overflows")
    for options, (name, precision) in runs.items():
        figures = "{:9.0f}{:9.1f}{:11.3f}{:11}".format(*found[options]) if options in found else "failed"
        print(f"{name:25}{precision:8}{figures}")


if __name__ == "__main__":
    main()
