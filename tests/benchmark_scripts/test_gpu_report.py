"""make gpu-report, at its toy size."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def report(folder, *options):
    command = [sys.executable, "-m", "benchmarks.gpu_report", folder, *options]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


@pytest.mark.slow
def test_the_report_resumes_and_writes_its_tables(tmp_path):
    first = report(tmp_path, "--toy", "--steps", "1")
    assert first.stderr.splitlines() == ["translation", "stopped before judge; run it again to go on"]
    assert not (tmp_path / "report.md").exists()

    rest = report(tmp_path, "--toy")
    assert rest.stderr.splitlines() == ["judge", "scoring", "hook", "dlcl 64"]
    page, results = (tmp_path / "report.md").read_text(), json.loads((tmp_path / "results.json").read_text())
    assert f"| The same with the hook | {results['hook']['reranked']:.1f} |" in page
    assert re.search(r"\| 64 \| [\d,]+ \| [\d,]+ \| \d+\.\d\d \|", page)
    assert "nmt/embeddings/dev.zh" in page and "toy size" in page

    assert "finds no GPU" in report(tmp_path, "--data", tmp_path).stderr


def test_missing_data_is_named_with_the_script_that_fetches_it(tmp_path):
    result = report(tmp_path, "--data", tmp_path / "none")
    assert result.returncode == 2 and "fetch-bo-zh.sh" in result.stderr
