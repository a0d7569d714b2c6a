"""Two training steps of ALBERT, the base and the big Transformer at the paper's sizes, on any device.

    python benchmarks/albert_sizes.py FOLDER --bin DATA_BIN --documents DOCUMENTS

DATA_BIN and DOCUMENTS are those of the Tibetan-Chinese recipe. It also runs each Transformer's encoder in
fp16, on the embeddings and states of that ALBERT.
"""

import argparse
import json
import shlex
from argparse import Namespace
from types import SimpleNamespace

import torch
from fairseq.data import Dictionary
from fairseq.models import ARCH_CONFIG_REGISTRY

from fairseq_qe.cli.process import run_command
from fairseq_qe.demo.steps import user_dir
from fairseq_qe.plugin.translation.transformer_albert import AlbertTransformerModel

STEPS = "--max-update 2 --lr 1e-5 --optimizer qe_adam --disable-validation --num-workers 0 --log-format json"


def train(title: str, options: str) -> None:
    log = run_command(["fairseq-train", *shlex.split(f"{options} {STEPS}"), "--user-dir", user_dir()])
    sizes = [
        line.split("params: ")[1].split()[0] for line in log.splitlines() if "shared model params" in line
    ]
    last = json.loads([line[line.index("{") :] for line in log.splitlines() if '"train_loss"' in line][-1])
    print(f"{title}: {sizes[0]} parameters, loss {last['train_loss']}, gradient norm {last['train_gnorm']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", help="a new one")
    for name in ("--bin", "--documents"):
        parser.add_argument(name, required=True)
    args = parser.parse_args()
    data, documents, folder = map(shlex.quote, (args.bin, args.documents, args.folder))

    options = f"--task albert_pretraining --arch albert_base --lang bo --vocabulary {data} --batch-size 1"
    train("albert_base", f"{documents} {options} --train-subset valid --save-dir {folder}")
    dictionary = Dictionary.load(f"{args.bin}/dict.bo.txt")
    task = SimpleNamespace(source_dictionary=dictionary, target_dictionary=dictionary)
    for arch in ("transformer_albert_base", "transformer_albert_big"):
        options = f"--arch {arch} --albert {folder}/checkpoint_last.pt --criterion qe_translation_loss"
        train(
            arch, f"{data} {options} --train-subset valid --batch-size 2 --no-save --save-dir {folder}/{arch}"
        )
        ARCH_CONFIG_REGISTRY[arch](
            shape := Namespace(
                albert=f"{args.folder}/checkpoint_last.pt", albert_states=True, decoder_layers=1
            )
        )
        encoder = AlbertTransformerModel.build_model(shape, task).encoder.eval().half()
        with torch.no_grad():
            states = encoder(torch.arange(4, 16)[None])["encoder_out"][0]
        print(f"  in fp16, the largest of the encoder's states is {states.abs().max():.1f}")


if __name__ == "__main__":
    main()
