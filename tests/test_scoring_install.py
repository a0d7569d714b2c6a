"""The install of requirements-scoring.txt, as a Python that sees those distributions and no others."""

import json
import os
import subprocess
import sys
import tomllib
from importlib.metadata import distribution

import pytest
from packaging.requirements import Requirement

from live_server import ROOT, pairs, serve_command
from support import lines

SCORING = [line for line in lines(ROOT / "requirements-scoring.txt") if not line.startswith("#")]
# Without the site module, only the standard library and PYTHONPATH can be imported.
PYTHON = [sys.executable, "-S"]


def with_dependencies(requirements, extra="", found=None):
    """Each distribution's name with each extra of it, that pip would install for these requirements."""
    found = set() if found is None else found
    for requirement in map(Requirement, requirements):
        if not requirement.marker or requirement.marker.evaluate({"extra": extra}):
            for own_extra in ("", *requirement.extras):
                if (requirement.name, own_extra) not in found:
                    found.add((requirement.name, own_extra))
                    with_dependencies(distribution(requirement.name).requires or [], own_extra, found)
    return found


@pytest.fixture(scope="module")
def import_path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scoring-install")
    entries = {"fairseq_qe": ROOT / "fairseq_qe"}
    for name, _ in with_dependencies(SCORING):
        installed = distribution(name)
        tops = {row.partition(",")[0].partition("/")[0] for row in installed.read_text("RECORD").splitlines()}
        entries |= {top: installed.locate_file(top) for top in tops - {"..", "__pycache__"}}
    for name, target in entries.items():
        (folder / name).symlink_to(target)
    assert "torch" in entries and "fairseq" not in entries
    return str(folder)


def run(import_path, arguments):
    return subprocess.run(
        [*PYTHON, "-m", "fairseq_qe", *arguments.split()],
        cwd=ROOT / "samples",
        env=os.environ | {"PYTHONPATH": import_path},
        capture_output=True,
        text=True,
    )


def test_the_list_is_the_packages_own_with_serve_and_without_fairseq():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["serve"]
    assert [line for line in wanted if not line.startswith("fairseq")] == SCORING


def test_score_works(import_path, judge):
    result = run(import_path, f"score -m {judge.path} --src source.en --mt mt.de")
    assert result.returncode == 0, result.stderr
    expected = judge.model.score(lines(ROOT / "samples/source.en"), lines(ROOT / "samples/mt.de"))
    found = [json.loads(line)["quality"] for line in result.stdout.splitlines()]
    assert found == pytest.approx([estimate.quality for estimate in expected], abs=1e-3)


def test_check_works(import_path, judge):
    result = run(
        import_path, f"check leaflet.xlf app.po -m {judge.path} --glossary terms.csv --fail-on never"
    )
    assert result.returncode == 0 and "critical number" in result.stdout, result.stderr


def test_serve_works(import_path, slim):
    with serve_command(f"-m {slim.path}", PYTHON, import_path) as server:
        (estimate,) = server.client.post("/score", json=pairs("der Hund schläft.")).json()["estimates"]
        assert 0 <= estimate["hter"] <= 1 and server.client.get("/docs").status_code == 200


@pytest.mark.parametrize(
    "arguments",
    [
        "demo",
        "translate -m nmt.pt --data bin --src source.en",
        "adapt -l en-de --src source.en --mt mt.de --pe post-edit.de --out mine.safetensors",
        "score -m ../tests/stored/format1/estimator.pt --src source.en --mt mt.de",
    ],
    ids=lambda arguments: arguments.split()[0],
)
def test_what_needs_fairseq_says_so_in_one_line(import_path, arguments):
    result = run(import_path, arguments)
    assert result.returncode == 1 and result.stderr.count("\n") == 1, result.stderr
    assert "needs fairseq" in result.stderr and "pip install ." in result.stderr


def test_serve_names_its_extra_if_that_is_missing(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    result = cli("serve --port 0")
    assert result.status == 1 and result.err.endswith("pip install '.[serve]'\n")
