"""Training with several workers. As a script, this file is one of them."""

import json
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from unittest import mock

import pytest
import torch

from fairseq_qe.checkpoints.fairseq_files import read_checkpoint
from fairseq_qe.demo.steps import user_dir
from support import TRAIN, fairseq, lines, logged, on_encoders, train, write
from tasks import TASKS, task_options

pytestmark = pytest.mark.slow

TWO_GPUS = [pytest.mark.cuda, pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")]
# A task, and what is special about the run.
RUNS = {task: (task, "") for task in TASKS} | {
    "unused encoder": ("qe_electra", "--outputs mt"),
    "int8": ("adapters", "--cpu-int8"),
    "groups": ("qe_cross_encoder", "--group-by-source --batch-size 16"),
}
# Both sets have an odd number of batches, so one worker is left without.
BATCHES = "--batch-size-valid 16 --required-batch-size-multiple 1"
TIMES = ("wps", "wpb", "bsz", "best_loss")


@pytest.fixture(scope="module", params=["cpu", pytest.param("cuda", marks=TWO_GPUS)])
def runs(request, corpus, predictor, gru, encoders, tmp_path_factory):
    """Each run stops in its first epoch, and resumes. One launch does them all, to save its start."""
    folder, cpu, plans = tmp_path_factory.mktemp("workers"), request.param == "cpu", {}
    for path in corpus.qe.iterdir():
        repeated = [line for line in lines(path) for _ in range(2)]
        write(folder / "groups" / path.name, repeated)
    for name, (task, more) in RUNS.items():
        data, options = task_options(task, corpus, predictor, gru, encoders, folder)
        data = folder / "groups" if name == "groups" else data
        plans[name] = [str(data), f"{folder}/{name.split()[0]}-run", f"{options} {BATCHES} {more}", cpu]
    (folder / "plans").write_text(json.dumps(plans))
    launch = "-m torch.distributed.run --nproc-per-node 2 --rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0"
    command = [sys.executable, *launch.split(), "--local-addr", "127.0.0.1", __file__, folder]
    subprocess.run(
        command, check=True, timeout=500, env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    )
    logs = json.loads((folder / "logs").read_text())
    return {name: (*plan, logs[name]) for name, plan in plans.items()}


def metrics(log):
    return {key: value for key, value in logged(log).items() if key not in TIMES}


@pytest.mark.parametrize("name", RUNS)
def test_two_workers_resume_and_validate_as_one_does(runs, tmp_path, name):
    data, folder, options, cpu, log = runs[name]
    assert any(line.startswith("training on 2 devices") for line in log)
    assert any(line.startswith("Loaded checkpoint") and "@ 2 updates" in line for line in log)
    assert read_checkpoint(f"{folder}/checkpoint_last.pt")["optimizer_history"][-1]["num_updates"] == 4
    two = metrics(log)
    if name.endswith("pretraining"):  # What is masked in training depends on a batch's place in its update.
        command = f"{data} --task {name} --path {folder}/checkpoint_last.pt --batch-size 16 --log-format json"
        one = metrics(fairseq("validate", f"{command} {BATCHES} --num-workers 0", cpu))
        two.pop("num_updates")
        two.pop("epoch")
    else:
        one = metrics(train(data, tmp_path, f"{options} --update-freq 2 --max-update 4 --no-save", cpu))
    assert two == pytest.approx(one, abs=0.02 if name == "int8" else 2e-3)


def test_fairseqs_own_launch_for_a_machines_gpus_starts_workers_with_the_plugin(corpus, encoders, tmp_path):
    options = f"{corpus.qe} {TRAIN} {on_encoders('qe_cross_encoder', encoders)} --user-dir {user_dir()} --cpu"
    options += f" --distributed-init-method file://{tmp_path}/meet --max-update 1 --save-dir {tmp_path}"
    argv = ["train", *options.split(), "--distributed-world-size", "2"]
    with mock.patch("torch.cuda.device_count", return_value=2), mock.patch.object(sys, "argv", argv):
        import_module("fairseq_cli.train").cli_main()
    saved = read_checkpoint(tmp_path / "checkpoint_last.pt")
    assert saved["cfg"]["distributed_training"]["distributed_world_size"] == 2


if __name__ == "__main__":
    found = {
        name: [train(data, folder, f"{options} --max-update {n}", cpu) for n in (2, 4)][-1]
        for name, (data, folder, options, cpu) in json.loads(Path(sys.argv[1], "plans").read_text()).items()
    }
    if torch.distributed.get_rank() == 0:
        Path(sys.argv[1], "logs").write_text(json.dumps(found))
    torch.distributed.destroy_process_group()
