"""What the package says that it needs."""

import tomllib
from importlib.metadata import requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def requirements(texts):
    parsed = map(Requirement, texts or [])
    return {canonicalize_name(r.name): r for r in parsed if not r.marker or r.marker.evaluate({"extra": ""})}


def test_no_dependency_rules_out_our_lowest_numpy():
    ours = requirements(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    (lowest,) = (bound.version for bound in ours["numpy"].specifier)
    bounds = {name: requirements(requires(name)).get("numpy") for name in ours}
    assert bounds["py3langid"]
    assert [name for name, bound in bounds.items() if bound and lowest not in bound.specifier] == []


@pytest.mark.parametrize("name", ["README.md", "Makefile"])
def test_the_documented_install_does_not_build_cuda_extensions(name):
    """fairseq's setup.py builds them whenever CUDA_HOME is set."""
    commands = [
        line for line in (ROOT / name).read_text().splitlines() if "pip install" in line and "`" not in line
    ]
    assert commands and all("env -u CUDA_HOME" in line for line in commands)
