"""What bf16 and int8 change in the built-in model's accuracy on a dev set, against fp32.

    python benchmarks/precision_loss.py FOLDER PREFIX LANGS

A CPU without bf16 would take many minutes over it. There the linear layers' bf16 inputs and weights are
multiplied in fp32 and the result is rounded to bf16, which is what the hardware does.
"""

import argparse
import os
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_qe.cli.main import main as fairseq_qe
from fairseq_qe.network.precision import cpu_has_bf16, no_autocast


def widened(layer: Any, x: Tensor) -> Tensor:
    if layer.weight.dtype != torch.bfloat16:
        return functional.linear(x, layer.weight, layer.bias)
    with no_autocast(x):
        return functional.linear(x.bfloat16().float(), layer.weight.float(), layer.bias.float()).bfloat16()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("folder", "prefix", "langs"):
        parser.add_argument(name)
    args = parser.parse_args()
    if not cpu_has_bf16():
        nn.Linear.forward = widened  # type: ignore[assignment, method-assign]
    os.makedirs(args.folder, exist_ok=True)
    files = {name: f"{args.folder}/{args.langs}.{name}.jsonl" for name in ("fp32", "bf16", "int8")}
    text = ["-l", args.langs, "--tokenized", "--src", f"{args.prefix}.src", "--mt", f"{args.prefix}.mt"]
    for name, path in files.items():
        if fairseq_qe(["score", *text, "--device", "cpu", "--precision", name, "--out", path]):
            raise SystemExit(1)
        if name != "fp32":
            fairseq_qe(["evaluate", "--pred", files["fp32"], path, "--gold", args.prefix])


if __name__ == "__main__":
    main()
