"""Under fairseq's commands too, a user's mistake is one line."""

import subprocess
import sys
from pathlib import Path

import pytest

from fairseq_qe import InputError
from fairseq_qe.demo.steps import user_dir
from support import QE, fairseq


@pytest.mark.slow
@pytest.mark.parametrize("command", ["train", "generate"])
def test_no_traceback(corpus, predictor, tmp_path, command):
    options = {
        "train": f"{tmp_path} {QE} --langs en-de --batch-size 2",
        "generate": f"{corpus.bin} --task translation_qe_rerank --path {predictor} "
        f"--qe-source {tmp_path}/train.src",
    }[command]
    arguments = [
        sys.executable,
        "-m",
        f"fairseq_cli.{command}",
        *options.split(),
        "--cpu",
        "--user-dir",
        user_dir(),
    ]
    done = subprocess.run(arguments, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert f"error: {tmp_path}/train.src: no such file" in done.stderr.splitlines()[-1].replace(
        "No such", "no such"
    )


def test_a_language_that_the_model_cannot_read_is_not_blamed_on_its_code(slim):
    stored = Path(__file__).parents[1] / "stored/format1/tibetan"
    options = f"{stored}/bin --task translation_qe_rerank --path {stored}/translation.pt --gen-subset valid"
    with pytest.raises(InputError, match=r"cannot read bo or zh; give a QE model that was trained on it$"):
        fairseq("generate", f"{options} --post-process --qe-model {slim.checkpoint}")
