"""The report's steps. Each runs in the report's folder, and returns plain data."""

import json
import shlex
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.speed.timing import LOG, ROOT, run
from fairseq_qe.io.workers import usable_cores

UNFINISHED = object()
PRECISIONS = {"fp32": "", "fp16": "--fp16 --fp16-init-scale 8"}
_STEP_SECONDS = 470
_TIMED_OUT = 124  # The exit status of timeout(1).
_PLUGIN = "--user-dir {root}/fairseq_qe"
_TRAIN = f"fairseq-train {_PLUGIN} --lr 1e-5 --clip-norm 1 --disable-validation --distributed-world-size 1"
_JUDGE = "judge/checkpoint_last.pt"
_ASK_TORCH = """
import json, torch
has_gpu = torch.cuda.is_available()
device = torch.cuda.get_device_name() if has_gpu else "CPU"
print(json.dumps({"has_gpu": has_gpu, "device": device, "torch": torch.__version__}))
"""


class Size(NamedTuple):
    """How large each step is.

    Attributes:
        recipe: The size of the Tibetan-Chinese recipe.
        encoder: The options that shape the judge's encoder.
        lines: How many are scored.
        batches: The tokens in the batches that DLCL is timed at.
    """

    recipe: str
    encoder: str
    lines: int
    dlcl: str
    batches: tuple[int, ...]


FULL = Size("medium", "--arch electra_base", 50_000, "transformer_dlcl", (4096, 8192, 16384, 32768))
TOY = Size(
    "toy", "--arch electra_small --encoder-layers 2 --encoder-dim 32", 100, "transformer_dlcl_small", (64,)
)


def describe_machine() -> dict[str, Any]:
    return dict(json.loads(subprocess.check_output([sys.executable, "-c", _ASK_TORCH])))


def all_steps(size: Size, data: Path) -> dict[str, Callable[[], object]]:
    """The steps in order, by name. One that returns ``UNFINISHED`` must be called again."""
    steps: dict[str, Callable[[], object]] = {} if size is TOY else {"tests": _run_cuda_tests}
    steps |= {
        "translation": partial(_train_translation, size, data),
        "judge": partial(_make_judge, size),
        "scoring": partial(_time_scoring, size),
        "hook": _time_hook,
    }
    for tokens in size.batches:
        steps[f"dlcl {tokens}"] = partial(_time_dlcl, size, tokens)
    return steps


def _run_for_one_step(command: list[str], log: str, folder: Path | None = None) -> int:
    """Run a command until it ends or the step does, and return its exit status."""
    with open(log, "wb") as printed:
        limited = ["timeout", str(_STEP_SECONDS), *command]
        return subprocess.run(limited, stdout=printed, stderr=printed, cwd=folder).returncode


def _run_cuda_tests() -> str:
    """Return pytest's summary. The tests that failed are named in tests.log."""
    command = [sys.executable, "-m", "pytest", "-q", "-m", "cuda", "-n", "4"]
    if _run_for_one_step(command, "tests.log", ROOT) == _TIMED_OUT:
        return f"not finished in {_STEP_SECONDS} seconds"
    return Path("tests.log").read_text(encoding="utf-8").splitlines()[-1]


def _train_translation(size: Size, data: Path) -> object:
    """Go on with the recipe. When it ends, return its table of BLEU and chrF."""
    command = [
        str(ROOT / "examples/tibetan_chinese/run.sh"),
        size.recipe,
        "--chinese",
        "jieba",
        "--out",
        "nmt",
    ]
    command += ["--arms", "baseline embeddings", *([] if size is TOY else ["--data", str(data)])]
    before = _last_change(Path("nmt"))
    status = _run_for_one_step(command, "translation.log")
    if status == _TIMED_OUT and _last_change(Path("nmt")) > before:
        return UNFINISHED
    if status:
        cause = f"saved nothing in {_STEP_SECONDS} seconds" if status == _TIMED_OUT else "failed"
        raise SystemExit(f"{shlex.join(command)}\n{cause}; see {Path('translation.log').resolve()}")
    run("fairseq-qe compare -l bo-zh --mt nmt/baseline/dev.zh nmt/embeddings/dev.zh --ref nmt/clean/valid.zh")
    return LOG.read_text(encoding="utf-8")


