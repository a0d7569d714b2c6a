"""Test and time the project on a GPU, train the Tibetan-Chinese models, and write the results as Markdown.

    python -m benchmarks.gpu_report runs/gpu-report

It needs no network. No step takes over 8 minutes, and the folder keeps each result, so the command resumes.
"""

import argparse
import json
import os
import sys
from pathlib import Path

from benchmarks.gpu_report import steps
from benchmarks.gpu_report.tables import as_markdown

_RESULTS = Path("results.json")


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("folder", type=Path, help="a new one, or that of an earlier run")
    add("--data", type=Path, default=Path("runs/data/bo-zh"), help="from preprocess/fetch-bo-zh.sh")
    add("--out", type=Path, help="the tables (default: FOLDER/report.md)")
    add("--steps", type=int, metavar="N", help="stop after so many steps; a later run goes on")
    add("--toy", action="store_true", help="tiny models on generated text, which a CPU can run")
    args = parser.parse_args()
    if not (args.toy or args.data.is_dir()):
        parser.error(
            f"{args.data}: no such folder; with a network, run preprocess/fetch-bo-zh.sh {args.data}"
        )
    return args


def main() -> None:
    args = read_options()
    data, out = args.data.resolve(), (args.out or args.folder / "report.md").resolve()
    args.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(args.folder)
    os.environ["HF_HUB_OFFLINE"] = "1"
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])

    machine = steps.describe_machine()
    if not (args.toy or machine["has_gpu"]):
        sys.exit("gpu_report: torch finds no GPU; to try the command on a CPU, give --toy")
    results = json.loads(_RESULTS.read_text()) if _RESULTS.exists() else {"machine": machine, "toy": args.toy}
    if (results["machine"], results["toy"]) != (machine, args.toy):
        sys.exit(f"gpu_report: {args.folder} has the results of another machine or size; name a new folder")

    taken = 0
    for name, step in steps.all_steps(steps.TOY if args.toy else steps.FULL, data).items():
        while name not in results:
            if taken == args.steps:
                print(f"stopped before {name}; run it again to go on", file=sys.stderr)
                return
            print(name, file=sys.stderr)
            taken += 1
            if (result := step()) is not steps.UNFINISHED:
                results[name] = result
                _RESULTS.write_text(json.dumps(results, indent=1))
    out.write_text(as_markdown(results), encoding="utf-8")
    print(out.read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()
