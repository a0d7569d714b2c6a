"""The manual's commands run as they are typed, and print what it shows."""

import re
import subprocess
import sys

import pytest
from manual_pages import ROOT, Terminal, all_pages, assert_same_output, page_name, read_examples

TUTORIAL = ROOT / "docs/tutorial.md"
LOAD_BUILTIN = """
import fairseq_qe
from fairseq_qe.errors import MissingBackboneError

try:
    fairseq_qe.load(device="cpu")
except MissingBackboneError as error:
    print(error)
"""


def sample_examples(page):
    """Those that show their output or read the samples. The others need the reader's own files."""
    return [one for one in read_examples(page) if one.output is not None or "samples/" in one.code]


PAGES_WITH_SAMPLES = [page for page in all_pages() if page != TUTORIAL and sample_examples(page)]


@pytest.fixture(scope="module")
def downloaded_encoder(hub_environment):
    command = [sys.executable, "-c", LOAD_BUILTIN]
    result = subprocess.run(
        command, cwd=ROOT, env=hub_environment, stdout=subprocess.PIPE, text=True, check=True
    )
    if result.stdout:
        pytest.skip(result.stdout)


def test_the_readme_starts_with_an_example_that_is_checked():
    first = sample_examples(ROOT / "README.md")[0]
    assert first.code.startswith("fairseq-qe score") and "hter" in first.output


@pytest.mark.builtin
@pytest.mark.parametrize("page", PAGES_WITH_SAMPLES, ids=page_name)
def test_the_examples_print_what_the_page_shows(page, downloaded_encoder, tmp_path):
    terminal = Terminal(tmp_path)
    for example in sample_examples(page):
        printed = terminal.run(example)
        if example.output is not None:
            assert_same_output(printed, example.output)


@pytest.mark.slow
def test_the_tutorial_runs_and_its_reranker_gains(tmp_path):
    terminal, printed = Terminal(tmp_path), []
    for example in read_examples(TUTORIAL):
        printed.append(terminal.run(example))
        if example.output is None:
            continue
        if (terminal.folder / "estimator").exists():  # What a trained model says varies with the hardware.
            assert len(printed[-1].strip().splitlines()) == len(example.output.splitlines()), printed[-1]
        else:
            assert_same_output(printed[-1], example.output)
    pearson = re.search(r"^hter +(\S+)", "".join(printed), re.MULTILINE)[1]
    assert float(pearson) > 0.8
    plain, reranked = map(float, re.findall(r"BLEU4 = ([\d.]+)", printed[-1]))
    assert reranked > plain + 5
