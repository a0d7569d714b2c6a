"""The memory that QE training needs for its data: the peak of one update on few lines, and on many.

    python benchmarks/training_memory.py PREFIX LANGS [--lines N] -- OPTIONS OF THE MODEL

PREFIX is a data set, such as one from ``fairseq-qe pseudo``. Its lines are repeated.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice

import fairseq_qe
from fairseq_qe.formats.wmt_layout import data_files
from fairseq_qe.io.lines import read_lines


def measure(prefix: str, lines: int, options: list[str]) -> tuple[float, float]:
    """Peak gigabytes, and seconds."""
    with tempfile.TemporaryDirectory() as folder:
        for kind, path in data_files(prefix).items():
            with open(f"{folder}/train.{kind}", "w", encoding="utf-8") as file:
                file.writelines(f"{line}\n" for line in islice(cycle(read_lines(path)), lines))
        command = [sys.executable, "-m", "fairseq_cli.train", folder, "--task", "quality_estimation"]
        command += ["--user-dir", os.path.dirname(fairseq_qe.__file__), "--save-dir", folder, *options]
        fixed = "--batch-size 16 --lr 1e-5 --max-update 1 --no-save --disable-validation --valid-subset dev"
        for kind, path in data_files(prefix).items():
            os.symlink(os.path.abspath(path), f"{folder}/dev.{kind}{'.gz' * path.endswith('.gz')}")
        start = time.perf_counter()
        quiet = os.environ | {"PYTHONWARNINGS": "ignore"}
        process = subprocess.Popen([*command, *fixed.split()], stdout=subprocess.DEVNULL, env=quiet)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit("fairseq-train failed")
        return usage.ru_maxrss / 1e6, time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("prefix")
    parser.add_argument("langs")
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("options", nargs="+")
    args = parser.parse_args()
    for lines in (1000, args.lines):
        peak, seconds = measure(args.prefix, lines, ["--langs", args.langs, *args.options])
        print(f"{lines:>12,} lines  {peak:5.2f} GB  {seconds:5.0f} s", flush=True)


if __name__ == "__main__":
    main()
