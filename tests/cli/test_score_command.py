"""fairseq-qe score."""

import csv
import gzip
import io
import json
import re
import shlex
import subprocess
import sys
from unittest import mock

import pytest

from fairseq_qe.cli.main import main
from fairseq_qe.formats.wmt_layout import read_labelled
from support import lines, write


@pytest.fixture
def score(trained, corpus, capsys):
    def score(*options, src=corpus.qe / "dev.src", mt=corpus.qe / "dev.mt"):
        status = main(list(map(str, ["score", "--model", trained.path, "--src", src, "--mt", mt, *options])))
        return status, *capsys.readouterr()

    return score


def test_one_json_line_for_each_input_line(score, model, corpus):
    status, out, _ = score("-l", "en-de")
    rows = list(map(json.loads, out.splitlines()))
    assert status == 0
    assert list(rows[0]) == ["hter", "da", "mt", "gaps", "src"]
    assert list(rows[0]["mt"]) == list(rows[0]["src"]) == ["words", "offsets", "tags", "p_bad"]
    assert list(rows[0]["gaps"]) == ["tags", "p_bad"]
    assert [row["mt"]["words"] for row in rows] == [line.split() for line in corpus.mt]
    expected = [estimate.hter for estimate in model.score(corpus.src, corpus.mt)]
    assert [row["hter"] for row in rows] == pytest.approx(expected, abs=1e-4)
    assert {len(decimals) for decimals in re.findall(r"\d\.(\d+)", out)} == {6}


def test_wmt_files_are_a_data_set(score, tmp_path):
    _, out, _ = score("--wmt", tmp_path / "pred")
    for row, line in zip(
        map(json.loads, out.splitlines()), read_labelled(str(tmp_path / "pred")), strict=True
    ):
        assert line.scores == {"hter": row["hter"], "da": row["da"]}
        assert line.tags == {
            name: [tag == "BAD" for tag in row[name]["tags"]] for name in ("mt", "gaps", "src")
        }


def test_files_as_users_save_them(score, corpus, tmp_path):
    (tmp_path / "src").write_bytes(("\ufeff" + "\r\n".join(corpus.src)).encode())
    (tmp_path / "mt.gz").write_bytes(gzip.compress((corpus.qe / "dev.mt").read_bytes()))
    assert score(src=tmp_path / "src", mt=tmp_path / "mt.gz") == score()


def test_mistakes_are_one_line_and_lose_nothing(score, corpus, tmp_path):
    earlier, own = write(tmp_path / "out.jsonl", ["earlier"]), write(tmp_path / "dev.mt", corpus.mt)
    (tmp_path / "utf16").write_text("\n".join(corpus.mt), encoding="utf-16")
    for options, mt, message in [
        ((), write(tmp_path / "short", corpus.mt[:5]), r"dev\.src has 45 lines but .*short has 5"),
        ((), write(tmp_path / "blank", [*corpus.mt, "", " "]), "has 47; .*blank lines at the end count"),
        ((), tmp_path / "utf16", "utf16, line 1: .*--encoding"),
        ((), write(tmp_path / "long", ["a" * 100_001]), "long, line 1: .*100,000"),
        ((), tmp_path / "missing", "missing: No such file"),
        (("--outputs", "bleu"), own, "no output 'bleu'"),
        (("--device", "tpu"), own, "this machine has cpu"),
        (("--out", own), own, "is also an input"),
        (("--wmt", tmp_path / "dev"), own, "is also an input"),
    ]:
        status, out, error = score("--out", earlier, *options, mt=mt)
        assert (status, out) == (1, "")
        assert re.fullmatch(f"fairseq-qe score: error: .*{message}.*\n", error)
    assert (lines(earlier), lines(own)) == (["earlier"], corpus.mt)


def test_ctrl_c_leaves_the_earlier_file(score, tmp_path):
    earlier = write(tmp_path / "out.jsonl", ["earlier"])
    with mock.patch("fairseq_qe.formats.estimate.Estimate.to_json", side_effect=["{}", KeyboardInterrupt]):
        assert score("--out", earlier)[0] == 130
    assert (sorted(tmp_path.iterdir()), lines(earlier)) == (
        [earlier, tmp_path / "out.jsonl.progress"],
        ["earlier"],
    )


@pytest.mark.slow
def test_from_a_pipe_into_head(trained, corpus, tmp_path):
    src, mt = write(tmp_path / "src", corpus.src * 20), write(tmp_path / "mt", corpus.mt * 20)
    command = f"{shlex.quote(sys.executable)} -m fairseq_qe score -m {trained.path} --src <(cat {src}) --mt -"
    result = subprocess.run(
        ["bash", "-o", "pipefail", "-c", f"{command} < {mt} | head -1"], capture_output=True
    )
    assert (result.returncode, result.stderr) == (0, b"")
    assert json.loads(result.stdout)["mt"]["words"] == corpus.mt[0].split()


def test_a_table_scores_as_its_columns_do(score, trained, corpus, tmp_path, capsys):
    table = write(tmp_path / "a.tsv", ["mt\tsrc", *map("\t".join, zip(corpus.mt, corpus.src, strict=True))])
    assert main(["score", "-m", str(trained.path), "-i", str(table)]) == 0
    assert capsys.readouterr().out == score()[1]


def test_text_stays_text_in_a_spreadsheet(score, tmp_path):
    risky = ["=SUM(A1)", " +1", "-2", "@a", "\u200b=1", "＝1", "'a", "007", "1e5", "3/4", "TRUE"]
    safe = ['zwei "Hunde", =1;', "3" * 90_000 + " Hunde", ""]
    texts = write(tmp_path / "texts", [*risky, *safe, "a\tb\r=1"])
    status, out, _ = score("--format", "tsv", src=texts, mt=texts)
    assert (status, out[0]) == (0, "\ufeff")
    rows = list(csv.DictReader(io.StringIO(out[1:]), dialect=csv.excel_tab))
    assert list(rows[0]) == ["line", "hter", "da", "src", "mt", "src_marked", "mt_marked"]
    assert [row["mt"] for row in rows] == [*(f"'{text}" for text in risky), *safe, "a b =1"]
    assert not any(row["mt_marked"].lstrip().startswith(tuple("=+-@")) for row in rows)
    assert [(int(row["line"]), 0 <= float(row["hter"]) <= 1) for row in rows] == [
        (n, True) for n in range(1, 16)
    ]


def test_text_is_coloured_only_on_a_terminal_and_cannot_steer_it(score, tmp_path, monkeypatch):
    files = {"src": write(tmp_path / "src", ["two \x1bdogs"]), "mt": write(tmp_path / "mt", [""])}
    assert score("--format", "text", "--tokenized", "--outputs", "hter,mt,gaps,src", **files)[1] == (
        "1  hter 1.000\n  src  [two] [ dogs]\n  mt   [_]\n\n"
    )
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert re.findall(
        "\x1b\\[[\\d;]+m(.*?)\x1b\\[0m", score("--format", "text", "--tokenized", **files)[1]
    ) == ["two", " dogs", "_"]
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in score("--format", "text", **files)[1]
