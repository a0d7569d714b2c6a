import gzip
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from fairseq_qe.errors import InputError
from fairseq_qe.io.output import new_folder, open_outputs

SEGMENT = [sys.executable, "-m", "fairseq_qe", "segment", "--lang", "en", "--segmenter", "whitespace"]


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_files_appear_only_when_all_are_complete(tmp_path):
    plain, packed = tmp_path / "a", tmp_path / "b.gz"
    with open_outputs([plain, packed]) as files:
        for file in files:
            print("你好", file=file, flush=True)
        assert not plain.exists() and not packed.exists()
    assert plain.read_bytes() == gzip.decompress(packed.read_bytes()) == "你好\n".encode()
    assert sorted(os.listdir(tmp_path)) == ["a", "b.gz"]


@pytest.mark.parametrize("failure", [InputError, KeyboardInterrupt, OSError])
def test_a_failure_leaves_the_folder_as_it_was(tmp_path, failure):
    (tmp_path / "old").write_text("earlier")
    with pytest.raises(failure), open_outputs([tmp_path / "old", tmp_path / "new"]) as files:
        for file in files:
            print("half", file=file, flush=True)
        raise failure
    assert contents(tmp_path) == {"old": "earlier"}


def test_a_link_and_permissions_survive(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    with open_outputs([link]) as (out,):
        out.write("new")
    assert link.is_symlink() and real.read_text() == "new" and real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("alias", [None, os.symlink, os.link])
def test_an_input_is_refused_under_any_name(tmp_path, alias):
    source = out = tmp_path / "in"
    source.write_text("kept")
    if alias:
        alias(source, out := tmp_path / "alias")
    with pytest.raises(InputError, match="is also an input"), open_outputs([out], inputs=[source]):
        pass
    assert source.read_text() == "kept"


@pytest.mark.parametrize(
    "names, cause",
    [
        (["a", "./a"], "named as two outputs"),
        (["a", "absent/b"], "absent/b: cannot be written"),
        (["."], "Is a directory"),
        (["results/"], "not a file name"),
        ([""], "not a file name"),
    ],
)
def test_impossible_outputs_are_refused_before_any_work(tmp_path, monkeypatch, names, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause), open_outputs(names):
        pytest.fail("the work started")
    assert contents(tmp_path) == {}


def test_a_named_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        with open_outputs([path]) as (out,):
            out.write("through")
        assert reader.read() == "through" and path.is_fifo()


def test_a_folder_appears_only_when_complete(tmp_path):
    folder = tmp_path / "data"
    with pytest.raises(KeyboardInterrupt), new_folder(folder) as scratch:
        Path(scratch, "a").write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {}
    with new_folder(folder) as scratch:
        Path(scratch, "a").write_text("whole")
    with pytest.raises(InputError, match="already exists"), new_folder(folder):
        pass
    assert contents(folder) == {"a": "whole"}


def run_on_a_small_disk(*arguments, **streams):
    """A limit on the size of files makes writes fail as a full disk does."""
    return subprocess.run(
        [*SEGMENT, *arguments],
        input="some words\n" * 200,
        text=True,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": ""},
        **streams,
    )


def test_a_full_disk_names_the_output_and_keeps_the_earlier_file(tmp_path):
    (tmp_path / "out").write_text("earlier")
    done = run_on_a_small_disk("--out", tmp_path / "out")
    assert (done.returncode, done.stderr) == (
        1,
        f"fairseq-qe segment: error: {tmp_path}/out: File too large\n",
    )
    assert contents(tmp_path) == {"out": "earlier"}


def test_a_full_disk_behind_standard_output_is_one_line(tmp_path):
    with open(tmp_path / "out", "w") as out:
        done = run_on_a_small_disk(stdout=out)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "File too large" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_command_is_quiet_and_leaves_nothing(tmp_path, number):
    (tmp_path / "out").write_text("earlier")
    with subprocess.Popen(
        [*SEGMENT, "--out", tmp_path / "out"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Background jobs ignore it.
    ) as process:
        process.stdin.write(b"some words\n" * 50_000)
        process.stdin.flush()
        while process.poll() is None and max(path.stat().st_size for path in tmp_path.iterdir()) < 100:
            time.sleep(0.01)
        process.send_signal(number)
        assert process.communicate()[1] == b"" and process.returncode == 130
    assert contents(tmp_path) == {"out": "earlier"}


def test_a_reader_that_stops_early_ends_the_command_quietly(tmp_path):
    (tmp_path / "in").write_text("some words\n" * 100_000)
    with subprocess.Popen(
        [*SEGMENT, tmp_path / "in"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert process.stdout.readline() == b"some words\n"
        process.stdout.close()
        assert process.stderr.read() == b"" and process.wait() == 0


def test_dev_stdout_appends_where_the_shell_does(tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with open(tmp_path / "log", "a") as log:
        subprocess.run([*SEGMENT, "--out", "/dev/stdout"], input=b"later\n", stdout=log, check=True)
    assert contents(tmp_path) == {"log": "earlier\nlater\n"}


def test_redirected_standard_input_counts_as_an_input(tmp_path):
    (path := tmp_path / "text").write_text("a  b\n")
    with open(path) as file:
        done = subprocess.run([*SEGMENT, "--out", path], stdin=file, capture_output=True, text=True)
    assert done.returncode == 1 and "is also an input" in done.stderr and path.read_text() == "a  b\n"
