import gzip
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fairseq_qe.cli.main import main
from fairseq_qe.io.lines import MAX_LINE_CHARS
from fairseq_qe.text.segmenters import Segmenter, default_segmenter, word_offsets

PIECES = [
    "...",
    "." * 12,
    "DOTMULTI",
    "DOT",
    "'",
    ".'",
    "n't",
    "&amp;",
    "@-@",
    "1,5",
    " ",
    "\x01",
    "你好",
    "\u200d",
]
TEXT = st.lists(st.sampled_from(PIECES) | st.text(st.characters(codec="utf-8"), max_size=4)).map("".join)


def segment(line, language):
    return Segmenter(default_segmenter(language), language)(line)


@pytest.mark.parametrize(
    "language, line, words",
    [
        ("en", 'Mr. Li said, "it isn\'t R&D..."', 'Mr. Li said , " it isn \'t R & D ... "'),
        ("en", "a\x01b, c", "a \x01 b , c"),
        ("en", "DOTMULTI, yes.", "DOTMULTI , yes ."),
        ("zh", "我们喜欢北京，“真的”。", "我们 喜欢 北京 ， “ 真的 ” 。"),
        ("zh_TW", "北京GPU很好", "北京 GPU 很 好"),
    ],
)
def test_known_sentences(language, line, words):
    assert segment(line, language) == words.split(" ")


@pytest.mark.parametrize("language", ["en", "zh"])
class TestEverySegmenter:
    @settings(derandomize=True, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck))
    @given(line=TEXT)
    def test_words_are_the_line_without_its_whitespace(self, language, line):
        words = segment(line, language)
        assert "".join(words) == "".join(line.split())
        assert all(word.split() == [word] for word in words)
        assert [line[start:end] for start, end in word_offsets(line, words)] == words

    def test_a_run_of_whitespace_is_one_boundary(self, language):
        assert segment(" a  \tb\xa0c\u3000\u3000d\u2028e\x85f\f", language) == list("abcdef")

    @pytest.mark.parametrize("word", ["👩\u200d🔬", "❤\ufe0f", "👍🏽", "🇳🇵", "\u200b", "e\u0301"])
    def test_an_emoji_or_an_accented_letter_stays_whole(self, language, word):
        assert segment(f"a {word} b", language) == ["a", word, "b"]

    @pytest.mark.parametrize("unit", [".", "a", "a.", "好"])
    def test_the_longest_line(self, language, unit):
        line = unit * (MAX_LINE_CHARS // len(unit))
        assert "".join(segment(line, language)) == line


def test_a_joiner_does_not_split_a_word():
    assert segment("ශ්\u200dරී ලංකාව.", "si") == ["ශ්\u200dරී", "ලංකාව", "."]


def test_tibetan_loses_nothing():
    block = list(map(chr, range(0xF00, 0x1000)))
    for line in ["བོད་ཡིག Latin words ཡིན། །", "".join(block), " ".join(block), "ཀ".join(block)]:
        assert "".join(segment(line, "bo")) == "".join(line.split())


def test_offsets_count_code_points_in_the_line_as_given():
    assert word_offsets(" 😀\u3000a a", ["😀", "a", "a"]) == [(1, 2), (3, 4), (5, 6)]


def test_the_command_keeps_every_line_in_place(tmp_path, monkeypatch, capsys):
    (tmp_path / "in").write_bytes("\ufeffHi, you.\r\n\r\n \t\r\na\u2028b".encode())
    with open(tmp_path / "in") as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert main(["segment", "--lang", "en"]) == 0
    assert capsys.readouterr() == ("Hi , you .\n\n\na b\n", "")


def test_the_command_reads_a_named_encoding_and_writes_utf8(tmp_path):
    source, out = tmp_path / "in.gz", tmp_path / "out"
    source.write_bytes(gzip.compress("我们喜欢北京。\n".encode("gbk")))
    assert main(["segment", str(source), "--lang", "zh-CN", "--encoding", "gbk", "--out", str(out)]) == 0
    assert out.read_bytes() == "我们 喜欢 北京 。\n".encode()


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("--lang zh", "in, line 2: not utf-8 text; name its encoding with --encoding"),
        ("--lang Chinese", "'Chinese' is not a language code"),
        ("--lang zh --segmenter spacy", "'spacy' is not a segmenter"),
        ("--lang zh --segmenter pkuseg:absent", "neither a folder nor"),
        ("--lang zh --segmenter pkuseg:.", "pkuseg cannot load its model"),
        ("--lang zh --out in", "in: is also an input"),
    ],
)
def test_a_mistake_is_one_line(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").write_bytes("fine\n你好\n".encode("gbk"))
    assert main(["segment", "in", "--out", "out", *arguments.split()]) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message and not (tmp_path / "out").exists()


@pytest.mark.parametrize("arguments", [["segment"], ["segment", "--lang", "en", "--what"], ["cut"]])
def test_a_wrong_option_is_one_line(capsys, arguments):
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert stop.value.code == 2 and capsys.readouterr().err.count("\n") == 1
