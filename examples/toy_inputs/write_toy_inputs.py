"""Write the generated corpora and the tiny, random encoders that each recipe's toy size runs on."""

import argparse
import shutil
from pathlib import Path

from fairseq_qe.checkpoints.hub_files import no_progress_bars
from fairseq_qe.cli.main import main as fairseq_qe
from fairseq_qe.demo.corpus import write_corpus
from fairseq_qe.io.lines import read_lines
from fairseq_qe.io.output import new_folder
from toy_encoders import write_encoders
from toy_spans import write_rated
from toy_tibetan import write_tibetan

LANGUAGES = ("en", "de")


def write_inputs(folder: Path) -> None:
    write_corpus(str(folder), parallel=400, train=160, dev=40)
    parallel, qe = folder / "parallel", folder / "qe"
    for language in LANGUAGES:
        for split in ("dev", "test"):
            shutil.copy(parallel / f"valid.{language}", parallel / f"{split}.{language}")
    for prefix in (qe / "train", qe / "dev"):
        fairseq_qe(["label", "--mt", f"{prefix}.mt", "--pe", f"{prefix}.pe", "--out", str(prefix)])
    write_rated(qe, parallel)
    shutil.copytree(qe, folder / "pairs" / "-".join(LANGUAGES))
    write_tibetan(folder / "bo-zh")
    text = [line for language in LANGUAGES for line in read_lines(parallel / f"train.{language}")]
    with no_progress_bars():
        write_encoders(folder, text, ["bert", "electra", "electra-generator", "xlm-roberta"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a new one")
    with new_folder(parser.parse_args().folder) as made:
        write_inputs(Path(made))
