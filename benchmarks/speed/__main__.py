"""Time every feature, beside COMET and stock fairseq, and print the tables of docs/speed.md.

    python -m benchmarks.speed FOLDER

Each figure is a whole process, on a GPU where there is one. FOLDER keeps the models and the timings, so the
command resumes. The first run installs COMET there, and trains two translation models.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.speed import cases
from benchmarks.speed.models import install_peer, make_models
from benchmarks.speed.texts import Texts
from benchmarks.speed.timing import Timing, run

_TIMINGS = Path("timings.json")
_ASK_TORCH = """
import torch
from fairseq_qe.network.precision import choose_precision
device, precision = choose_precision("auto", None)
name = torch.cuda.get_device_name() if device.type == "cuda" else torch.backends.cpu.get_cpu_capability()
print(f"{device.type} ({name}), {torch.get_num_threads()} threads, {precision}, torch {torch.__version__}")
"""


class Bench:
    """Cases whose names match ``again`` are timed even if they have been. With it, no others are."""

    def __init__(self, texts: Texts, again: str | None) -> None:
        self.texts, self.again = texts, again
        self.kept = json.loads(_TIMINGS.read_text()) if _TIMINGS.exists() else {}

    def time(self, name: str, command: str, text: str = "", lines: int = 0, runs: int = 1) -> Timing | None:
        key = f"{name} on {lines}"
        if re.search(self.again, name) if self.again else key not in self.kept:
            print(key, file=sys.stderr)
            command = command.replace("{t}", text and self.texts.write(text, lines)).replace(
                "{n}", str(lines)
            )
            self.kept[key] = sorted(self._run(command) for _ in range(runs))[runs // 2]
            _TIMINGS.write_text(json.dumps(self.kept))
        return Timing(*self.kept[key]) if key in self.kept else None

    @staticmethod
    def _run(command: str) -> Timing:
        shutil.rmtree("new", ignore_errors=True)
        return run(command)

    def commands(self, title: str, group: Iterable[cases.Case]) -> None:
        rows, found = [], {}
        for case in group:
            sizes = {case.fewest: case.starts, case.lines: 1, 10 * case.lines: 1}
            timings = [self.time(case.name, case.command, case.text, *size) for size in sizes.items()]
            if not all(timings):
                continue
            one, some, many = found[case.name] = list(filter(None, timings))
            rate = (10 * case.lines - case.fewest) / (many.seconds - one.seconds)
            peer = f"{found[case.peer][-1].seconds / many.seconds:.2f}" if case.peer in found else ""
            seconds = (f"{timing.seconds:.1f}" for timing in (one, some, many))
            peaks = (f"{timing.peak / 1e6:,.0f}" for timing in (some, many))
            rows.append(
                [case.name, f"{case.lines:,}", *seconds, f"{rate:,.{int(rate < 100)}f}", *peaks, peer]
            )
        _print([title, "N", "Start, s", "N, s", "10 N, s", "Lines/s", "N, MB", "10 N, MB", "Speed-up"], rows)

    def trainings(self, group: Iterable[cases.Training]) -> None:
        rows, found = [], {}
        for case in group:
            if (timing := self.time(case.name, case.command)) and timing.tokens:
                found[case.name] = timing.tokens
                peer = f"{timing.tokens / found[case.peer]:.2f}" if case.peer in found else ""
                rows.append([case.name, f"{timing.tokens:,.0f}", f"{timing.peak / 1e6:,.0f}", peer])
        _print(["Training", "Tokens/s", "MB", "Speed-up"], rows)


def _print(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (header, ["---", *["--:"] * (len(header) - 1)], *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("folder", type=Path, help="a new one, or that of an earlier run with the same --lines")
    add("--data", type=Path, default=Path("runs/data"), help="with wmt20-qe and en-zh (default: runs/data)")
    add("--lines", type=int, default=2000, help="sets the inputs' sizes (default: 2000)")
    add("--again", metavar="PATTERN", help="time only the cases whose names match, even if they have been")
    add("--peer-python", default="python3.12", metavar="PYTHON", help="runs COMET (default: %(default)s)")
    add("--builtin-only", action="store_true", help="time only the built-in model, which needs no training")
    args = parser.parse_args()
    texts, n = Texts(args.data.resolve()), args.lines
    if n < 400 or n % 200:
        parser.error("--lines: expected a multiple of 200, from 400")
    if not (texts.qe.is_dir() and texts.captions.is_dir()):
        parser.error(f"{args.data}: lacks the corpora; see preprocess/README.md")
    hardware = subprocess.check_output([sys.executable, "-c", _ASK_TORCH], text=True)
    print(hardware)
    args.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(args.folder)
    install_peer(args.peer_python)
    bench, gpu = Bench(texts, args.again), hardware.startswith("cuda")
    precision = hardware.split(", ")[-2]
    bench.commands("Built-in model", cases.encoder_cases(n, precision))
    if args.builtin_only:
        return
    make_models(texts, [1, n // 100, n // 10, n])
    bench.commands("Predictor-estimator", cases.predictor_cases(n))
    bench.commands("Translation", cases.translation_cases(n, gpu))
    bench.commands("Data", cases.data_cases(n, texts))
    bench.trainings(cases.trainings(texts, gpu, precision))


if __name__ == "__main__":
    main()
