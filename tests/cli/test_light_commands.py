import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    "arguments",
    [
        "--help",
        "label --mt a.mt --pe a.mt --out b",
        "evaluate --pred a.jsonl a.jsonl --gold a",
        "report --pred a.jsonl --mt a.mt --gold a",
        "compare -l en-de --mt a.mt --ref a.mt",
        "nbest -l en-de --src a.mt --candidates a.mt --ref a.mt --tokenized --jobs 1 --out c",
        "check a.csv -l en-de --rules-only --report a.html --annotate copies",
        "segment --lang zh a.mt",
        "segment --lang bo a.mt",
    ],
)
def test_commands_without_a_model_import_no_large_library(tmp_path, arguments):
    files = {"a.mt": "a b\n", "a.hter": "0\n", "a.jsonl": '{"hter": 0}\n', "a.csv": "src,mt\nYes,Ja\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-X", "importtime", "-m", "fairseq_qe", *arguments.split()]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "fairseq_qe" in imported
    assert imported.isdisjoint({"torch", "fairseq", "scipy", "sklearn", "transformers"})
