"""--num-shards and --shard-id."""

import io
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_qe.cli.main import main
from fairseq_qe.io.chunks import in_chunks
from fairseq_qe.io.shards import Shard, chunks_with
from fairseq_qe.labels.post_edits import DATA_SET_SUFFIXES
from support import write


@given(st.integers(0, 40), st.integers(1, 50), st.integers(1, 9))
def test_shards_are_even_and_have_each_line_once_in_order(total, count, size):
    shards = [Shard(number, count).lines(total) for number in range(count)]
    found = [
        (number, line)
        for lines in shards
        for number, chunk, own in chunks_with(lines, in_chunks(range(total), size))
        for line in chunk[own]
    ]
    assert found == [(line // size, line) for line in range(total)]
    assert max(map(len, shards)) == len(shards[0]) <= min(map(len, shards)) + 1


@pytest.fixture
def joined(corpus, tmp_path, monkeypatch):
    """The bytes of a command's outputs, with those of its shards end to end."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("fairseq_qe.io.chunks._CHUNK_CHARS", 700)
    monkeypatch.setattr("fairseq_qe.pseudo.pipeline._CHUNK_LINES", 16)
    write(tmp_path / "a", corpus.src)
    write(tmp_path / "b", corpus.mt)
    write(tmp_path / "two.tsv", ["id\tsrc\tmt", "1\ttwo dogs\tzwei Hunde", "", "2\ttwo cars\tzwei"])

    def run(command, outputs, count):
        parts = []
        for number in range(count):
            assert main(f"{command} --num-shards {count} --shard-id {number}".split()) == 0
            parts.append([(tmp_path / name).read_bytes() for name in outputs])
        return list(map(b"".join, zip(*parts, strict=True)))

    return run


@pytest.mark.parametrize(
    ("command", "outputs"),
    [
        ("score --src a --mt b -o out --wmt wmt", ["out", "wmt.hter", "wmt.tags"]),
        ("score --src a --mt b -o out --format tsv", ["out"]),
        ("score -i two.tsv -o out --format text", ["out"]),
        ("filter --src a --mt b --threshold MIDDLE -o out --rejected rest", ["out.en", "out.de", "rest.de"]),
        ("filter -i two.tsv --threshold 1 -o out --rejected rest", ["out", "rest"]),
    ],
)
def test_scored_shards_joined_are_one_run(joined, trained, model, corpus, command, outputs):
    middle = sorted(estimate.hter for estimate in model.score(corpus.src, corpus.mt))[20]
    command = f"{command.replace('MIDDLE', str(middle))} -m {trained.path}"
    whole = joined(command, outputs, 1)
    assert all(whole)
    assert joined(command, outputs, 3) == whole


def test_pseudo_shards_joined_are_one_run(joined, corpus, encoders):
    command = f"pseudo -l en-de --src a --pe {corpus.qe}/dev.pe --like {corpus.qe}/train --tokenized -o out"
    command += f" --generator {encoders}/bert --copies 2 --gross 0.2 --jobs 1"
    outputs = [f"out.{suffix}" for suffix in DATA_SET_SUFFIXES]
    whole = joined(command, outputs, 1)
    assert whole[1].count(b"\n") == 2 * len(corpus.src)
    assert joined(command, outputs, 4) == whole


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("score --src a --num-shards 2", "name this run's shard"),
        ("score --src a --num-shards 2 --shard-id 2", "counted from 0 to 1"),
        ("score --src a --shard-id 1", "give --num-shards too"),
        ("score --src - --num-shards 2 --shard-id 0", "cannot read a pipe"),
        ("filter --src a --keep 0.5 -o out --num-shards 2 --shard-id 0", "give a --threshold"),
    ],
)
def test_what_could_not_be_joined_is_refused(joined, trained, capsys, command, message):
    with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(b"dogs\n"))):
        assert main(f"{command} --mt b -m {trained.path}".split()) != 0
    assert message in capsys.readouterr().err
