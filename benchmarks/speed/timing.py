"""Running one command. This process imports no torch, since a child's peak memory starts from its own."""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
LOG = Path("last.log")


class Timing(NamedTuple):
    """``peak`` is in bytes, of the largest process. ``tokens`` a second are those of a training's log."""

    seconds: float
    peak: int
    tokens: float | None


def run(command: str, **variables: str) -> Timing:
    """``{root}`` in the command is the repository. What it prints is left in ``LOG``."""
    words = [word.replace("{root}", str(ROOT)) for word in shlex.split(command)]
    # Stock fairseq cannot read its own checkpoints otherwise. Only those made here are read.
    variables |= {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"} if words[0] == "fairseq-generate" else {}
    variables |= {"PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}
    with LOG.open("wb") as log:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=log, stderr=log, env=os.environ | variables)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if process.returncode:
        raise SystemExit(f"{command}\nfailed; see {LOG.resolve()}")
    with LOG.open(encoding="utf-8") as printed:
        updates = [json.loads(line[line.index("{") :]) for line in printed if '"update":' in line]
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Timing(seconds, peak, float(updates[-1]["wps"]) if updates else None)
