"""How much the streaming commands' memory grows with each line, once their buffers and caches are full.

    python benchmarks/stream_memory.py

A tiny model and short lines of numbers make it quick to run enough lines for a few bytes each to show.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

_MODEL = f"-q --tokenized -m {Path(__file__).resolve().parents[1]}/tests/stored/format1/estimator.pt"
# Each command, and its fewer lines.
_COMMANDS = {
    f"score {_MODEL} --src t.en --mt t.de": 30_000,
    f"filter {_MODEL} --src t.en --mt t.de --keep 0.5": 30_000,
    f"rerank {_MODEL} --src t.en --candidates t.de": 30_000,
    "label --mt t.de --pe t.en --jobs 1": 30_000,
    "nbest -l en-de --tokenized --src t.en --candidates t.de --ref t.de --jobs 1": 30_000,
    "clean -l en-de --any-language --train t": 200_000,
}


def peak(command: str, lines: int) -> int:
    """In bytes, on Linux."""
    with tempfile.TemporaryDirectory() as folder:
        for lang, word in (("en", "dogs"), ("de", "Hunde")):
            with open(f"{folder}/t.{lang}", "w", encoding="utf-8") as file:
                file.writelines(f"{word} {line % 1000} {word} {line // 1000}\n" for line in range(lines))
        words = [sys.executable, "-m", "fairseq_qe", *command.split(), "-o", "out"]
        process = subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise SystemExit(f"{command}: failed")
    return usage.ru_maxrss * 1024


def main() -> None:
    for command, lines in _COMMANDS.items():
        few, many = peak(command, lines), peak(command, 10 * lines)
        sizes = f"{few / 1e6:.0f} MB on {lines:,} lines, {many / 1e6:.0f} on ten times that"
        print(f"{command.split()[0]}: {sizes}; {(many - few) / (9 * lines):.0f} bytes a line", flush=True)


if __name__ == "__main__":
    main()
