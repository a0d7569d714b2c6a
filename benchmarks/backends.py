"""An encoder's speed on a CPU in each inference library, and how far its states are from torch's in fp32.

    pip install ctranslate2 onnx onnxruntime openvino
    python benchmarks/backends.py runs/backends runs/data/wmt20-qe/en-zh/dev

Only the encoder is timed, since that is all that another library could replace. Each library gets the same
batches, of lines of similar length, and all of the cores.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from fairseq_qe.checkpoints.hub_cache import locate
from fairseq_qe.checkpoints.hub_files import read_encoder, read_model
from fairseq_qe.io.lines import read_aligned
from fairseq_qe.network.batch import batch_slices
from fairseq_qe.network.encoders.bert import PackedBert
from fairseq_qe.network.encoders.int8 import use_int8
from fairseq_qe.network.encoders.packed import Packing
from fairseq_qe.network.sequences import length_mask

_BATCH_TOKENS = 1024
_PAD = 1

Rows = Sequence[list[int]]
# From a batch's token ids to the last layer's states, without padding: (tokens, width).
Encode = Callable[[Rows], Tensor]


def ours(name: str, in_int8: bool) -> Encode:
    files, weights = read_encoder(name, None)
    model = PackedBert(json.loads(files["config"]))
    model.load_state_dict({key: weights[key] for key in model.state_dict()}, assign=True)
    model.requires_grad_(False)
    for layer in model.encoder.layer:
        layer.fuse()

    def encode(rows: Rows) -> Tensor:
        packing = Packing(torch.tensor(list(map(len, rows))), max(map(len, rows)))
        ids = torch.tensor([token for row in rows for token in row])
        return model(packing, model.get_input_embeddings()(ids), None)[-1]

    if in_int8:
        use_int8(model, lambda: encode(np.random.default_rng(0).integers(30_000, size=(2, 128)).tolist()))
    return encode


def on_padded(run: Callable[[dict[str, NDArray[np.int64]]], Any]) -> Encode:
    def encode(rows: Rows) -> Tensor:
        ids = pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=_PAD)
        mask = length_mask(torch.tensor(list(map(len, rows))), ids.size(1))
        return torch.tensor(
            np.asarray(run({"input_ids": ids.numpy(), "attention_mask": mask.long().numpy()}))
        )[mask]

    return encode


class _LastStates(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Any:
        return self.model(input_ids, attention_mask).last_hidden_state


def export_onnx(name: str, path: Path, in_int8: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic

    names, ids = ["input_ids", "attention_mask"], torch.tensor([[0, 9, 2], [0, 2, _PAD]])
    axes = {input_name: {0: "rows", 1: "length"} for input_name in names}
    model = _LastStates(read_model(name)).eval()
    torch.onnx.export(
        model, (ids, (ids != _PAD).long()), path, input_names=names, dynamic_axes=axes, dynamo=False
    )
    quantize_dynamic(path, in_int8, ["MatMul"], per_channel=True, reduce_range=True)


def onnx_runtime(path: Path) -> Encode:
    import onnxruntime

    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    return on_padded(lambda inputs: session.run(None, inputs)[0])


def open_vino(path: Path) -> Encode:
    import openvino

    model = openvino.Core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return on_padded(lambda inputs: model(inputs)[0])


def c_translate(name: str, folder: Path, precision: str) -> Encode:
    import ctranslate2

    class Converter(ctranslate2.converters.TransformersConverter):
        def load_model(self, model_class: Any, path: str, **options: Any) -> Any:
            model = super().load_model(model_class, path, **options)
            model.roberta.pooler = None
            return model

    if not folder.exists():
        Converter(locate(name).place).convert(str(folder))
    model = ctranslate2.Encoder(str(folder), compute_type=precision, intra_threads=torch.get_num_threads())

    def run(inputs: dict[str, NDArray[np.int64]]) -> Any:
        rows = [ids[mask > 0].tolist() for ids, mask in zip(*inputs.values(), strict=True)]
        return model.forward_batch(rows).last_hidden_state

    return on_padded(run)


def libraries(name: str, folder: Path) -> Iterator[tuple[str, Encode]]:
    """Each is loaded only when its turn comes. The first is the one that the others are compared with."""
    yield "torch, fp32", ours(name, in_int8=False)
    yield "torch, our int8", ours(name, in_int8=True)
    full, small = folder / "fp32.onnx", folder / "int8.onnx"
    if not small.exists():
        export_onnx(name, full, small)
    yield "ONNX Runtime, fp32", onnx_runtime(full)
    yield "ONNX Runtime, int8", onnx_runtime(small)
    yield "OpenVINO, fp32", open_vino(full)
    yield "CTranslate2, fp32", c_translate(name, folder / "ctranslate2", "float32")
    yield "CTranslate2, int8", c_translate(name, folder / "ctranslate2", "int8")


def read_batches(name: str, prefix: str, count: int) -> list[Rows]:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(locate(name).place)
    lines = islice(read_aligned([f"{prefix}.mt", f"{prefix}.src"]), count)
    rows = sorted((tokenizer(*line)["input_ids"] for line in lines), key=len)
    return [rows[part] for part in batch_slices(list(map(len, rows)), _BATCH_TOKENS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="keeps the converted models")
    parser.add_argument("prefix", help="of PREFIX.src and PREFIX.mt")
    parser.add_argument("--encoder", default="FacebookAI/xlm-roberta-base", help="of XLM-R's family")
    parser.add_argument("--lines", type=int, default=150)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    batches = read_batches(args.encoder, args.prefix, args.lines)

    print("| Library | Lines/s | Speed-up | Cosine |\n|---|--:|--:|--:|")
    first: tuple[float, Tensor] | None = None
    for title, encode in libraries(args.encoder, args.folder):
        with torch.no_grad():
            encode(batches[0])
            start = time.perf_counter()
            states = torch.cat(list(map(encode, batches)))
            rate = sum(map(len, batches)) / (time.perf_counter() - start)
        first_rate, first_states = first = first or (rate, states)
        # XLM-R's states all point nearly one way, so the cosine is taken around their mean.
        centre = first_states.mean(dim=0)
        cosine = functional.cosine_similarity(states - centre, first_states - centre).mean()
        print(f"| {title} | {rate:.1f} | {rate / first_rate:.2f} | {cosine:.3f} |", flush=True)


if __name__ == "__main__":
    main()
