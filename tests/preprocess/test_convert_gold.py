"""preprocess/convert_gold.py, on small files in the shape of WMT21's and WMT22's."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from support import lines, write

SCRIPT = Path(__file__).parents[2] / "preprocess" / "convert_gold.py"


def convert():
    return subprocess.run([sys.executable, SCRIPT, "given", "gold"], capture_output=True, text=True)


def tokens(kind, *sentences):
    return [
        "\t".join(["en-de", "gold", kind, str(line), str(index), *token.split("/")])
        for line, sentence in enumerate(sentences)
        for index, token in enumerate(sentence.split())
    ]


def mcc(cli, **tags):
    rows = [{name: {"tags": own[line].split()} for name, own in tags.items()} for line in (0, 1)]
    result = json.loads(cli("evaluate --pred pred --gold gold --json", pred=map(json.dumps, rows)).out)
    return {result[name]["mcc"] for name in tags}


def test_wmt21_has_a_token_a_line(cli, tmp_path):
    folder = tmp_path / "given/goldlabels"
    write(folder / "task2_wordlevel_mt.tags", tokens("mt", '"/OK Hund/BAD', "Auto/OK"))
    write(folder / "task2_wordlevel_gaps.tags", tokens("gap", "gap/OK gap/OK gap/BAD", "gap/OK gap/OK"))
    write(folder / "task2_wordlevel_src.tags", tokens("src", "cat/BAD", "a/OK car/OK"))
    write(folder / "test21.hter", [0.5, 0])
    assert convert().returncode == 0
    assert lines(tmp_path / "gold.mt") == ['" Hund', "Auto"] and lines(tmp_path / "gold.hter") == ["0.5", "0"]
    assert mcc(cli, mt=["OK BAD", "OK"], gaps=["OK OK BAD", "OK OK"], src=["BAD", "OK OK"]) == {1}
    assert "gold.src: already exists" in convert().stderr


@pytest.mark.parametrize("end", [" <EOS>", ""])
def test_wmt22_follows_the_tokenised_text(cli, tmp_path, end):
    write(tmp_path / "given/test.2022.src", ["A dog.", "Yes"])
    write(tmp_path / "given/test.2022.mt", ["Hund.", "Ja"])
    write(tmp_path / "given/test.2022.mt_tok", [f"Hund .{end}", f"Ja{end}"])
    write(tmp_path / "given/test.2022.en-de.tags", ["BAD OK OK", "OK OK"])
    assert convert().returncode == 0
    assert lines(tmp_path / "gold.mt") == ["Hund .", "Ja"]
    assert mcc(cli, mt=["BAD OK", "OK"]) == {1}


def test_a_damaged_file_is_one_line_and_leaves_nothing(cli, tmp_path):
    write(tmp_path / "given/task2_wordlevel_mt.tags", tokens("mt", "a/OK b/OK c/OK")[::2])
    done = convert()
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and "line 2: expected token 1" in done.stderr
    assert not list(tmp_path.glob("gold*"))
