import gzip
import os
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fairseq_qe.errors import InputError
from fairseq_qe.io.encodings import Encoding
from fairseq_qe.io.lines import MAX_LINE_CHARS, count_aligned, find_file, read_aligned, read_lines

LINES = ["one two", "", "你 好"]
CLEAN = "one two\n\n你 好\n"


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.fixture
def pipe():
    reader, writer = os.pipe()
    os.write(writer, CLEAN.encode())
    os.close(writer)
    with open(reader) as file:
        yield file


@pytest.mark.parametrize("text", [CLEAN, CLEAN.replace("\n", "\r\n"), "\ufeff" + CLEAN, CLEAN[:-1]])
@pytest.mark.parametrize("name, pack", [("a", bytes), ("a.gz", gzip.compress)])
def test_ways_of_saving_give_the_same_lines(tmp_path, text, name, pack):
    assert list(read_lines(write(tmp_path / name, pack(text.encode())))) == LINES


@pytest.mark.parametrize("text, lines", [("", []), ("\ufeff", []), ("\n", [""]), ("\ufeff\r\n", [""])])
def test_files_without_text(tmp_path, text, lines):
    assert list(read_lines(write(tmp_path / "a", text))) == lines


def test_a_pipe_is_not_used_up_by_counting(pipe):
    path = f"/dev/fd/{pipe.fileno()}"
    assert count_aligned([path]) is None
    assert list(read_lines(path)) == LINES


def test_a_dash_is_standard_input(pipe, monkeypatch):
    monkeypatch.setattr(sys, "stdin", pipe)
    assert count_aligned(["-"]) is None
    assert list(read_lines("-")) == LINES


def test_standard_input_cannot_be_two_inputs():
    with pytest.raises(InputError, match="only one input"):
        read_aligned(["-", "-"])


@pytest.mark.parametrize("character", "\u2028\u2029\x85\f\v\r\x1c")
def test_only_a_line_feed_ends_a_line(tmp_path, character):
    assert list(read_lines(write(tmp_path / "a", f"a{character}b\nc\n"))) == [f"a{character}b", "c"]


@settings(derandomize=True, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck))
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n\ufeff"))))
def test_any_lines_come_back_as_written(tmp_path, lines):
    assert list(read_lines(write(tmp_path / "a", "".join(f"{line}\n" for line in lines)))) == lines


@pytest.mark.parametrize("encoding, number", [("gbk", 3), ("utf-16", 1), ("utf-16-le", 1), ("utf-16-be", 1)])
def test_other_encodings_are_read_only_when_named(tmp_path, encoding, number):
    path = write(tmp_path / "a.zh", CLEAN.encode(encoding))
    with pytest.raises(InputError, match=rf"a\.zh, line {number}: .*--encoding"):
        list(read_lines(path, Encoding(option="--encoding")))
    assert list(read_lines(path, Encoding(encoding))) == LINES


def test_a_bad_byte_far_into_a_file_is_found_on_its_own_line(tmp_path):
    with pytest.raises(InputError, match="line 5001: not utf-8"):
        list(read_lines(write(tmp_path / "a", b"some text\n" * 5000 + b"caf\xe9\n")))


def test_a_nul_is_named(tmp_path):
    with pytest.raises(InputError, match=r"line 2: .*NUL"):
        list(read_lines(write(tmp_path / "a", "a\nb\0c\n")))


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_an_unknown_encoding(tmp_path, encoding):
    with pytest.raises(InputError, match=f"no text encoding '{encoding}'.*--encoding"):
        list(read_lines(write(tmp_path / "a", CLEAN), Encoding(encoding, "--encoding")))


def test_the_longest_line(tmp_path):
    longest = "字" * MAX_LINE_CHARS
    lines = read_lines(write(tmp_path / "a", f"\ufeff{longest}\r\n{longest}字\n"))
    assert next(lines) == longest
    with pytest.raises(InputError, match=r"a, line 2: .*100,000 characters"):
        next(lines)


@pytest.mark.parametrize("content", [CLEAN.encode(), gzip.compress(CLEAN.encode(), mtime=0)[:-10]])
def test_a_broken_gz_file_is_named(tmp_path, content):
    with pytest.raises(InputError, match=r"a\.gz: "):
        list(read_lines(write(tmp_path / "a.gz", content)))


@pytest.mark.parametrize("name, cause", [("absent", "absent: No such file"), ("", "Is a directory")])
def test_what_is_no_file(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        list(read_lines(tmp_path / name))


@pytest.mark.parametrize("first, third", [(5, 2), (2, 5), (0, 3)])
def test_unequal_files_are_named_with_their_counts(tmp_path, first, third):
    paths = [write(tmp_path / name, "x\n" * n) for name, n in (("a", first), ("b", first), ("c", third))]
    with pytest.raises(InputError, match=rf"/a has {first} lines but .*/c has {third};"):
        count_aligned(paths)
    assert count_aligned(paths[:2]) == first


def test_a_file_is_found_plain_before_packed(tmp_path):
    name = str(tmp_path / "a")
    assert find_file(name) is None
    write(tmp_path / "a.gz", "")
    assert find_file(name) == f"{name}.gz"
    write(tmp_path / "a", "")
    assert find_file(name) == name
