"""The built-in judge of Tibetan, on its real encoder, which these tests download."""

import json
import subprocess
import sys

import pytest

import fairseq_qe
from fairseq_qe import builtin
from fairseq_qe.errors import MissingBackboneError
from fairseq_qe.scoring.ensemble import Ensemble
from support import TINY, fairseq, train

pytestmark = pytest.mark.builtin

SOURCE = "དེ་ནས་བཅོམ་ལྡན་འདས་ཀྱིས་དགེ་སློང་རྣམས་ལ་བཀའ་སྩལ་པ།"
# The right translation, its first half, and an unrelated line.
TRANSLATIONS = {
    "bo-zh": ["尔时世尊告诸比丘。", "尔时世", "这家公司去年的利润下降了。"],
    "bo-en": [
        "Then the Blessed One spoke to the monks.",
        "Then the",
        "The company's profits fell last year.",
    ],
}


@pytest.fixture(scope="module")
def default(hub_environment):
    download = "import fairseq_qe; fairseq_qe.load(); fairseq_qe.load('builtin-tibetan')"
    subprocess.run([sys.executable, "-c", download], env=hub_environment, check=False)
    try:
        model = fairseq_qe.load(device="cpu")
        model.pipeline("bo-zh", tokenized=False)
    except MissingBackboneError as error:
        pytest.skip(str(error))
    return model


@pytest.fixture
def loaded(monkeypatch):
    """The names of the models that have been loaded."""
    names, load = [], Ensemble.load
    monkeypatch.setattr(Ensemble, "load", lambda paths, *rest: names.extend(paths) or load(paths, *rest))
    return names


@pytest.mark.parametrize("langs", TRANSLATIONS)
def test_the_default_model_passes_a_right_line_and_holds_back_broken_ones(default, langs):
    right, *broken = default.score([SOURCE] * 3, TRANSLATIONS[langs], langs)
    assert (right.verdict, right.errors) == ("pass", [])
    assert all(one.verdict != "pass" and one.errors for one in broken)


def test_the_command_loads_only_the_tibetan_model(default, cli, loaded):
    result = cli("score -l bo-zh --src s --mt m", s=[SOURCE], m=TRANSLATIONS["bo-zh"][:1])
    assert json.loads(result.out)["verdict"] == "pass" and loaded == [builtin.TIBETAN]


def test_each_row_of_a_table_goes_to_the_model_for_its_languages(default, cli):
    rows = [("en-de", "The door is open.", "Die Tür ist offen."), ("bo-zh", SOURCE, TRANSLATIONS["bo-zh"][0])]
    table = {"rows.tsv": ["langs\tsrc\tmt", *map("\t".join, rows)]}
    found = [json.loads(line)["hter"] for line in cli("score -i rows.tsv", **table).lines]
    assert found == pytest.approx([default.score([s], [t], pair)[0].hter for pair, s, t in rows], abs=1e-4)


def test_the_hook_reranks_tibetan_without_any_option(default, tibetan, tmp_path, loaded):
    train(tibetan.bin, tmp_path, f"--arch transformer {TINY} --optimizer adam --max-update 1")
    options = f"--path {tmp_path}/checkpoint_last.pt --gen-subset valid --beam 2 --max-len-b 4"
    log = fairseq(
        "generate", f"{tibetan.bin} {options} --post-process subword_nmt --task translation_qe_rerank"
    )
    assert loaded == [builtin.TIBETAN] and "reranking each beam by quality, with builtin-tibetan" in log
    assert any(line.startswith("D-") for line in log)
