"""score -o and filter go on after a kill, and give what one run would."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path
from threading import Thread
from unittest import mock

import pytest

from fairseq_qe.io.progress import open_progress
from fairseq_qe.scoring.torch_backend import TorchBackend
from support import lines, write

pytestmark = pytest.mark.slow

COMMANDS = {
    "jsonl": ("score -o out", ["out"]),
    "tsv and wmt": ("score -o out --format tsv --wmt w", ["out", "w.hter", "w.tags"]),
    "shard": ("score -o out --num-shards 2 --shard-id 1", ["out"]),
    "threshold": ("filter --threshold 0.2 -o out --rejected rest", ["out.en", "out.de", "rest.de"]),
    "keep": ("filter --keep 0.5 -o out", ["out.en", "out.de"]),
}


@pytest.fixture
def run(cli, trained, corpus, monkeypatch, tmp_path):
    """Runs a command in chunks of several batches. Gives its status and how many batches it computed."""
    monkeypatch.setattr("fairseq_qe.io.chunks._CHUNK_CHARS", 1200)
    monkeypatch.setattr("fairseq_qe.scoring.batching.BATCH_TOKENS", {"cpu": 80})
    monkeypatch.setattr("fairseq_qe.scoring.batching._BATCHES_AT_ONCE", 1)
    write(tmp_path / "src", corpus.src)
    write(tmp_path / "mt", corpus.mt)
    plain = TorchBackend._run_batch

    def run(command, stop_after=None, model=trained.path):
        batches = []

        def run_batch(*args):
            if len(batches) == stop_after:
                raise KeyboardInterrupt
            batches.append(args)
            return plain(*args)

        with mock.patch.object(TorchBackend, "_run_batch", run_batch):
            return cli(f"{command} -m {model} --src src --mt mt").status, len(batches)

    return run


@pytest.mark.parametrize("name", COMMANDS)
def test_no_batch_is_computed_twice_and_the_files_are_one_runs(run, name):
    command, outputs = COMMANDS[name]
    _, total = run(command)
    expected = [Path(path).read_bytes() for path in outputs]
    for path in outputs:
        Path(path).unlink()
    assert total > 5 and run(command, stop_after=1) == (130, 1) and run(command, stop_after=4) == (130, 4)
    assert not any(Path(path).exists() for path in outputs)
    assert run(command) == (0, total - 5)
    assert [Path(path).read_bytes() for path in outputs] == expected
    assert not list(Path().glob("*.progress")) and not list(Path().glob(".*.tmp"))


@pytest.mark.parametrize("change", ["input", "shorter input", "model", "format", "outputs"])
def test_what_has_changed_is_not_taken_from_the_earlier_run(run, change, checkpoints, corpus, tmp_path):
    model = tmp_path / "model.pt"
    model.write_bytes(checkpoints["qe_predictor_estimator"].read_bytes())
    run("score -o out", stop_after=8, model=model)
    if change == "model":
        model.write_bytes(checkpoints["qe_unqe"].read_bytes())
    elif change == "input":
        write(tmp_path / "mt", corpus.mt[::-1])
    elif change == "shorter input":
        write(tmp_path / "src", corpus.src[:3]), write(tmp_path / "mt", corpus.mt[:3])
    options = {"format": "--format text", "outputs": "--outputs hter"}.get(change, "")
    assert (
        run(f"score -o out {options}", model=model)[0]
        == run(f"score -o fresh {options}", model=model)[0]
        == 0
    )
    assert lines(tmp_path / "out") == lines(tmp_path / "fresh")


def test_the_progress_is_private_and_for_one_run_at_a_time(run, tmp_path):
    run("score -o out", stop_after=2)
    assert (tmp_path / "out.progress").stat().st_mode & 0o077 == 0
    with open_progress(str(tmp_path / "out.progress"), []):
        assert run("score -o out") == (1, 0)
        assert (tmp_path / "out.progress").exists()


@pytest.mark.parametrize("is_database", [False, True])
def test_a_users_file_of_that_name_is_left_alone(run, tmp_path, is_database):
    path = tmp_path / "out.progress"
    if is_database:
        sqlite3.connect(path).executescript("CREATE TABLE notes (text)").connection.close()
    else:
        write(path, ["my notes"] * 100)
    before = path.read_bytes()
    assert run("score -o out") == (1, 0) and path.read_bytes() == before


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_a_real_signal(slim, corpus, tmp_path, number):
    write(tmp_path / "src", (f"{line} {n}" for n in range(250) for line in corpus.src))
    write(tmp_path / "mt", corpus.mt * 250)
    command = [
        sys.executable,
        "-m",
        "fairseq_qe",
        "score",
        "-m",
        slim.checkpoint,
        "--src",
        "src",
        "--mt",
        "mt",
        "-o",
    ]
    options = {"cwd": tmp_path, "stderr": subprocess.PIPE, "text": True}
    progress = tmp_path / "out.progress"
    # Background jobs ignore these signals.
    with subprocess.Popen([*command, "out"], preexec_fn=listen_to_signals, **options) as process:
        while process.poll() is None and not (progress.exists() and progress.stat().st_size > 400_000):
            time.sleep(0.01)
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1] and process.returncode != 0
    assert sorted(path.name for path in tmp_path.iterdir() if "progress" not in path.name) == ["mt", "src"]
    assert "going on from" in subprocess.run([*command, "out"], check=True, **options).stderr
    subprocess.run([*command, "whole"], check=True, **options)
    assert (tmp_path / "out").read_bytes() == (tmp_path / "whole").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mt", "out", "src", "whole"]


def listen_to_signals():
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def test_several_jobs_go_on_from_one_and_write_what_it_would(run, tmp_path):
    assert run("score -o alone")[0] == 0
    assert run("score -o out", stop_after=6)[0] == 130
    assert run("score -o out --jobs 2") == (0, 0)
    found, expected = ([json.loads(line) for line in lines(tmp_path / name)] for name in ("out", "alone"))
    assert [row["mt"]["words"] for row in found] == [row["mt"]["words"] for row in expected]
    assert [row["hter"] for row in found] == pytest.approx([row["hter"] for row in expected], abs=1e-5)
    assert not (tmp_path / "out.progress").exists()


def test_several_jobs_refuse_a_pipe(cli, trained, tmp_path):
    os.mkfifo(tmp_path / "pipe.tsv")
    writer = Thread(
        target=write, args=[tmp_path / "pipe.tsv", ["src\tmt", "two dogs\tzwei Hunde"]], daemon=True
    )
    writer.start()
    assert "--jobs reads ahead" in cli(f"score -m {trained.path} --input pipe.tsv --jobs 2").err
