"""No command destroys what the user had."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import lines, write

COMMAND = [sys.executable, "-m", "fairseq_qe"]
SEGMENT = [*COMMAND, "segment", "--lang", "en", "--segmenter", "whitespace"]
TEXT = {"dev.en": ["two dogs", "three cats"], "dev.de": ["zwei Hunde", "drei Autos"]}


@pytest.fixture
def score(cli, trained):
    return lambda options, **files: cli(
        f"score -m {trained.path} --src dev.en --mt dev.de {options}", **TEXT, **files
    )


@pytest.mark.parametrize("gold", ["dev.hter", "dev.da", "dev.src_tags", "dev.tags.gz", "dev.mt"])
def test_files_that_score_did_not_write_are_never_replaced_unasked(score, gold):
    done = score("--wmt dev --outputs hter", **{gold: ["0.5", "0.5"]})
    assert (done.status, done.out, lines(Path(gold))) == (1, "", ["0.5", "0.5"])
    assert f"{gold}: was not written by score" in done.err and not Path("dev.src").exists()
    assert score("--wmt dev --outputs hter --overwrite").status == 0
    assert sorted(path.suffix for path in Path().glob("dev.*")) == [".de", ".en", ".hter", ".mt", ".src"]


def test_its_own_files_are_replaced_and_none_is_left_stale(score):
    assert score("--wmt out").status == score("--wmt out --outputs hter").status == 0
    assert sorted(path.name for path in Path().glob("out.*")) == ["out.hter", "out.mt", "out.src"]
    assert score("--wmt out", **{"out.hter": ["0.1", "0.2"]}).status == 1  # A person has corrected it.


def test_nbest_leaves_no_stale_labels_among_its_own(cli):
    done = cli(
        "nbest -l en-de --src dev.en --candidates dev.de --ref dev.de -o set", **TEXT, **{"set.da": [1]}
    )
    assert done.status == 1 and "set.da: would be taken for a part of the new set" in done.err


@pytest.mark.slow
def test_a_closed_pipe_is_an_error_if_files_are_left_unwritten(trained, corpus, tmp_path):
    src, mt = write(tmp_path / "src", corpus.src * 20), write(tmp_path / "mt", corpus.mt * 20)
    command = [*COMMAND, "score", "-m", trained.path, "--src", src, "--mt", mt, "--wmt", tmp_path / "w"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        process.stdout.close()
        assert "w.hter" in process.stderr.read() and process.wait() == 1
    assert sorted(os.listdir(tmp_path)) == ["mt", "src"]


@pytest.mark.parametrize(
    ("name", "stream"),
    [("/dev/stderr", "stderr"), ("/dev/fd/1", "stdout"), ("/proc/self/fd/2", "stderr"), ("link", "stdout")],
)
def test_a_file_that_the_shell_appends_to_keeps_its_content(tmp_path, name, stream):
    (tmp_path / "link").symlink_to("/dev/stdout")
    with open(write(tmp_path / "log", ["earlier"]), "a") as log:
        subprocess.run([*SEGMENT, "-o", name], input=b"later\n", cwd=tmp_path, check=True, **{stream: log})
    assert lines(tmp_path / "log") == ["earlier", "later"]


def test_a_command_does_not_read_its_own_output(tmp_path):
    path = write(tmp_path / "text", ["a b"])
    with open(path, "a") as out:
        done = subprocess.run([*SEGMENT, path], stdout=out, stderr=subprocess.PIPE, text=True, timeout=60)
    assert done.returncode == 1 and "is also an input" in done.stderr and lines(path) == ["a b"]


def test_the_callers_folder_is_filled_and_not_replaced(cli, tmp_path, monkeypatch):
    for name, rows in TEXT.items():
        write(tmp_path / name, rows)
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    assert cli("clean -l en-de --train ../dev -o .").status == 0
    assert sorted(os.listdir(".")) == ["train.de", "train.en"]
