import gzip
import os
import sys
from pathlib import Path

import pytest

from fairseq_qe.cli.main import main
from fairseq_qe.formats.wmt_layout import read_labelled
from fairseq_qe.labels import writer
from fairseq_qe.labels.post_edits import MAX_WORDS

MT, PE = "猫 在 睡觉\n\nleft over\n\n", "狗 在 睡觉\nmissing\n\n\n"
LABELS = ("0.333333\n1.000000\n1.000000\n0.000000\n", "OK BAD OK OK OK OK OK\nBAD\nOK BAD OK BAD OK\nOK\n")
RAW = "我们今天去学校上课。\n你好，世界。\n好\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def label(mt, pe, *more, encoding="utf-8"):
    Path("dev.mt").write_bytes(mt.encode(encoding))
    Path("dev.pe").write_bytes(pe.encode(encoding))
    return main(["label", "--mt", "dev.mt", "--pe", "dev.pe", "--out", "dev", *more])


def written():
    return Path("dev.hter").read_bytes().decode(), Path("dev.tags").read_bytes().decode()


@pytest.mark.parametrize(
    "mt",
    [MT, "\ufeff" + MT.replace("\n", "\r\n"), MT.replace(" ", " \t\xa0\u3000"), MT.replace(" ", "\u2028")],
)
def test_labels_are_written_line_for_line(mt, capsys):
    assert label(mt, PE) == 0
    assert written() == LABELS and capsys.readouterr().out == ""


def test_the_labels_are_a_data_set():
    label(MT, PE)
    assert [line.tags["gaps"] for line in read_labelled("dev")] == [[False] * 4, [True], [False] * 3, [False]]


def test_standard_input_and_gz(monkeypatch):
    Path("pe.gz").write_bytes(gzip.compress(PE.encode()))
    reader, pipe = os.pipe()
    os.write(pipe, MT.encode())
    os.close(pipe)
    with open(reader) as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert main(["label", "--mt", "-", "--pe", "pe.gz", "--out", "dev"]) == 0
    assert written() == LABELS


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_another_encoding_must_be_named(encoding, capsys):
    assert label(MT, PE, encoding=encoding) == 1
    assert "dev.mt, line 1: not utf-8 text; name its encoding with --mt-encoding" in capsys.readouterr().err
    assert label(MT, PE, "--encoding", encoding, encoding=encoding) == 0
    assert written() == LABELS


@pytest.mark.parametrize(
    "word", ["@@", "<unk>", "</s>", "[SEP]", "😀", "\u200b", pytest.param("w" * 1000, id="long")]
)
def test_an_awkward_word_has_one_tag(word):
    label(f"a {word}", "a b")
    assert written() == ("0.500000\n", "OK OK OK BAD OK\n")


def test_a_line_at_the_word_limit():
    words = [str(number) for number in range(MAX_WORDS)]
    label(" ".join(words), " ".join([*words[:-1], "end"]))
    assert written() == (f"{1 / MAX_WORDS:.6f}\n", "OK " * (2 * MAX_WORDS - 1) + "BAD OK\n")


def test_one_raw_line_is_labelled():
    assert label("我们今天去学校上课。\n你 好\n", "我们 今天 上课 。\n你 好\n") == 0
    assert written()[0] == "1.000000\n0.000000\n"


@pytest.mark.parametrize(
    "mt, pe, more, cause",
    [
        pytest.param(
            "a\n" * 1200, "a\n" * 1201, [], "dev.mt has 1200 lines but dev.pe has 1201", id="unequal"
        ),
        pytest.param(
            "a\nb", "a\n" + "b " * 501, [], "dev.pe, line 2: 501 words, over the limit of 500", id="pe"
        ),
        pytest.param("a " * 50_000, "a", [], "dev.mt, line 1: 50,000 words, over the limit", id="mt"),
        pytest.param(
            "a" * 100_001, "a", [], "dev.mt, line 1: longer than the limit of 100,000", id="characters"
        ),
        (RAW, RAW, [], "dev.mt: is raw Chinese text"),
        ("a\nb\nc\n", RAW, [], "dev.pe: is raw Chinese text"),
        (MT, PE, ["--pe", "absent"], "absent: No such file"),
        (MT, PE, ["--pe", "dev.tags"], "dev.tags: is also an input"),
        (MT, PE, ["--out", "absent/dev"], "absent/dev.hter: cannot be written"),
        (MT, PE, ["--out", "./"], "give a prefix"),
    ],
)
def test_a_mistake_is_one_line_before_any_work(mt, pe, more, cause, capsys, monkeypatch):
    monkeypatch.setattr(writer, "hter", lambda *_: pytest.fail("the work started"))
    Path("dev.tags").write_text("earlier")
    assert label(mt, pe, *more) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert (
        sorted(os.listdir()) == ["dev.mt", "dev.pe", "dev.tags"] and Path("dev.tags").read_text() == "earlier"
    )


def test_ctrl_c_keeps_both_earlier_files(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    label(MT, PE)
    monkeypatch.setattr(writer, "label_cells", interrupt)
    assert label("a", "b") == 130
    assert written() == LABELS and len(os.listdir()) == 4


def test_workers_keep_the_lines_in_order():
    assert label(MT * 130, PE * 130, "--jobs", "2") == 0
    assert tuple(Path(f"dev.{kind}").read_text() for kind in ("hter", "tags")) == tuple(
        x * 130 for x in LABELS
    )
