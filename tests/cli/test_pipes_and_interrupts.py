"""What has arrived through a pipe is answered, and a failure is one line."""

import json
import os
import resource
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import write

COMMAND = [sys.executable, "-m", "fairseq_qe"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def answer(process, *rows):
    process.stdin.write("".join(f"{row}\n" for row in rows))
    process.stdin.flush()
    assert select.select([process.stdout], [], [], 60)[0], "no answer while the pipe is open"
    return process.stdout.readline()


@pytest.mark.parametrize(
    ("kind", "rows", "bad"),
    [
        ("tsv", ["src\tmt", "two dogs\tzwei Hunde", '"a ""b"""\tdrei Autos'], "one cell"),
        (
            "jsonl",
            ['{"src": "two dogs", "mt": "zwei Hunde"}', '{"src": "a \\"b\\"", "mt": "drei Autos"}'],
            "{",
        ),
    ],
)
@pytest.mark.slow
def test_score_answers_each_row_and_those_before_a_bad_one(slim, kind, rows, bad):
    command = [*COMMAND, "score", "-m", slim.checkpoint, "--input", "-", "--input-format", kind]
    with subprocess.Popen(command, **PIPES) as process:
        assert json.loads(answer(process, *rows[:-1]))["mt"]["words"] == ["zwei", "Hunde"]
        assert json.loads(answer(process, rows[-1], bad))["src"]["words"] == ["a", '"', "b", '"']
        assert process.wait(60) == 1 and f"line {len(rows) + 1}" in process.stderr.read()


def test_segment_answers_each_line():
    with subprocess.Popen([*COMMAND, "segment", "--lang", "en"], **PIPES) as process:
        assert [answer(process, line) for line in ("a, b", "c.d!")] == ["a , b\n", "c.d !\n"]


@pytest.mark.slow
def test_a_killed_worker_is_one_line(tmp_path):
    words = [f"w{number % 40}" for number in range(60)]
    (
        write(tmp_path / "mt", [" ".join(words)] * 20_000),
        write(tmp_path / "pe", [" ".join(words[::-1])] * 20_000),
    )
    command = [*COMMAND, "label", "--mt", "mt", "--pe", "pe", "-o", "out", "--jobs", "2"]
    with subprocess.Popen(command, cwd=tmp_path, **PIPES) as process:
        workers = []
        while process.poll() is None and len(workers) < 2:
            time.sleep(0.2)
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            workers = [pid for pid in children if "spawn_main" in Path(f"/proc/{pid}/cmdline").read_text()]
        time.sleep(1)
        os.kill(int(workers[0]), signal.SIGKILL)
        error = process.communicate()[1]
    assert (process.returncode, error.count("\n")) == (1, 1) and "a worker process was killed" in error


@pytest.mark.parametrize("out", ["-", "out.tsv"])
@pytest.mark.slow
def test_a_full_temporary_folder_is_named(slim, corpus, tmp_path, out):
    table = write(tmp_path / "in.tsv", ["src\tmt", *map("\t".join, zip(corpus.src, corpus.mt, strict=True))])
    (scratch := tmp_path / "scratch").mkdir()
    done = subprocess.run(
        [*COMMAND, "filter", "-m", slim.checkpoint, "-i", table, "--keep", "0.01", "-o", out],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(scratch), "PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),  # As on a full disk.
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and str(tmp_path) in done.stderr


@pytest.mark.parametrize("error", ["raise", "raise ImportError('a library hides it')"])
def test_ctrl_c_while_a_command_is_imported_is_quiet(error):
    code = f"""
import signal, sys
class Interrupting:
    def find_spec(self, name, *_):
        if name == "tqdm":
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                {error}
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupting())
from fairseq_qe.cli.main import main
sys.exit(main(["score"]))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")
