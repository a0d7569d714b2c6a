"""Reading the manual's examples from its pages, and running them as a reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parents[2]
# A block of code. If the very next thing on the page is a block of text, that is its output.
_EXAMPLE = re.compile(r"^```(sh|python)\n((?:.*\n)*?)```\n(?:\n```text\n((?:.*\n)*?)```\n)?", re.MULTILINE)
_NUMBER = re.compile(r"([-+]?\d+(?:\.\d+)?)")


class Example(NamedTuple):
    language: str
    code: str
    output: str | None


def all_pages():
    folders = ("docs", "examples", "fairseq_qe", "preprocess", "samples")
    return sorted([*ROOT.glob("*.md"), *(page for name in folders for page in (ROOT / name).rglob("*.md"))])


def page_name(page):
    return str(page.relative_to(ROOT))


def read_examples(page):
    return [Example(*found.groups()) for found in _EXAMPLE.finditer(page.read_text(encoding="utf-8"))]


class Terminal:
    """Runs examples one after another, in a folder that has the samples, as the root of a clone does."""

    def __init__(self, folder):
        (folder / "samples").symlink_to(ROOT / "samples")
        self.folder = folder
        self._last_folder_file = folder / ".last-folder"

    def run(self, example):
        """Return all that the example prints. A ``cd`` in it lasts."""
        if example.language == "python":
            command = [sys.executable, "-c", example.code]
        else:
            script = f'{example.code}pwd > "$0"'
            command = ["bash", "-e", "-o", "pipefail", "-c", script, self._last_folder_file]
        # "--user-dir fairseq_qe" must find this clone's package, and not an older installed copy.
        if not (self.folder / "fairseq_qe").exists():
            (self.folder / "fairseq_qe").symlink_to(ROOT / "fairseq_qe")
        environment = os.environ | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "PYTHONPATH": str(ROOT),
        }
        result = subprocess.run(
            command,
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8-sig",  # A page does not show the byte-order mark of a TSV.
        )
        assert result.returncode == 0, f"{example.code}\n{result.stdout}"
        if example.language == "sh":
            self.folder = Path(self._last_folder_file.read_text().strip())
        return result.stdout


def assert_same_output(printed, shown, tolerance=0.002):
    """The words must be equal, and the numbers close."""
    printed_parts, shown_parts = (_NUMBER.split(" ".join(text.split())) for text in (printed, shown))
    assert printed_parts[::2] == shown_parts[::2], printed
    printed_numbers, shown_numbers = (list(map(float, parts[1::2])) for parts in (printed_parts, shown_parts))
    assert printed_numbers == pytest.approx(shown_numbers, abs=tolerance), printed
