"""The lines a second of ``score`` with a network so small that all the time goes to the work around it.

    python benchmarks/host_speed.py runs/host runs/data/wmt20-qe/en-zh [--old FOLDER]

Both models have XLM-R's tokeniser, and one random layer of width 32.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from fairseq_qe.checkpoints.hub_cache import locate
from fairseq_qe.io.lines import read_lines
from fairseq_qe.io.workers import usable_cores
from fairseq_qe.text.spacing import running_text

_PLUGIN = Path(__file__).resolve().parents[1] / "fairseq_qe"
_TRAIN = (
    "--task quality_estimation --langs en-zh --encoder ./encoder --max-update 1 --batch-size 4 --lr 1e-5 "
    "--cpu --disable-validation --num-workers 0 --no-epoch-checkpoints --no-save-optimizer-state"
)
_MODELS = {
    "cross": "--arch qe_cross_encoder",
    "judge": "--arch qe_judge --hint-layer 0 --train-subset train,rated",
}
_TRAINING_LINES = 20
# The text is read so many times, each time with other pairs, so that starting up matters less.
_PASSES = 3


def write(name: str, lines: list[str]) -> None:
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def make_models(qe: Path) -> None:
    import transformers

    place = locate("FacebookAI/xlm-roberta-base").place
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.AutoConfig.from_pretrained(place, **sizes)
    transformers.AutoModel.from_config(config).save_pretrained("encoder")
    transformers.AutoTokenizer.from_pretrained(place).save_pretrained("encoder")
    for suffix in ("src", "mt", "hter", "tags", "source_tags"):
        write(f"train.{suffix}", list(read_lines(qe / f"train.{suffix}"))[:_TRAINING_LINES])
    for suffix, line in {"src": "Good morning.", "mt": "早上好。", "errors": "[]", "mqm": "0"}.items():
        write(f"rated.{suffix}", [line])
    for name, options in _MODELS.items():
        command = [
            sys.executable,
            "-m",
            "fairseq_cli.train",
            ".",
            "--user-dir",
            str(_PLUGIN),
            "--save-dir",
            name,
        ]
        subprocess.run([*command, *_TRAIN.split(), *options.split()], check=True, stdout=subprocess.DEVNULL)


def write_texts(qe: Path) -> int:
    """Write the training set as raw text, and its first line alone. Return the number of lines."""
    for suffix, segmenter, language in (("src", "moses", "en"), ("mt", "jieba", "zh")):
        lines = [
            running_text(line.split(), segmenter, language) for line in read_lines(qe / f"train.{suffix}")
        ]
        shift = suffix == "mt"
        write(
            f"all.{suffix}",
            [line for n in range(_PASSES) for line in lines[n * shift :] + lines[: n * shift]],
        )
        write(f"one.{suffix}", lines[:1])
    return _PASSES * len(lines)


def seconds(text: str, options: str, package: Path) -> float:
    command = f"-m fairseq_qe score -l en-zh --device cpu --src {text}.src --mt {text}.mt {options}".split()
    environment = os.environ | {"PYTHONPATH": str(package)}
    start = time.perf_counter()
    subprocess.run([sys.executable, *command], env=environment, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="keeps the models")
    parser.add_argument("qe", type=Path, help="WMT20's English-Chinese post-edits")
    parser.add_argument(
        "--old", type=Path, metavar="FOLDER", help="a clone of an earlier release, to time too"
    )
    args = parser.parse_args()
    qe, here = args.qe.resolve(), _PLUGIN.parent
    jobs = f"--jobs {usable_cores()}"
    rows = [
        ("A cross-encoder", "cross", "hter", "", here),
        (f"The same with `{jobs}`", "cross", "hter", jobs, here),
        ("A judge", "judge", "quality", "", here),
        (f"The same with `{jobs}`", "judge", "quality", jobs, here),
    ]
    if args.old:
        rows.insert(0, ("The earlier release's cross-encoder", "cross", "hter", "", args.old.resolve()))
    args.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(args.folder)
    if not Path("judge/checkpoint_last.pt").exists():
        make_models(qe)
    lines = write_texts(qe)

    print("| Lines/s | All outputs | One score |\n|---|--:|--:|")
    for title, model, score, more, package in rows:
        options = f"-m {model}/checkpoint_last.pt {more}"
        start = seconds("one", options, package)
        rates = [
            lines / (seconds("all", own, package) - start)
            for own in (options, f"{options} --outputs {score}")
        ]
        print(f"| {title} | {rates[0]:,.0f} | {rates[1]:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