def _last_change(folder: Path) -> float:
    return max((path.stat().st_mtime for path in folder.rglob("*") if path.is_file()), default=0.0)


def _make_judge(size: Size) -> str:
    """A judge's speed does not depend on its weights, so this one and its encoder get one update each."""
    pairs = _parallel_text()
    _write("both/train.bo", [text for pair in pairs[:20_000] for text in pair])
    _write("both/valid.bo", list(pairs[0]))
    for suffix, column in zip(("src", "mt"), zip(*pairs[:8], strict=True), strict=True):
        _write(f"rated/train.{suffix}", list(column))
    _write("rated/train.errors", ["[]"] * 8)
    _write("rated/train.mqm", ["0", "1"] * 4)
    once = f"{_TRAIN} --batch-size 2 --max-update 1 --num-workers 0 --no-epoch-checkpoints"
    run(f"{once} both --task electra_pretraining --lang bo {size.encoder} --save-dir encoder")
    run(
        f"{once} rated --task quality_estimation --arch qe_judge --langs bo-zh --no-guards --hint-layer 1 "
        "--encoder encoder/checkpoint_last.pt --read-apart --save-dir judge"
    )
    return _JUDGE


def _time_scoring(size: Size) -> dict[str, float]:
    """Return the seconds for one line, and for many lines with several options."""
    pairs = list(islice(cycle(_parallel_text()), size.lines))
    for name, own in {"one": pairs[:1], "many": pairs}.items():
        _write(f"{name}.bo", [source for source, _ in own])
        _write(f"{name}.zh", [translation for _, translation in own])

    def seconds(name: str, options: str = "") -> float:
        files = f"--src {name}.bo --mt {name}.zh --out scores.jsonl"
        return run(f"fairseq-qe score -m {_JUDGE} -l bo-zh --no-guards {files} {options}").seconds

    seconds("one")  # The first run reads the libraries from the disk.
    return {
        "lines": size.lines,
        "one": seconds("one"),
        "all": seconds("many"),
        "quality": seconds("many", "--outputs quality"),
        "jobs": seconds("many", f"--jobs {min(usable_cores(), 8)}"),
    }


def _time_hook() -> dict[str, float]:
    generate = (
        f"fairseq-generate nmt/data-bin {_PLUGIN} --path nmt/baseline/checkpoint_last.pt --gen-subset valid "
        "--beam 10 --max-len-a 2 --max-len-b 10 --post-process subword_nmt"
    )
    hook = f"--task translation_qe_rerank --qe-model {_JUDGE} --qe-no-guards"
    return {"plain": run(generate).seconds, "reranked": run(f"{generate} {hook}").seconds}


def _time_dlcl(size: Size, tokens: int) -> dict[str, float | None]:
    """Return the tokens a second in each precision, or ``None`` where the batch does not fit."""
    updates = 4 if size is TOY else 30
    command = (
        f"{_TRAIN} nmt/data-bin --task qe_predictor --arch {size.dlcl} --max-tokens {tokens} "
        f"--max-update {updates} --log-interval {updates // 2} --log-format json --no-save"
    )
    if size is TOY:  # A CPU runs fairseq's fp16 trainer only in this way.
        command += " --cpu --fp16-no-flatten-grads"
    rates: dict[str, float | None] = {}
    for precision, options in PRECISIONS.items():
        try:
            rates[precision] = run(f"{command} {options}").tokens
        except SystemExit:
            if not _ran_out_of_memory():
                raise
        if _ran_out_of_memory():  # fairseq skips such a batch and goes on, which spoils the rate.
            rates[precision] = None
    return rates


def _ran_out_of_memory() -> bool:
    return b"out of memory" in LOG.read_bytes()


def _parallel_text() -> list[tuple[str, str]]:
    sources, translations = (
        Path(f"nmt/clean/train.{language}").read_text(encoding="utf-8").split("\n")[:-1]
        for language in ("bo", "zh")
    )
    return list(zip(sources, translations, strict=True))


def _write(name: str, lines: list[str]) -> None:
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
