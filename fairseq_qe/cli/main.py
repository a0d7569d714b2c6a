"""Entry point: picks the subcommand, and turns a user's mistake into one line."""

import argparse
import io
import logging
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from fairseq_qe import __version__
from fairseq_qe.errors import InputError
from fairseq_qe.io.output import drop_output

# Each has a module of its name with add_arguments(parser) and run(args). Only the chosen one is imported.
# Where run returns a number, that is the exit status.
COMMANDS = {
    "score": "score translations with a QE model",
    "check": "check translators' files, with reasons and a gate for CI",
    "serve": "score, rerank and check over HTTP",
    "report": "turn scores into an HTML page",
    "filter": "keep the best lines of a parallel corpus",
    "rerank": "choose the best of several translations",
    "compare": "rank MT systems by their mean score, or by BLEU and chrF",
    "adapt": "adapt a model to your own post-edits",
    "tune": "fit an ensemble's weights, or a reranking mix",
    "evaluate": "compare scores with gold labels, by WMT's metrics",
    "label": "make HTER and OK/BAD tags from post-edits",
    "teach": "write a model's predictions as soft labels, for another model",
    "nbest": "make a reranker's data from n-best lists",
    "pseudo": "make QE data by putting errors into correct text",
    "export": "write an encoder for Hugging Face, or a QE model as a slim file",
    "clean": "normalise, filter and split raw parallel text",
    "prepare": "turn raw parallel text into fairseq's binaries",
    "translate": "translate raw text with a model trained on those",
    "segment": "cut raw text into words",
    "train-segmenter": "train the Tibetan word segmenter on other text",
    "demo": "train and use a tiny model, and try the built-in one",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="fairseq-qe", description="Judge machine translation without a reference.")
    parser.add_argument("--version", action="version", version=f"fairseq-qe {__version__}")
    parser.set_defaults(mistake_status=1)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, allow_abbrev=False)
        if name in argv[:1]:
            module = import_module(f"fairseq_qe.cli.commands.{name.replace('-', '_')}")
            command.description = module.__doc__
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv or ["--help"])


class _Interrupts:
    """Turns each signal to stop into a ``KeyboardInterrupt``, so that scratch files are removed.

    Attributes:
        received: One has come. A library that is being imported may have turned it into another error.
    """

    def __init__(self) -> None:
        self.received = False
        numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
        # One that is ignored, as under nohup, stays so.
        numbers = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
        self._earlier = {number: signal.signal(number, self._interrupt) for number in numbers}

    def restore(self) -> None:
        for number, handler in self._earlier.items():
            signal.signal(number, handler)

    def _interrupt(self, *_: object) -> NoReturn:
        self.received = True
        raise KeyboardInterrupt


def _drop_unwritable_output() -> None:
    """Python flushes again at exit, and would complain of a closed pipe or a full disk."""
    try:
        sys.stdout.flush()
    except OSError:
        drop_output(sys.stdout)


def main(argv: Sequence[str] | None = None) -> int:
    interrupts = _Interrupts()
    try:
        return _run(parse(sys.argv[1:] if argv is None else argv))
    except BaseException as error:
        if interrupts.received or isinstance(error, KeyboardInterrupt):
            return 130
        raise
    finally:
        interrupts.restore()
        _drop_unwritable_output()


def _run(args: argparse.Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    logging.basicConfig(format="%(message)s", stream=sys.stderr)
    logging.getLogger("fairseq_qe").setLevel(logging.INFO)
    status = 0
    try:
        _lock_bars_within_process()
        status = args.run(args) or 0
        sys.stdout.flush()
    except BrokenPipeError:
        pass
    except (InputError, OSError) as error:
        message = (
            f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        )
        print(f"fairseq-qe {args.command}: error: {message}", file=sys.stderr)
        return int(args.mistake_status)
    return status


def _lock_bars_within_process() -> None:
    """tqdm's own lock starts a helper process, which complains if the command is stopped abruptly."""
    if tqdm := sys.modules.get("tqdm"):  # Only the commands that draw a bar import it.
        tqdm.tqdm.set_lock(threading.RLock())
